#pragma once

#include "runtime/operation.hpp"

// Coarse-grained SVM of another driver, in the commands that the host runs.

namespace clarify {

/// The SVM of another driver that holds the byte at that address, or null.
std::shared_ptr<Allocation> driverSvmAt(const void* address, const SvmHeap& heap);

/// Lets the host touch all such memory that the operation uses, until the result is destroyed.
std::vector<std::shared_ptr<void>> borrowDriverSvm(const Operation& operation);

/// If the operation maps or unmaps such memory, or a buffer that is made of it, then its driver does so too.
void passOnMapping(const Operation& operation, const SvmHeap& heap);

}  // namespace clarify
