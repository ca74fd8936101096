#include "compiler/frontend/declarations.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclFriend.h>
#include <clang/AST/RecordLayout.h>

namespace clarify::compiler {

using namespace clang;

void forEachDeclaration(Decl& root, llvm::function_ref<void(Decl&)> visit) {
  if (root.isInvalidDecl() || root.isTemplated()) return;
  visit(root);
  if (const auto* friendship = dyn_cast<FriendDecl>(&root); friendship && friendship->getFriendDecl())
    forEachDeclaration(*friendship->getFriendDecl(), visit);
  if (!isa<TranslationUnitDecl, NamespaceDecl, LinkageSpecDecl, RecordDecl>(root)) return;
  for (Decl* member : cast<DeclContext>(root).decls()) forEachDeclaration(*member, visit);
}

void forEachField(const RecordDecl& record, llvm::function_ref<void(const FieldDecl&, uint64_t)> visit) {
  const ASTRecordLayout& layout = record.getASTContext().getASTRecordLayout(&record);
  if (const auto* derived = dyn_cast<CXXRecordDecl>(&record)) {
    for (const CXXBaseSpecifier& specifier : derived->bases()) {
      if (specifier.isVirtual()) continue;
      const CXXRecordDecl* base = specifier.getType()->getAsCXXRecordDecl();
      const uint64_t start = layout.getBaseClassOffset(base).getQuantity();
      forEachField(*base, [&](const FieldDecl& field, uint64_t offset) { visit(field, start + offset); });
    }
  }
  for (const FieldDecl* field : record.fields()) visit(*field, layout.getFieldOffset(field->getFieldIndex()) / 8);
}

}  // namespace clarify::compiler
