#pragma once

#include "devices/profile/profile.hpp"
#include "runtime/device.hpp"

namespace clarify::profile {

/// The CPU, presenting and enforcing the profile's limits. Of the profile's extensions and features it offers those
/// that the CPU device has.
std::shared_ptr<Device> createDevice(Profile profile);

}  // namespace clarify::profile
