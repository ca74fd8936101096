#define SPV_ENABLE_UTILITY_CODE
#include "support/spirv_binary.hpp"

#include <cstring>
#include <stdexcept>

#include "support/text.hpp"

namespace clarify::spirv {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);

std::string nameOrNumber(std::string_view name, std::string_view kind, unsigned number) {
  return name == "Unknown" ? format("{} {}", kind, number) : std::string(name);
}

}  // namespace

bool startsLikeModule(std::string_view bytes) {
  return bytes.starts_with("\x03\x02\x23\x07") || bytes.starts_with("\x07\x23\x02\x03");
}

std::string nameOf(spv::Op opcode) { return nameOrNumber(spv::OpToString(opcode), "opcode", opcode); }

std::string nameOf(spv::Capability capability) {
  return nameOrNumber(spv::CapabilityToString(capability), "number", capability);
}

uint32_t Instruction::operand(size_t index) const {
  if (index + 1 >= words.size()) throw std::runtime_error(format("{} has too few operands", description()));
  return words[index + 1];
}

std::string_view Instruction::text(size_t index) const {
  operand(index);
  const std::span<const uint32_t> rest = words.subspan(index + 1);
  const std::string_view all(reinterpret_cast<const char*>(rest.data()), rest.size_bytes());
  if (all.find('\0') == std::string_view::npos)
    throw std::runtime_error(format("{} has a string without an end", description()));
  return all.substr(0, all.find('\0'));
}

std::string Instruction::description() const {
  return format("{} (instruction {}, at byte {:#x})", nameOf(opcode()), number, byte);
}

Binary::Binary(std::string_view bytes) : words_(bytes.size() / kWordBytes) {
  if (!startsLikeModule(bytes)) throw std::runtime_error("it does not start with SPIR-V's magic number");
  if (words_.size() < kHeaderWords)
    throw std::runtime_error(format("it is cut short after {} bytes, within its header", bytes.size()));
  std::memcpy(words_.data(), bytes.data(), words_.size() * kWordBytes);
  if (words_.front() != spv::MagicNumber) {
    for (uint32_t& word : words_) word = __builtin_bswap32(word);
  }
  for (size_t at = kHeaderWords; at < words_.size(); at += instructions_.back().words.size()) {
    Instruction next{std::span(words_).subspan(at), instructions_.size() + 1, at * kWordBytes};
    const size_t count = words_[at] >> spv::WordCountShift;
    if (count == 0) throw std::runtime_error(format("{} has a word count of 0", next.description()));
    if (count > next.words.size())
      throw std::runtime_error(format("{} has {} words, but the module ends after {} of them", next.description(),
                                      count, next.words.size()));
    next.words = next.words.first(count);
    instructions_.push_back(next);
  }
  if (bytes.size() % kWordBytes != 0)
    throw std::runtime_error(format("it has {} bytes, which is not a whole number of words", bytes.size()));
}

unsigned Binary::version() const { return 100 * (words_[1] >> 16 & 0xff) + 10 * (words_[1] >> 8 & 0xff); }

}  // namespace clarify::spirv
