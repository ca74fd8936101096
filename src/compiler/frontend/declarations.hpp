#pragma once

#include <clang/AST/Decl.h>

namespace clarify::compiler {

/// Visits the declaration and, if it is a namespace, a class or the like, all that it holds. It leaves out templates,
/// whose types and values are not known yet, and does not look into functions.
void forEachDeclaration(clang::Decl& root, llvm::function_ref<void(clang::Decl&)> visit);

/// Visits each data member of a struct, the inherited ones first, with its offset in bytes.
void forEachField(const clang::RecordDecl& record, llvm::function_ref<void(const clang::FieldDecl&, uint64_t)> visit);

}  // namespace clarify::compiler
