#pragma once

#include <CL/cl.h>

#include <string_view>

namespace clarify::explain {

/// What the application gets in place of a driver's function of that name: one that watches the calls and passes them
/// on, or the driver's own if Clarify has no rules for it. The platform is null if the application named none.
void* watchExtensionFunction(cl_platform_id platform, std::string_view name, void* function);

}  // namespace clarify::explain
