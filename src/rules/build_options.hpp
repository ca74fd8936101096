#pragma once

#include "report/report.hpp"

namespace clarify {

enum class BuildStep : uint8_t { Build, Compile, Link };

namespace rules {

/// Splits options into words and checks them. A word holds its value, as in `-Ipath` or `-DNAME=1`.
std::vector<std::string> parseBuildOptions(std::string_view text, BuildStep step);

}  // namespace rules
}  // namespace clarify
