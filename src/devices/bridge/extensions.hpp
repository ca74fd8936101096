#pragma once

#include <string_view>

namespace clarify::bridge {

/// Whether a device's extension, or its feature of OpenCL C, works through the bridge if the driver has its functions.
///
/// The driver gets all source, build options and queries, so an extension of only those works. One with functions,
/// flags or properties of its own works only if Clarify knows them. A program has another path for an extension that is
/// missing, and none for one that fails. So an unknown name passes only if it is of a family that never needs the host.
bool isPassedOn(std::string_view name);

}  // namespace clarify::bridge
