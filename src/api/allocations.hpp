#pragma once

#include "api/submission.hpp"

// What the calls of SVM and of USM share.

namespace clarify::api {

/// The call that this thread is in, with its site if that is cheap to find.
inline Origin currentOrigin() { return {Call::current().name(), CallSite::captureIfCheap()}; }

/// False if it was freed already. `hasWaited` says that the commands which may use it have finished.
bool freeAllocation(Context& context, const std::shared_ptr<Allocation>& allocation, const Origin& call,
                    bool hasWaited = false);

/// The allocation that holds `size` bytes from the pointer, or null if they are the host's own memory. Refuses bytes
/// that leave their allocation, or that are known to be freed.
std::shared_ptr<Allocation> allocationAt(Context& context, std::string_view parameter, const void* pointer,
                                         size_t size);

Copy copyBetweenPointers(Context& context, void* destination, const void* source, size_t size);
Fill fillAtPointer(const Queue& queue, const char* parameter, void* pointer, const void* pattern, size_t patternSize,
                   size_t size);

}  // namespace clarify::api
