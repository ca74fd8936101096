#pragma once

#include "compiler/vectorizer/lanes.hpp"

namespace clarify::compiler {

/// Many addresses have a stride that cannot be proved but nearly always holds: an index that is clamped at an edge,
/// wrapped around, or extended to 64 bits. This finds such strides, and emits a cheap test for them at run time.
/// A run is the sequence of evenly spaced integers that a value with a stride has across the lanes.
class StrideGuesser {
 public:
  StrideGuesser(const ShapeAnalysis& shapes, unsigned lanes) : shapes_(shapes), lanes_(lanes) {}

  /// The proven stride, or else the likely one. The search has a limited depth and remembers its answers, so for a long
  /// chain of operations the answer can depend on what was asked before.
  Stride strideOf(const llvm::Value* value);

  /// For an address that has a stride. If this is false, `emit` needs no test at run time.
  bool needsTest(const llvm::Value* address, bool hasAllLanes) const;

  struct Guess {
    llvm::Value* base;
    llvm::Value* holds;  ///< If true, the stride is right for the active lanes.
  };
  /// Emits the base and the test for an address that has a stride, and that the active lanes access.
  Guess emit(Lanes& lanes, llvm::Value* value);

  /// Whether the order of runs alone can show that the condition is `expected`. Testing the first and the last lane
  /// then tests them all.
  bool canTest(const llvm::Value* condition, bool expected, unsigned depth = 0);
  /// If the result is true, the condition holds in all active lanes. The test is scalar if canTest allows it.
  llvm::Value* emitTest(Lanes& lanes, llvm::Value* condition);

 private:
  enum class Rule : uint8_t {
    Linear,     ///< A linear operation on operands whose strides are guesses.
    Window,     ///< The operation leaves a run of values alone, or shifts it as a whole: min, max, remainder.
    Plateau,    ///< It is monotonic and gives one result for the whole run: division, a right shift.
    Rescale,    ///< It is exact unless the operand wraps: an extension, a right shift that divides the stride.
    BlockSwap,  ///< An exclusive or that moves an aligned run as a whole.
    Choice,     ///< All lanes take the same side of a select.
    Extreme,    ///< All lanes take the same side of a min or max of two runs, as in a mirrored border.
    Compare,    ///< Nothing is known, so the whole vector is compared.
  };
  /// How the stride of an instruction follows from that of one operand.
  struct Derivation {
    Rule rule;
    int64_t stride;
    unsigned operand = 0;
  };
  class Emitter;

  std::optional<Derivation> derive(const llvm::Instruction& instruction);
  std::optional<Derivation> deriveFromSide(Rule rule, llvm::User::const_op_range sides);
  std::optional<Derivation> deriveFromRun(const llvm::Instruction& instruction, unsigned operand);
  /// Whether it is an integer with a stride so small that its run wraps around at most once.
  bool isRun(const llvm::Value* value);
  /// Whether it extends a 32-bit index into a small object. If all lanes use the index, its run cannot wrap around.
  bool isNarrowIndex(const llvm::Instruction& extension) const;

  const ShapeAnalysis& shapes_;
  unsigned lanes_;
  unsigned depth_ = 0;
  llvm::DenseMap<const llvm::Value*, std::optional<Derivation>> derivations_;
};

}  // namespace clarify::compiler
