#pragma once

#include <cstdint>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace clarify::spirv {

/// What reports call the source of a module that has no debug information.
inline constexpr std::string_view kUnknownFile = "<SPIR-V>";

struct Instruction {
  spv::Op opcode() const { return static_cast<spv::Op>(words.front() & spv::OpCodeMask); }
  /// Counted from 0, with the result's type and id. Throws std::runtime_error if the instruction is too short.
  uint32_t operand(size_t index) const;
  /// The string that starts at that operand.
  std::string_view text(size_t index) const;
  /// Such as "OpStore (instruction 41, at byte 0x2c8)". `spirv-dis --offsets` shows the same byte.
  std::string description() const;

  std::span<const uint32_t> words;
  size_t number = 0;  ///< Counted from 1.
  size_t byte = 0;
};

/// A SPIR-V module, divided into its instructions. What they mean is not checked.
class Binary {
 public:
  static constexpr size_t kHeaderWords = 5;
  static constexpr size_t kBoundWord = 3;

  /// Takes either byte order. Throws std::runtime_error with the reason if the bytes are no module.
  explicit Binary(std::string_view bytes);
  Binary(Binary&&) = default;
  Binary& operator=(Binary&&) = default;
  ~Binary() = default;

  /// 140 for SPIR-V 1.4.
  unsigned version() const;
  /// In the host's byte order.
  const std::vector<uint32_t>& words() const { return words_; }
  const std::vector<Instruction>& instructions() const { return instructions_; }

 private:
  std::vector<uint32_t> words_;
  std::vector<Instruction> instructions_;
};

bool startsLikeModule(std::string_view bytes);
std::string nameOf(spv::Op opcode);
std::string nameOf(spv::Capability capability);

}  // namespace clarify::spirv
