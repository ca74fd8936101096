#pragma once

#include <optional>
#include <span>

#include "protocol/module.hpp"

namespace clarify::checker {

struct NumberType {
  NumberKind kind = NumberKind::None;
  uint32_t bytes = 0;
};

/// The type that a sample of a buffer clearly has, if that is not the one which the kernel reads. Each word is eight
/// bytes of the buffer. `mayBePairs` says that the kernel might read two numbers as a pair, of which one is always
/// zero.
std::optional<NumberType> guessOtherType(NumberType expected, std::span<const uint64_t> words, bool mayBePairs);

/// The number of that type that starts the word.
std::string textOf(uint64_t word, NumberType type);

}  // namespace clarify::checker
