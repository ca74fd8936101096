#pragma once

#include "api/info.hpp"

namespace clarify::api {

/// Answers the device queries that belong to extensions of the kernel language, if the device has the extension.
std::optional<Info> languageInfo(const DeviceFacts& device, cl_uint query);

}  // namespace clarify::api
