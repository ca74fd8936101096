#pragma once

#include <cstddef>
#include <limits>

namespace clarify {

constexpr size_t divideRoundingUp(size_t value, size_t divisor) { return value / divisor + (value % divisor ? 1 : 0); }
constexpr size_t roundUp(size_t value, size_t multiple) { return divideRoundingUp(value, multiple) * multiple; }

// Sizes come from applications and may overflow. These functions then return SIZE_MAX, which fails every later bounds
// check.

constexpr size_t saturatingAdd(size_t a, size_t b) {
  size_t sum = 0;
  return __builtin_add_overflow(a, b, &sum) ? std::numeric_limits<size_t>::max() : sum;
}

constexpr size_t saturatingMultiply(size_t a, size_t b) {
  size_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<size_t>::max() : product;
}

}  // namespace clarify
