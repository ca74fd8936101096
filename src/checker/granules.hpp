#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "protocol/check_abi.hpp"
#include "rules/byte_ranges.hpp"

namespace clarify::checker {

/// Memory has one stamp of each kind for each granule. A stamp has four bits that say which parts of the granule it is
/// about.
struct Granules {
  /// Local memory and small buffers get granules as fine as their accesses. Those of a large buffer are at least a
  /// word, which bounds the size of its stamps.
  static Granules of(size_t objectBytes, uint32_t finestAccess) {
    constexpr size_t kSmallObject = size_t{256} << 10;
    return {static_cast<unsigned>(std::countr_zero(std::max(finestAccess, objectBytes > kSmallObject ? 4U : 1U)))};
  }

  size_t size() const { return size_t{1} << shift; }
  size_t countIn(size_t bytes) const { return (bytes + size() - 1) >> shift; }
  size_t endOfGranuleAt(size_t byte) const { return (byte | (size() - 1)) + 1; }

  /// For bytes that lie in one granule.
  uint32_t partsOf(Range bytes) const {
    const size_t first = (bytes.begin & (size() - 1)) * 4 >> shift;
    const size_t last = ((((bytes.end - 1) & (size() - 1)) + 1) * 4 - 1) >> shift;
    return (2U << last) - (1U << first);
  }

  unsigned shift = 0;
};

enum class AccessMode : uint8_t {
  Read,
  Write,
  AtomicRead,  ///< Also a volatile read, and the first guess of a compare-and-swap.
  AtomicWrite,
};

constexpr bool isWrite(AccessMode mode) { return mode == AccessMode::Write || mode == AccessMode::AtomicWrite; }

inline AccessMode modeOf(const CheckSite& site) {
  if (site.kind == SiteKind::Read) return site.isVolatile ? AccessMode::AtomicRead : AccessMode::Read;
  if (site.kind == SiteKind::AtomicRead) return AccessMode::AtomicRead;
  return site.kind == SiteKind::Write ? AccessMode::Write : AccessMode::AtomicWrite;
}

/// Calls the template with the mode as its argument.
template <class Template>
[[gnu::always_inline]] inline auto withMode(AccessMode mode, Template call) {
  if (mode == AccessMode::Read) return call.template operator()<AccessMode::Read>();
  if (mode == AccessMode::Write) return call.template operator()<AccessMode::Write>();
  if (mode == AccessMode::AtomicRead) return call.template operator()<AccessMode::AtomicRead>();
  return call.template operator()<AccessMode::AtomicWrite>();
}

}  // namespace clarify::checker
