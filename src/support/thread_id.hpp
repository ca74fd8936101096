#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace clarify {

/// The system's number for this thread. glibc has `gettid` only from 2.30 on.
inline pid_t threadId() { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace clarify
