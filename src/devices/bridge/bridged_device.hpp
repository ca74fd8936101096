#pragma once

#include "devices/cpu/options.hpp"

namespace clarify::bridge {

/// Where to look for other drivers. Each place is an .icd file, a folder of them, or a library.
struct Places {
  std::vector<std::string> forGpus;  ///< Only the GPUs of these are taken.
  std::vector<std::string> forAllDevices;
  bool areHidden = false;  ///< The application sees no platform but Clarify's.
};

/// The other drivers' devices, each with the CPU as its fallback. One that fails is reported and left out.
DeviceList createDevices(const Places& places, const cpu::Options& options);

}  // namespace clarify::bridge
