#include <clang/Basic/SourceManager.h>

#include "compiler/frontend/suspicions.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;

Suspicion slip(SourceLocation location, std::string message, std::string label, std::string help) {
  return {location, {SourceWarningKind::SuspiciousCode, std::move(message), std::move(label), std::move(help)}};
}

/// Null if it is in parentheses, which show that it is meant.
const BinaryOperator* bareOperation(const Stmt* node) {
  const auto* expression = llvm::dyn_cast_or_null<Expr>(node);
  return expression ? dyn_cast<BinaryOperator>(expression->IgnoreImpCasts()) : nullptr;
}

/// Testing what a call or a load has just given is an idiom, and so is a loop that follows a variable.
std::optional<Suspicion> assignmentAsCondition(const Expr* condition, bool isLoop, const ASTContext& tree) {
  const BinaryOperator* assignment = bareOperation(condition);
  if (!assignment || assignment->getOpcode() != BO_Assign) return std::nullopt;
  const Expr* value = assignment->getRHS()->IgnoreParenImpCasts();
  const bool setsElement = isa<ArraySubscriptExpr>(assignment->getLHS()) && !isa<CallExpr>(value);
  const BinaryOperator* logic = bareOperation(assignment->getRHS());
  const bool isSuspect = value->isEvaluatable(tree) || (logic && logic->isLogicalOp()) ||
                         (!isLoop && (isa<DeclRefExpr>(value) || setsElement));
  if (!isSuspect) return std::nullopt;
  return slip(assignment->getOperatorLoc(), "a condition assigns with =, and does not compare", "this assigns",
              "write ==, or put the assignment in a second pair of parentheses if it is meant");
}

std::optional<Suspicion> comparisonAsStatement(const Stmt* statement) {
  const BinaryOperator* comparison = bareOperation(statement);
  if (!comparison || comparison->getOpcode() != BO_EQ || comparison->getOperatorLoc().isMacroID()) return std::nullopt;
  return slip(comparison->getOperatorLoc(), "a statement compares with ==, and does not assign",
              "the result is thrown away", "write =");
}

bool isStraySemicolon(const Stmt* body, SourceLocation parenthesis, const ASTContext& tree) {
  const auto* empty = dyn_cast<NullStmt>(body);
  if (!empty || empty->hasLeadingEmptyMacro() || empty->getSemiLoc().isMacroID() || parenthesis.isMacroID())
    return false;
  const SourceManager& sources = tree.getSourceManager();
  return sources.getSpellingLineNumber(empty->getSemiLoc()) == sources.getSpellingLineNumber(parenthesis);
}

Suspicion straySemicolon(const Stmt& body, std::string_view keyword) {
  return slip(body.getBeginLoc(), clarify::format("a semicolon ends '{}' before its body", keyword),
              "this is the whole body", "remove the semicolon");
}

std::optional<Suspicion> inBranch(const IfStmt& branch, const ASTContext& tree) {
  if (!branch.getElse() && !branch.getCond()->HasSideEffects(tree) &&
      isStraySemicolon(branch.getThen(), branch.getRParenLoc(), tree))
    return straySemicolon(*branch.getThen(), "if");
  for (const Stmt* side : {branch.getThen(), branch.getElse()}) {
    if (std::optional<Suspicion> suspicion = comparisonAsStatement(side)) return suspicion;
  }
  return assignmentAsCondition(branch.getCond(), /*isLoop=*/false, tree);
}

/// A loop with an empty body may search or wait. It is suspect only if a block follows it.
std::optional<Suspicion> inLoop(const ForStmt& loop, const ASTContext& tree) {
  if (isStraySemicolon(loop.getBody(), loop.getRParenLoc(), tree)) {
    const StringRef after = tree.getSourceManager().getCharacterData(loop.getBody()->getEndLoc()) + 1;
    if (after.ltrim().starts_with("{")) return straySemicolon(*loop.getBody(), "for");
  }
  if (std::optional<Suspicion> suspicion = comparisonAsStatement(loop.getBody())) return suspicion;
  return assignmentAsCondition(loop.getCond(), /*isLoop=*/true, tree);
}

std::optional<Suspicion> inBlock(const CompoundStmt& block, const ASTContext& tree) {
  for (const Stmt* statement : block.body()) {
    // The last statement of `({ ... })` is its value.
    const bool mayBeValue =
        statement == block.body_back() && tree.getSourceManager().getCharacterData(block.getRBracLoc())[1] == ')';
    if (std::optional<Suspicion> suspicion = mayBeValue ? std::nullopt : comparisonAsStatement(statement))
      return suspicion;
  }
  return std::nullopt;
}

/// `(1, 2, 3, 4)` without its vector type, or `a[i, j]`.
std::optional<Suspicion> lostValue(const Expr& operand, const ASTContext& tree) {
  const auto* comma = dyn_cast<BinaryOperator>(operand.IgnoreParenImpCasts());
  if (!comma || !comma->isCommaOp()) return std::nullopt;
  const Expr* lost = comma->getLHS();
  if (lost->getType()->isVoidType() || lost->HasSideEffects(tree) || suspectNumber(*comma, tree)) return std::nullopt;
  return slip(comma->getOperatorLoc(), "a comma operator throws away the values before it",
              "only the value after this counts", "");
}

std::optional<Suspicion> withHelp(std::optional<Suspicion> suspicion, std::string help) {
  if (suspicion) suspicion->warning.help = std::move(help);
  return suspicion;
}

std::optional<Suspicion> inConversion(const CastExpr& cast, const ASTContext& tree) {
  if (cast.getCastKind() == CK_VectorSplat) {
    return withHelp(
        lostValue(*cast.getSubExpr(), tree),
        clarify::format("write a vector as ({})(a, b, ...), with one pair of parentheses around its components",
                        plainNameOf(cast.getType(), tree)));
  }
  if (cast.getCastKind() != CK_IntegralToFloating) return std::nullopt;
  const auto* division = dyn_cast<BinaryOperator>(cast.getSubExpr()->IgnoreParens());
  if (!division || division->getOpcode() != BO_Div) return std::nullopt;
  const auto* dividend = dyn_cast<IntegerLiteral>(division->getLHS());
  const auto* divisor = dyn_cast<IntegerLiteral>(division->getRHS());
  // A size from a macro is often halved on purpose.
  if (!dividend || !divisor || dividend->getLocation().isMacroID() || divisor->getLocation().isMacroID())
    return std::nullopt;
  const uint64_t a = dividend->getValue().getLimitedValue();
  const uint64_t b = divisor->getValue().getLimitedValue();
  if (a == 0 || a >= b) return std::nullopt;
  return slip(division->getOperatorLoc(), clarify::format("{} / {} is 0, but is used as a fraction", a, b),
              "this divides integers", clarify::format("write {}.0f / {}", a, b));
}

std::optional<Suspicion> inOperation(const BinaryOperator& operation, const ASTContext& tree) {
  const BinaryOperator* left = bareOperation(operation.getLHS());
  const BinaryOperator* right = bareOperation(operation.getRHS());
  if (operation.isRelationalOp() && left && left->isRelationalOp() && !left->getType()->isVectorType()) {
    return slip(operation.getOperatorLoc(), "comparisons are chained, which C does not do as mathematics does",
                "this compares the 0 or 1 from the first comparison", "write a < b && b < c");
  }
  // Truth values are often joined with & to avoid branches, but then the comparison is not one of two constants.
  if (operation.isBitwiseOp() && right && right->isEqualityOp() && right->isEvaluatable(tree) &&
      !operation.getLHS()->isKnownToHaveBooleanValue(/*Semantic=*/false) && !operation.getType()->isVectorType()) {
    const std::string bitwise = operation.getOpcodeStr().str();
    const std::string comparison = right->getOpcodeStr().str();
    return slip(right->getOperatorLoc(),
                clarify::format("{} binds more tightly than the {} before it", comparison, bitwise),
                "this compares two constants", clarify::format("write (a {} b) {} c", bitwise, comparison));
  }
  return std::nullopt;
}

std::optional<Suspicion> inSizeof(const UnaryExprOrTypeTraitExpr& size) {
  if (size.getKind() != UETT_SizeOf || size.isArgumentType()) return std::nullopt;
  const auto* reference = dyn_cast<DeclRefExpr>(size.getArgumentExpr()->IgnoreParens());
  const auto* parameter = reference ? dyn_cast<ParmVarDecl>(reference->getDecl()) : nullptr;
  if (!parameter || !parameter->getOriginalType()->isArrayType()) return std::nullopt;
  return slip(size.getOperatorLoc(),
              clarify::format("sizeof({}) is the size of a pointer, since an array parameter is one",
                              parameter->getNameAsString()),
              "this is not the array's size", "pass the number of elements, or name it with a macro");
}

std::optional<Suspicion> inReturn(const ReturnStmt& exit) {
  const Expr* result = exit.getRetValue();
  // Only a function that returns a reference leaves its result unloaded.
  const bool isReference = result && result->isGLValue();
  if (!result || !(isReference || result->getType()->isPointerType())) return std::nullopt;
  const Expr* value = result->IgnoreParenImpCasts();
  const auto* address = dyn_cast<UnaryOperator>(value);
  const bool takesAddress = address && address->getOpcode() == UO_AddrOf;
  const auto* use = dyn_cast<DeclRefExpr>(takesAddress ? address->getSubExpr()->IgnoreParens() : value);
  const auto* variable = use ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
  // What a reference stands for, and what a lambda has captured, belongs to someone else.
  if (!variable || !variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
      use->refersToEnclosingVariableOrCapture() || !(isReference || takesAddress || variable->getType()->isArrayType()))
    return std::nullopt;
  return slip(value->getBeginLoc(),
              clarify::format("a function returns {} its own variable '{}'",
                              isReference ? "a reference to" : "the address of", variable->getNameAsString()),
              "this is gone once the function returns", "let the caller pass the memory, or return a struct");
}

}  // namespace

std::optional<Suspicion> suspectSlip(const clang::Stmt& node, const clang::ASTContext& tree) {
  if (const auto* branch = dyn_cast<IfStmt>(&node)) return inBranch(*branch, tree);
  if (const auto* loop = dyn_cast<WhileStmt>(&node))
    return assignmentAsCondition(loop->getCond(), /*isLoop=*/true, tree);
  if (const auto* loop = dyn_cast<DoStmt>(&node)) return assignmentAsCondition(loop->getCond(), /*isLoop=*/true, tree);
  if (const auto* loop = dyn_cast<ForStmt>(&node)) return inLoop(*loop, tree);
  if (const auto* block = dyn_cast<CompoundStmt>(&node)) return inBlock(*block, tree);
  if (const auto* cast = dyn_cast<CastExpr>(&node)) return inConversion(*cast, tree);
  if (const auto* operation = dyn_cast<BinaryOperator>(&node)) return inOperation(*operation, tree);
  if (const auto* size = dyn_cast<UnaryExprOrTypeTraitExpr>(&node)) return inSizeof(*size);
  if (const auto* exit = dyn_cast<ReturnStmt>(&node)) return inReturn(*exit);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(&node))
    return withHelp(lostValue(*element->getIdx(), tree), "write a[i][j], or compute one index such as i * width + j");
  return std::nullopt;
}

}  // namespace clarify::compiler
