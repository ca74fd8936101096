#pragma once

#include <memory>
#include <string>

namespace llvm {
class TargetMachine;
}

namespace clarify::compiler {

/// The CPU that code is made for.
struct Target {
  std::shared_ptr<llvm::TargetMachine> machine;
  unsigned vectorBits = 128;
  bool hasAvx2 = false;    ///< With FMA: gathers, and masked access to elements of 4 and 8 bytes.
  bool hasAvx512 = false;  ///< Mask registers, scatters, and masked access to elements of any size.
  /// Otherwise a load for each lane is faster, as on AMD's processors.
  bool hasFastGathers = false;

  /// Work-items whose 32-bit values fill one register.
  unsigned nativeLanes() const { return vectorBits / 32; }
  unsigned vectorRegisters() const { return hasAvx512 ? 32 : 16; }

  /// `cpu` is an LLVM processor name, or empty for the host. Throws std::runtime_error if the host cannot run its code.
  static const Target& named(const std::string& cpu);
};

}  // namespace clarify::compiler
