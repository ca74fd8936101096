#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace clarify {

inline constexpr size_t kDigestLength = 32;

/// A 128-bit hash of the parts and their boundaries, in hexadecimal. It detects accidents, not forgeries.
std::string digest(std::initializer_list<std::string_view> parts);

}  // namespace clarify
