#pragma once

#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// The library keeps libclc's version of each function that SLEEF provides, under a name such as `portable.sin.float`.
inline constexpr llvm::StringLiteral kPortablePrefix = "portable.";

/// Copies functions of the built-in library into a program, together with everything that they use. The library is
/// loaded lazily, so the other functions are never parsed.
class Library final : llvm::ValueMaterializer {
 public:
  explicit Library(llvm::Module& program);

  /// The program's copy of the function, or null if the library has none of that name.
  llvm::Function* import(llvm::StringRef name);

 private:
  llvm::Value* materialize(llvm::Value* value) override;
  void copyDefinition(llvm::GlobalObject& original);

  llvm::Module& program_;
  std::unique_ptr<llvm::Module> library_;
  llvm::ValueToValueMapTy copies_;
  std::vector<llvm::GlobalObject*> awaitingDefinition_;
};

}  // namespace clarify::compiler
