#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

// What /proc says about other processes. For one that has gone, the results are zero or empty.

namespace clarify {

pid_t parentOf(pid_t process);
std::string nameOfProcess(pid_t process);
std::vector<std::string> commandLineOf(pid_t process);
/// The process, its children, their children and so on.
std::vector<pid_t> familyOf(pid_t process);

}  // namespace clarify
