#pragma once

// Functions of extensions that only other drivers' devices have. Programs find them by name, and `explain` leaves them
// to the driver. Each is defined beside the entry points for its kind of object.

namespace clarify::api {

/// clCreateCommandQueueWithPropertiesKHR
void* queueCreatorOfExtension();
/// clCreateBufferNV
void* bufferCreatorOfNvidia();

}  // namespace clarify::api
