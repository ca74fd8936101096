#include "compiler/frontend/swizzle_subscripts.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclGroup.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Diagnostic.h>

#include "compiler/frontend/declarations.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;

constexpr unsigned kBitsPerComponent = 4;
constexpr uint64_t kComponentMask = (1U << kBitsPerComponent) - 1;

/// Builds the expression `components[index]`, as a lookup in an integer that holds all of the components' numbers.
Expr* lookUp(ASTContext& tree, ArrayRef<uint32_t> components, Expr* index) {
  const QualType type = tree.UnsignedLongTy;
  const SourceLocation place = index->getExprLoc();
  const auto number = [&](uint64_t value) { return IntegerLiteral::Create(tree, llvm::APInt(64, value), type, place); };
  const auto apply = [&](Expr* left, BinaryOperatorKind operation, Expr* right) {
    return BinaryOperator::Create(tree, left, right, operation, type, VK_PRValue, OK_Ordinary, place, {});
  };
  uint64_t table = 0;
  for (const uint32_t component : llvm::reverse(components)) table = table << kBitsPerComponent | component;
  Expr* wideIndex = ImplicitCastExpr::Create(tree, type, CK_IntegralCast, index, nullptr, VK_PRValue, {});
  Expr* shifted = apply(number(table), BO_Shr, apply(wideIndex, BO_Mul, number(kBitsPerComponent)));
  return apply(shifted, BO_And, number(kComponentMask));
}

/// Each round removes one swizzle, as there are two in `v.lo.odd[i]`.
void removeSwizzles(ASTContext& tree, ArraySubscriptExpr& subscript) {
  while (auto* swizzle = dyn_cast<ExtVectorElementExpr>(subscript.getBase()->IgnoreParens())) {
    if (!swizzle->isLValue()) return;
    SmallVector<uint32_t> components;
    swizzle->getEncodedElementAccess(components);
    Expr* vector = swizzle->getBase();
    if (swizzle->isArrow()) {
      vector = UnaryOperator::Create(tree, vector, UO_Deref, vector->getType()->getPointeeType(), VK_LValue,
                                     OK_Ordinary, swizzle->getExprLoc(), /*CanOverflow=*/false, {});
    }
    Expr* index = lookUp(tree, components, subscript.getIdx());
    subscript.setLHS(vector);
    subscript.setRHS(index);
  }
}

void rewrite(ASTContext& tree, Stmt& statement) {
  // A generic lambda is a template, whose instances come by themselves.
  if (const auto* lambda = dyn_cast<LambdaExpr>(&statement); lambda && lambda->isGenericLambda()) return;
  for (Stmt* child : statement.children()) {
    if (child) rewrite(tree, *child);
  }
  if (auto* subscript = dyn_cast<ArraySubscriptExpr>(&statement)) removeSwizzles(tree, *subscript);
}

void rewriteDeclaration(Decl& declaration) {
  ASTContext& tree = declaration.getASTContext();
  if (tree.getDiagnostics().hasErrorOccurred()) return;
  // The initialiser may be a lambda.
  if (auto* variable = dyn_cast<VarDecl>(&declaration); variable && variable->hasInit())
    rewrite(tree, *variable->getInit());
  auto* function = dyn_cast<FunctionDecl>(&declaration);
  if (!function || !function->doesThisDeclarationHaveABody() || !function->getBody()) return;
  rewrite(tree, *function->getBody());
  if (auto* constructor = dyn_cast<CXXConstructorDecl>(function)) {
    for (const CXXCtorInitializer* initializer : constructor->inits()) rewrite(tree, *initializer->getInit());
  }
}

class SwizzleSubscriptRewriter final : public ASTConsumer {
 public:
  /// Each instance of a template comes here too.
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group) forEachDeclaration(*declaration, rewriteDeclaration);
    return true;
  }

  /// The methods of a class inside a function come only here.
  void HandleInlineFunctionDefinition(FunctionDecl* function) override {
    forEachDeclaration(*function, rewriteDeclaration);
  }
};

}  // namespace

std::unique_ptr<ASTConsumer> createSwizzleSubscriptRewriter() { return std::make_unique<SwizzleSubscriptRewriter>(); }

}  // namespace clarify::compiler
