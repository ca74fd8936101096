#pragma once

#include "compiler/builtins/library.hpp"
#include "compiler/builtins/signature.hpp"

// Built-ins with too many overloads to precompile. Each family writes the body of the one overload that is called.

namespace clarify::compiler {

/// The overload that is being defined. `builder` points into the empty body of `function`.
struct Overload {
  Builder& builder;
  Library& library;
  const Signature& signature;
  llvm::Function& function;

  llvm::Value* argument(unsigned index) const { return function.getArg(index); }
  llvm::Type* resultType() const { return function.getReturnType(); }
  /// The IR type of one element of a parameter, or of what it points to.
  llvm::Type* elementType(unsigned parameter) const;
  /// Calls a library function, casting pointers to the address spaces that it takes.
  llvm::Value* call(llvm::Function& callee, llvm::ArrayRef<llvm::Value*> arguments) const;
};

/// The value that the overload returns, which is ignored for a void function. It is nullopt if the overload is not of
/// this family, and then no code was emitted.
using Emitted = std::optional<llvm::Value*>;

Emitted emitConversion(const Overload& overload);
Emitted emitVectorData(const Overload& overload);
Emitted emitAtomic(const Overload& overload);
Emitted emitBitOperation(const Overload& overload);
Emitted emitImageAccess(const Overload& overload);
Emitted emitSubGroupFunction(const Overload& overload);
/// A vector overload applies the scalar one to each element. Where the two differ, as for `select`, the library has
/// NAME_element.
Emitted emitElementwise(const Overload& overload);

enum class Rounding : uint8_t { ToNearestEven, TowardZero, Up, Down };

/// The mode that a name's suffix, such as `_rtz`, asks for.
std::optional<Rounding> roundingOf(llvm::StringRef name);
/// Converts a floating-point value to a narrower type with the given rounding.
llvm::Value* narrowFloat(Builder& builder, llvm::Value* value, llvm::Type* type, Rounding rounding);

/// Replaces each call of printf by a call that hands the driver its arguments and their types.
void lowerPrintf(llvm::Module& program);

}  // namespace clarify::compiler
