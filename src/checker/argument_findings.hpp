#pragma once

#include "checker/launch_context.hpp"

namespace clarify::checker {

/// Finds an image that the kernel takes twice, once to read it and once to write it.
std::optional<Report> findImageReadAndWritten(const KernelInfo& kernel, std::span<const KernelObject> arguments);

}  // namespace clarify::checker
