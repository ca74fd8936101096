#pragma once

#include <optional>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

// All sub-group functions are made of one primitive, the exchange. The work-items of a sub-group that reach it together
// are its active ones. Each gives a value, and gets one that is made of theirs.

namespace clarify::compiler {

/// A call of Primitive::Exchange.
struct Exchange {
  enum class Pattern : uint8_t {
    Shuffle,  ///< The value of the lane that `operand` names, modulo the width. It is zero if that lane is inactive.
    First,    ///< The value of the lowest active lane.
    Ballot,   ///< 64 bits, with a one for each active lane whose value, of type `i1`, is true.
    Reduce,
    ReduceClusters,  ///< `operand` is the size of a cluster.
    InclusiveScan,
    ExclusiveScan,
  };
  enum class Operation : uint8_t { None, Add, Multiply, Min, Max, UnsignedMin, UnsignedMax, And, Or, Xor };

  static std::optional<Exchange> of(const llvm::Value& value);
  llvm::CallInst* emit(Builder& builder) const;
  /// Whether all active lanes get the same result.
  bool isUniform(bool hasUniformOperand) const {
    return pattern == Pattern::First || pattern == Pattern::Ballot || pattern == Pattern::Reduce ||
           (pattern == Pattern::Shuffle && hasUniformOperand);
  }

  Pattern pattern;
  llvm::Value* value;              ///< A scalar number.
  llvm::Value* operand = nullptr;  ///< An `i32`.
  Operation operation = Operation::None;
  /// For a shuffle of the program's, and not of a check's, the name of the function that it called.
  llvm::StringRef builtin;
};

llvm::Value* emitBallot(Builder& builder, llvm::Value* condition);
/// The lowest active lane.
llvm::Value* emitFirstLane(Builder& builder);
/// Calls one of the primitives that have the property kIsSubGroupQuery.
llvm::Value* emitSubGroupQuery(Builder& builder, Primitive query);

/// Where a work-item is in its group. All three are `i32`.
struct SubGroupPlace {
  /// Gives what a sub-group query returns, for sub-groups of that size.
  llvm::Value* answer(Builder& builder, Primitive query, unsigned size) const;

  llvm::Value* linearId;
  llvm::Value* groupItems;
  llvm::Value* lane = nullptr;  ///< If it is null, it is computed from the linear id.
};

}  // namespace clarify::compiler
