#include "runtime/operation_record.hpp"

namespace clarify {
namespace {

/// A launch's work-items, or a transfer's bytes.
const Size3* extentOf(const Operation& operation) {
  if (const auto* launch = operation.as<Launch>()) return &launch->range.global;
  if (const auto* copy = operation.as<Copy>()) return &copy->region;
  const auto* fill = operation.as<Fill>();
  return fill ? &fill->region : nullptr;
}

}  // namespace

record::CommandEntry* recordOperation(const Operation& operation, uint64_t serial, record::CommandEntry::State state) {
  static constexpr Size3 kNoSize{};
  const auto& [call, site] = operation.origin;
  if (const auto* launch = operation.as<Launch>()) {
    const NDRange& range = launch->range;
    return record::noteCommand(
        {serial, launch->kernel.name, site, range.dimensions, range.global, range.local ? *range.local : kNoSize},
        state);
  }
  const Size3* extent = extentOf(operation);
  return extent ? record::noteCommand({serial, call, site, 0, *extent, kNoSize}, state) : nullptr;
}

CallSite captureSiteFor(const Operation& operation) {
  // This takes a hundred times as long as a capture.
  constexpr size_t kLongExtent = size_t{1} << 22;
  const Size3* extent = extentOf(operation);
  if (!extent) return {};
  const auto* launch = operation.as<Launch>();
  return record::captureSiteOf(launch ? static_cast<const void*>(&launch->kernel) : operation.origin.call,
                               (*extent)[0] * (*extent)[1] * (*extent)[2] >= kLongExtent);
}

}  // namespace clarify
