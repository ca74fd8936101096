#pragma once

#include "runtime/device.hpp"

namespace clarify::bridge {

/// The other drivers' devices that the settings ask for. One that fails is reported and left out.
DeviceList createDevices();

}  // namespace clarify::bridge
