#pragma once

#include "devices/cpu/options.hpp"
#include "devices/profile/profile.hpp"

namespace clarify::profile {

/// A device that presents and enforces the profile's limits, and runs everything on the CPU. Of the profile's
/// extensions and features it offers those that the CPU device has.
std::shared_ptr<Device> createDevice(Profile profile, const cpu::Options& options);

}  // namespace clarify::profile
