#pragma once

#include <cstdint>

namespace clarify {

/// Adds a word to a hash that is quick to make. It suits tables in memory, where `digest` would be too slow.
constexpr uint64_t mixIntoHash(uint64_t hash, uint64_t word) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  const uint64_t product = (hash * kGoldenRatio ^ word) * kGoldenRatio;
  return product ^ product >> 32;
}

}  // namespace clarify
