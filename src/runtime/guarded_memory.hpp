#pragma once

#include <optional>
#include <string>

#include "rules/byte_ranges.hpp"

// Using the application's memory through system calls, which fail where a plain load or store would crash. All ranges
// are addresses.

namespace clarify {

inline size_t addressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }

/// The first address that cannot be read. This is cheap for memory that is fine, at the price of missing a protected
/// page between two good ones.
std::optional<size_t> firstUnreadable(Range range);
/// The same, by trying every page.
std::optional<size_t> searchUnreadable(const Ranges& ranges);

/// Copies until either side faults, and tells whether all was copied. The two must not overlap.
bool copyGuarded(const Ranges& to, const Ranges& from);

/// All of the ranges if they hold at most `budget` bytes, or else that many in even pieces, with the first and the
/// last.
Ranges sampleOf(const Ranges& ranges, size_t budget);
/// Empty if the memory cannot be read.
std::string digestOf(const Ranges& ranges);

}  // namespace clarify
