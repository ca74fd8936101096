#pragma once

#include "report/report.hpp"
#include "rules/device_facts.hpp"

namespace clarify {

enum class BuildStep : uint8_t { Build, Compile, Link };

namespace rules {

/// Splits options into words and checks them. A word holds its value, as in `-Ipath` or `-DNAME=1`. A vendor's options
/// are left out, if all the devices take them.
std::vector<std::string> parseBuildOptions(std::string_view text, BuildStep step, Devices devices);

}  // namespace rules
}  // namespace clarify
