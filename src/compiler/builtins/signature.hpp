#pragma once

#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace clarify::compiler {

/// A parameter type without qualifiers or address space.
struct BuiltinType {
  std::string element;  ///< OpenCL's name for a scalar, such as `uint`, or Clang's for an opaque type.
  unsigned width = 1;
  bool isPointer = false;

  bool isSigned() const { return !element.starts_with('u'); }
};

/// An overload of a built-in function.
struct Signature {
  std::string name;
  std::vector<BuiltinType> parameters;

  static std::optional<Signature> demangle(llvm::StringRef symbol);

  /// The library's name for this overload, such as `fract(float4,float4*)`. One body serves every address space.
  std::string key() const;
  bool hasVectors() const;
  Signature scalarForm() const;
};

}  // namespace clarify::compiler
