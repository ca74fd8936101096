#pragma once

#include "protocol/language.hpp"
#include "report/report.hpp"
#include "rules/device_facts.hpp"

namespace clarify {

enum class BuildStep : uint8_t { Build, Compile, Link };

namespace rules {

/// A word holds its value, as in `-Ipath` or `-DNAME=1`.
struct BuildOptions {
  std::vector<std::string> standard;
  std::vector<std::string> vendor;  ///< All the devices take these.
};

/// Refuses a language that the device does not list.
void checkLanguage(const Language& language, const DeviceFacts& device, BuildStep step);

/// Splits options into words and checks them.
BuildOptions parseBuildOptions(std::string_view text, BuildStep step, Devices devices);

/// Splits the options of a build that another driver judges. All but the standard ones count as the vendor's.
BuildOptions sortBuildOptions(std::string_view text);

}  // namespace rules
}  // namespace clarify
