#pragma once

#include "api/info.hpp"

namespace clarify::api {

std::optional<Info> deviceInfo(const Device& device, cl_uint query);

}  // namespace clarify::api
