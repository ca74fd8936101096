#pragma once

#include "devices/vendor/queries.hpp"
#include "runtime/operation.hpp"

// Under --repair, launches are repaired below the watcher. So to that, and to the timeline and captures, a repaired
// launch is one that the driver has accepted as the application asked for it.

namespace clarify::explain {

/// Gives the driver's functions, with a clEnqueueNDRangeKernel that repairs. It is called once.
vendor::OpenCl withRepairs(vendor::OpenCl driver);

/// The limits within which a launch that exceeds those of the device still counts as valid.
DeviceFacts limitsOfRepairs(DeviceFacts device);

/// Why the driver has just refused this thread's valid launch, and why any repair could not help.
Report causeOfRefusedLaunch(const Launch& launch, const DeviceFacts& device, cl_int code);

}  // namespace clarify::explain
