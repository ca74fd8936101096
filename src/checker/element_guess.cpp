#include "checker/element_guess.hpp"

#include <bit>
#include <cmath>
#include <set>

#include "support/text.hpp"

// Each test asks two things: that the bits make no sense as the kernel's type, and that they make good sense as
// another. Floats are told apart by their bits, since a launch may run with denormals taken as zero.

namespace clarify::checker {
namespace {

using Words = std::vector<uint64_t>;

constexpr NumberType kInt{NumberKind::Integer, 4};
constexpr NumberType kLong{NumberKind::Integer, 8};
constexpr NumberType kFloat{NumberKind::Floating, 4};
constexpr NumberType kDouble{NumberKind::Floating, 8};

constexpr size_t kFewestSamples = 3;
/// With fewer different values, a pattern may well be chance.
constexpr size_t kVaried = 8;

uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
uint32_t high(uint64_t word) { return static_cast<uint32_t>(word >> 32); }
int exponentOfFloat(uint64_t bits) { return static_cast<int>(bits >> 23 & 0xff) - 127; }
int exponentOfDouble(uint64_t bits) { return static_cast<int>(bits >> 52 & 0x7ff) - 1023; }
/// From about 0.00001 to 16 million.
bool isEveryday(int exponent) { return exponent >= -17 && exponent < 24; }
/// As an int, these are a float below 1e-40.
bool isSmallInt(uint64_t bits) { return std::abs(int64_t{static_cast<int32_t>(bits)}) < 1 << 16; }

template <class Test>
double shareOf(const Words& values, Test test) {
  return static_cast<double>(std::ranges::count_if(values, test)) / static_cast<double>(values.size());
}

template <class Test>
bool mostAre(const Words& values, Test test) {
  return values.size() >= kFewestSamples && shareOf(values, test) >= 0.9;
}

template <class Part>
size_t varietyOf(const Words& values, Part part) {
  std::set<uint64_t> seen;
  for (const uint64_t value : values) seen.insert(part(value));
  return seen.size();
}

/// Zeros, and the bytes that memset leaves, are alike in every type.
bool isTelling(uint64_t bits, uint32_t bytes) {
  return bits != (bits & 0xff) * (0x0101010101010101 >> (64 - 8 * bytes));
}

Words numbersIn(std::span<const uint64_t> words, uint32_t bytes) {
  Words numbers;
  for (const uint64_t word : words) {
    if (bytes == 8) numbers.push_back(word);
    if (bytes == 4) numbers.insert(numbers.end(), {low(word), high(word)});
  }
  std::erase_if(numbers, [&](uint64_t bits) { return !isTelling(bits, bytes); });
  return numbers;
}

bool isWidenedInt(uint64_t word) { return static_cast<int64_t>(word) == static_cast<int32_t>(word); }

/// Counts and indices, which may be large.
bool countsUp(uint64_t word) { return high(word) < 1 << 23 && high(word) - low(word) - 1 < 16; }

/// The lower half of a double is noise, or else zero if the number is round.
bool lookLikeDoubles(const Words& words) {
  if (!mostAre(words, [](uint64_t word) { return isEveryday(exponentOfDouble(word)); })) return false;
  const auto isHuge = [](uint64_t word) { return exponentOfFloat(word) > 60; };
  const auto isTiny = [](uint64_t word) { return low(word) != 0 && exponentOfFloat(word) < -60; };
  if (words.size() >= kVaried && shareOf(words, isHuge) >= 0.08 && shareOf(words, isTiny) >= 0.08) return true;
  // Pairs of floats that start with zero have this form too, but are then the rounder reading.
  const auto isRound = [](uint64_t word) {
    return low(word) == 0 && std::countr_zero(word) + exponentOfDouble(word) >= 52 - 4;
  };
  const auto isOddFloat = [](uint64_t word) {
    return std::countr_zero(high(word)) + exponentOfFloat(high(word)) < 23 - 2;
  };
  return mostAre(words, isRound) && shareOf(words, isOddFloat) >= 0.25;
}

/// The lower half of a double is unrelated to its upper half.
bool lookLikePairsOfFloats(const Words& words) {
  const auto isPair = [](uint64_t word) {
    const int first = exponentOfFloat(low(word));
    const int second = exponentOfFloat(high(word));
    return isEveryday(first) && isEveryday(second) && std::abs(first - second) <= 10;
  };
  const auto repeats = [](uint64_t word) { return low(word) == high(word); };
  return mostAre(words, isPair) &&
         (mostAre(words, repeats) || (varietyOf(words, low) >= kVaried && varietyOf(words, high) >= kVaried));
}

/// Sentinels, timestamps, text and packed colours can also have the bits of everyday floats. But they are neither round
/// as floats, nor spread over several powers of two.
bool lookLikeFloats(const Words& numbers, NumberType type) {
  const auto exponentOf = type.bytes == 4 ? exponentOfFloat : exponentOfDouble;
  const int fractionBits = type.bytes == 4 ? 23 : 52;
  if (!mostAre(numbers, [&](uint64_t bits) { return isEveryday(exponentOf(bits)); })) return false;
  const auto isRound = [&](uint64_t bits) { return std::countr_zero(bits) >= fractionBits - 11; };
  const auto isPowerOfTwo = [&](uint64_t bits) { return std::has_single_bit(bits << (65 - 8 * type.bytes)); };
  if (mostAre(numbers, isRound)) return !mostAre(numbers, isPowerOfTwo);
  const auto isText = [](uint64_t bits) { return (bits & 0x80808080) == 0; };
  return varietyOf(numbers, std::identity()) >= 2 * kVaried && varietyOf(numbers, exponentOf) >= 3 &&
         !mostAre(numbers, isText);
}

std::optional<NumberType> insteadOfFloats(const Words& halves, const Words& words, bool mayBePairs) {
  if (mostAre(halves, isSmallInt) || mostAre(words, countsUp)) return mostAre(words, isWidenedInt) ? kLong : kInt;
  // One double that is repeated gives floats that are extreme and everyday by turns.
  const auto alternates = [](uint64_t word) {
    return isEveryday(exponentOfDouble(word)) && low(word) != 0 && std::abs(exponentOfFloat(word)) > 60 &&
           std::abs(exponentOfFloat(word)) < 120;
  };
  return lookLikeDoubles(words) || (!mayBePairs && mostAre(words, alternates)) ? std::optional(kDouble) : std::nullopt;
}

std::optional<NumberType> insteadOfDoubles(const Words& words) {
  if (mostAre(words, isWidenedInt)) return kLong;
  const auto isTwoInts = [](uint64_t word) { return isSmallInt(low(word)) && isSmallInt(high(word)); };
  if (mostAre(words, isTwoInts)) return kInt;
  return lookLikePairsOfFloats(words) ? std::optional(kFloat) : std::nullopt;
}

std::optional<NumberType> insteadOfInts(const Words& halves, const Words& words, bool mayBePairs) {
  if (lookLikeDoubles(words)) return kDouble;
  if (lookLikeFloats(halves, kFloat)) return kFloat;
  const bool areLongs = !mayBePairs && std::ranges::all_of(words, isWidenedInt) && varietyOf(words, low) >= kVaried;
  return areLongs ? std::optional(kLong) : std::nullopt;
}

}  // namespace

std::optional<NumberType> guessOtherType(NumberType expected, std::span<const uint64_t> words, bool mayBePairs) {
  const Words halves = numbersIn(words, 4);
  const Words wholes = numbersIn(words, 8);
  const bool isFloating = expected.kind == NumberKind::Floating;
  if (expected.bytes == 4)
    return isFloating ? insteadOfFloats(halves, wholes, mayBePairs) : insteadOfInts(halves, wholes, mayBePairs);
  if (isFloating) return insteadOfDoubles(wholes);
  return lookLikeFloats(wholes, kDouble) ? std::optional(kDouble) : std::nullopt;
}

std::string textOf(uint64_t word, NumberType type) {
  if (type.kind == NumberKind::Integer)
    return std::to_string(type.bytes == 4 ? static_cast<int32_t>(word) : static_cast<int64_t>(word));
  // The wider type holds a denormal as a normal number, which the processor cannot take as zero.
  const int fractionBits = type.bytes == 4 ? 23 : 52;
  const int exponent = type.bytes == 4 ? exponentOfFloat(word) : exponentOfDouble(word);
  if (exponent == (type.bytes == 4 ? -127 : -1023)) {
    const auto fraction = static_cast<long double>(word & ((uint64_t{1} << fractionBits) - 1));
    return format("{:.2g}", std::ldexp(fraction, exponent + 1 - fractionBits));
  }
  return format("{:g}", type.bytes == 4 ? std::bit_cast<float>(low(word)) : std::bit_cast<double>(word));
}

}  // namespace clarify::checker
