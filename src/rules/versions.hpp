#pragma once

#include "protocol/language.hpp"
#include "report/report.hpp"
#include "rules/device_facts.hpp"

// What differs between versions of OpenCL. A version is a number such as 120 for OpenCL 1.2.

namespace clarify::rules {

consteval unsigned versionThatAdded(std::string_view call) {
  struct Entry {
    std::string_view name;
    unsigned version;
  };
  constexpr std::array kEntries = {
#define CLARIFY_CALL(name, parameters, major, minor) Entry{#name, 100 * (major) + 10 * (minor)},
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
  };
  return std::ranges::find(kEntries, call, &Entry::name)->version;
}

/// Such as `1.2`.
std::string versionName(unsigned version);
/// Reads the first `MAJOR.MINOR` in the text.
std::optional<unsigned> parseVersion(std::string_view text);

/// Whether it has what OpenCL 3.1 requires, of the things that 3.0 leaves optional.
bool hasAllOfVersion31(const DeviceFacts& device);

bool answersQuery(const DeviceFacts& device, cl_device_info query);
/// The versions of OpenCL C that the device compiles, in rising order.
std::vector<unsigned> languageVersions(const DeviceFacts& device);
bool compiles(const DeviceFacts& device, const Language& language);

Refusal versionTooOld(std::string_view call, unsigned needed, const DeviceFacts& device);

}  // namespace clarify::rules
