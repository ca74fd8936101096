#pragma once

#include <llvm/ADT/StringRef.h>

// Facts that only the syntax tree has, which the front end attaches to kernels as metadata.

namespace clarify::compiler {

/// One string: the kernel's attributes as the source spells them.
inline constexpr llvm::StringLiteral kAttributesAnnotation = "clarify.attributes";
/// A node for each parameter, with a node of name, type, offset and size for each of its fields.
inline constexpr llvm::StringLiteral kFieldsAnnotation = "clarify.fields";
/// In a checked build, a string for each parameter: its Pointee, encoded as a message.
inline constexpr llvm::StringLiteral kPointeesAnnotation = "clarify.pointees";
/// On a read or a write of an image from SPIR-V that does not say whether its integers are signed.
inline constexpr llvm::StringLiteral kEitherSignAnnotation = "clarify.either_sign";

}  // namespace clarify::compiler
