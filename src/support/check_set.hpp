#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace clarify {

/// The families of checks that `--checks` chooses from.
enum class Check : uint8_t { Bounds, Races, Uninitialised, Numbers, Host };

/// In the order of Check.
inline constexpr std::array<std::string_view, 5> kCheckNames = {"bounds", "races", "uninitialised", "numbers", "host"};

constexpr std::optional<Check> checkNamed(std::string_view name) {
  if (name == "uninitialized") return Check::Uninitialised;
  for (size_t i = 0; i < kCheckNames.size(); ++i) {
    if (kCheckNames[i] == name) return static_cast<Check>(i);
  }
  return std::nullopt;
}

struct CheckSet {
  static constexpr CheckSet all() { return {(1U << kCheckNames.size()) - 1}; }

  constexpr bool has(Check check) const { return (bits >> static_cast<unsigned>(check) & 1) != 0; }
  constexpr void add(Check check) { bits |= 1U << static_cast<unsigned>(check); }
  auto operator<=>(const CheckSet&) const = default;

  uint32_t bits = 0;
};

}  // namespace clarify
