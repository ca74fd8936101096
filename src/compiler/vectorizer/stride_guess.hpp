#pragma once

#include "compiler/vectorizer/lanes.hpp"

namespace clarify::compiler {

/// Many addresses have a stride that cannot be proved but nearly always holds: an index that is clamped at an edge,
/// wrapped around, or extended to 64 bits. This finds such strides, and a cheap test for them at run time.
class StrideGuesser {
 public:
  StrideGuesser(const ShapeAnalysis& shapes, unsigned lanes) : shapes_(shapes), lanes_(lanes) {}

  /// The proven stride, or else the likely one.
  Stride strideOf(const llvm::Value* value);

  struct Guess {
    llvm::Value* base;
    llvm::Value* holds;  ///< If true, the stride is right for the active lanes.
  };
  /// For an address that has a stride, and that the active lanes access.
  Guess emit(Lanes& lanes, llvm::Value* value);

  /// Whether the condition only orders values that have strides, so that the first and the last lane speak for all.
  bool canTest(const llvm::Value* condition, unsigned depth = 0);
  /// If the result is true, the condition holds in all active lanes. It takes no vectors where canTest says so.
  llvm::Value* emitTest(Lanes& lanes, llvm::Value* condition);

 private:
  enum class Rule : uint8_t {
    Linear,     ///< Of operands that are themselves guesses.
    Window,     ///< The operation leaves a run of values alone, or shifts it as a whole: min, max, remainder.
    Plateau,    ///< It is monotonic and gives one result for the whole run: division, a right shift.
    Rescale,    ///< It is exact unless the operand wraps: an extension, a right shift that divides the stride.
    BlockSwap,  ///< An exclusive or that moves an aligned run as a whole.
    Choice,     ///< All lanes take the same side of a select.
    Extreme,    ///< All lanes take the same side of a min or max of two runs, as in a mirrored border.
    Compare,    ///< Nothing is known, so the whole vector is compared.
  };
  struct Plan {
    Rule rule;
    int64_t stride;
    unsigned operand = 0;
  };
  class Emitter;

  std::optional<Plan> planFor(const llvm::Instruction& instruction);
  std::optional<Plan> planForSide(Rule rule, llvm::User::const_op_range sides);
  std::optional<Plan> planForRun(const llvm::Instruction& instruction, unsigned operand);
  /// Whether it is an integer with a stride so small that the lanes wrap round at most once.
  bool isRun(const llvm::Value* value);

  const ShapeAnalysis& shapes_;
  unsigned lanes_;
  unsigned depth_ = 0;
  llvm::DenseMap<const llvm::Value*, std::optional<Plan>> plans_;
};

}  // namespace clarify::compiler
