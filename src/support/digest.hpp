#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

namespace clarify {

inline constexpr size_t kDigestLength = 32;

/// Returns a 128-bit hash of the parts and their lengths, in hexadecimal. It is not cryptographic, so it only detects
/// accidental changes.
std::string digest(std::initializer_list<std::string_view> parts);

}  // namespace clarify
