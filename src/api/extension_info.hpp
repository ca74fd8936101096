#pragma once

#include "api/info.hpp"

namespace clarify::api {

/// The queries of cl_khr_device_uuid, of USM and of command buffers. A device answers them if it lists the extension,
/// whatever its version.
std::optional<Info> hostExtensionInfo(const Device& device, cl_uint query);

/// The answer to CL_DEVICE_EXTENSIONS_WITH_VERSION or CL_PLATFORM_EXTENSIONS_WITH_VERSION.
Info extensionsWithVersions(std::span<const std::string> names);
/// Takes another driver's answer to that query. The command buffers are Clarify's, so they have its revision.
Info withOwnRevisions(std::string_view answer);

}  // namespace clarify::api
