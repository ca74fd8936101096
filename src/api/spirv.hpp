#pragma once

#include "api/info.hpp"

namespace clarify::api {

std::optional<Info> spirvInfo(const DeviceFacts& device, cl_uint query);
void addSpirvCalls(cl_icd_dispatch& table);

}  // namespace clarify::api
