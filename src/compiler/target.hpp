#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "compiler/cost_table.hpp"

namespace llvm {
class TargetMachine;
}

namespace clarify::compiler {

enum class Architecture : uint8_t { X86, Arm };

/// What the stages know about one family of vector instructions.
struct InstructionSet {
  std::string_view name;
  Architecture architecture = Architecture::X86;
  std::string_view typicalProcessor;  ///< The LLVM processor that `name` stands for in clarify-opt.
  std::string_view features;          ///< The LLVM features that a processor needs for it.
  unsigned vectorBits = 0;
  unsigned vectorRegisters = 0;
  unsigned smallestMaskedElement = 0;  ///< In bytes, for masked loads and stores. Zero if there are none.
  bool hasFma = false;
  bool hasGathers = false;
  bool hasScatters = false;
  bool hasMaskRegisters = false;  ///< With them, a masked store costs no more than a plain one.
  CostTable costs;

  /// The number of work-items whose 32-bit values fill one register.
  unsigned nativeLanes() const { return vectorBits / 32; }
  bool hasMaskedAccess(int64_t elementBytes) const {
    return smallestMaskedElement != 0 && elementBytes >= smallestMaskedElement;
  }
};

/// The processor that code is made for, with the widest instruction set that it has.
struct Target : InstructionSet {
  std::string processor;  ///< LLVM's name for it, or `host`.
  std::shared_ptr<llvm::TargetMachine> machine;
  /// If false, a scalar load for each lane is faster than a gather instruction, as on AMD's processors.
  bool hasFastGathers = false;

  /// For code that will run here. `cpu` is an LLVM processor name, or empty for the host. Throws std::runtime_error if
  /// the host cannot run its code.
  static const Target& runnable(const std::string& cpu);
  /// For code that is only looked at. `name` is `host`, an instruction set or an LLVM processor name. Throws
  /// std::runtime_error if it is none of those.
  static Target named(const std::string& name);
};

}  // namespace clarify::compiler
