#pragma once

#include "runtime/operation.hpp"
#include "support/executor.hpp"

// Operations other than launches are the same for every device whose memory is the host's.

namespace clarify {

void copyBox(void* to, const Box& toBox, const void* from, const Box& fromBox, const Size3& region);
/// A large copy is shared among the executor's threads.
void copyBytes(std::byte* to, const std::byte* from, size_t bytes, Executor& executor);

/// Whether running the operation surely takes less time than handing it to another thread would.
bool isBriefOnHost(const Operation& operation);
/// Runs any operation but a launch.
void runOnHost(const Operation& operation, Executor& executor);

}  // namespace clarify
