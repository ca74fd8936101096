#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <llvm/ADT/StringExtras.h>

#include "compiler/frontend/suspicions.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;
using llvm::APSInt;

std::optional<APSInt> constantOf(const Expr& expression, const ASTContext& tree) {
  Expr::EvalResult result;
  return expression.EvaluateAsInt(result, tree) ? std::optional(result.Val.getInt()) : std::nullopt;
}

/// Two runs of digits with only a comma between them, as a program prints a fraction in many locales.
struct CommaNumber {
  StringRef whole;
  StringRef fraction;
  bool isWholeMacro = false;
};

/// `right` is the expression after the comma. A pair in a longer list, such as `1,2,3`, is no number.
std::optional<CommaNumber> commaNumberBefore(const Expr& right, const ASTContext& tree) {
  const SourceManager& sources = tree.getSourceManager();
  const auto [file, offset] = sources.getDecomposedSpellingLoc(right.getBeginLoc());
  const StringRef text = sources.getBufferData(file);
  StringRef before = text.take_front(offset);
  if (!before.consume_back(",")) return std::nullopt;
  const StringRef whole = before.substr(before.find_last_not_of("0123456789") + 1);
  const StringRef fraction = text.substr(offset).take_while(llvm::isDigit);
  before = before.drop_back(whole.size());
  const StringRef after = text.substr(offset + fraction.size());
  if (whole.empty() || fraction.empty() || after.starts_with(".")) return std::nullopt;
  if (!before.empty() && (llvm::isAlpha(before.back()) || StringRef("_.,").contains(before.back())))
    return std::nullopt;
  if (after.size() > 1 && after[0] == ',' && llvm::isDigit(after[1])) return std::nullopt;
  return CommaNumber{whole, fraction, right.getBeginLoc().isMacroID() && after.starts_with("\n")};
}

Suspicion decimalComma(const CommaNumber& number, const Expr& right, const ASTContext& tree, std::string label) {
  const SourceManager& sources = tree.getSourceManager();
  SourceLocation location = right.getBeginLoc();
  while (sources.isMacroArgExpansion(location)) location = sources.getImmediateSpellingLoc(location);
  const std::string macro =
      location.isMacroID()
          ? clarify::format(" in macro {}", Lexer::getImmediateMacroName(location, sources, tree.getLangOpts()).str())
          : "";
  return {right.getBeginLoc(),
          {.kind = SourceWarningKind::DecimalComma,
           .message = clarify::format("{},{}{} seems to be a number with a decimal comma", number.whole.str(),
                                      number.fraction.str(), macro),
           .label = std::move(label),
           .help = clarify::format("write {}.{}; a program that prints it must do so in the \"C\" locale",
                                   number.whole.str(), number.fraction.str())}};
}

std::optional<Suspicion> commaOperator(const BinaryOperator& comma, const ASTContext& tree) {
  const std::optional<CommaNumber> number = commaNumberBefore(*comma.getRHS(), tree);
  if (!number) return std::nullopt;
  return decimalComma(*number, *comma.getRHS(), tree, "the comma is an operator here, so these are two values");
}

/// In a list, such a pair is often meant as two numbers. So it must stand for floats, and look printed: `%f` gives six
/// digits, and nobody starts a second integer with a zero.
std::optional<Suspicion> commaInList(const InitListExpr& list, const ASTContext& tree) {
  for (const Expr* element : list.inits()) {
    if (!element || !element->getType()->isRealFloatingType() || !isa<IntegerLiteral>(element->IgnoreImpCasts()))
      continue;
    const std::optional<CommaNumber> number = commaNumberBefore(*element, tree);
    if (!number) continue;
    const bool looksPrinted =
        number->fraction.size() == 6 || (number->fraction.size() > 1 && number->fraction[0] == '0');
    const bool isFractionInTable = number->isWholeMacro && number->whole == "0" && number->fraction.back() != '0' &&
                                   list.getType()->isArrayType() && list.getNumInits() > 2;
    if (looksPrinted || isFractionInTable)
      return decimalComma(*number, *element, tree, "the list gets two values for it");
  }
  return std::nullopt;
}

Suspicion outOfRange(SourceLocation location, std::string message, std::string label, std::string help) {
  return {location, {SourceWarningKind::ConstantOutOfRange, std::move(message), std::move(label), std::move(help)}};
}

std::optional<Suspicion> floatToInteger(const CastExpr& cast, const ASTContext& tree) {
  llvm::APFloat value(0.0);
  if (!cast.getSubExpr()->EvaluateAsFloat(value, tree)) return std::nullopt;
  const std::string type = plainNameOf(cast.getType(), tree);
  APSInt result(tree.getIntWidth(cast.getType()), cast.getType()->isUnsignedIntegerType());
  bool isExact = false;
  const bool fits = value.convertToInteger(result, llvm::APFloat::rmTowardZero, &isExact) != llvm::APFloat::opInvalidOp;
  value.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &isExact);
  const std::string text = value.isInfinity() ? (value.isNegative() ? "-infinity" : "infinity")
                           : value.isNaN()    ? "NaN"
                                              : clarify::format("{:g}", value.convertToDouble());
  if (!fits) {
    const APSInt limit =
        (value.isNegative() ? APSInt::getMinValue : APSInt::getMaxValue)(result.getBitWidth(), result.isUnsigned());
    return outOfRange(cast.getBeginLoc(), clarify::format("the constant {} is outside the range of {}", text, type),
                      "this conversion gives a different value on each device",
                      clarify::format("use an integer constant; the {} {} is {}",
                                      value.isNegative() ? "least" : "greatest", type, llvm::toString(limit, 10)));
  }
  // Generic code gets its types and its constants from macros or templates, and may mean to lose a fraction.
  const Expr* written = cast.getSubExpr()->IgnoreParens();
  const bool isPlain = isa<ImplicitCastExpr>(cast) && isa<FloatingLiteral>(written) &&
                       written->getBeginLoc().isFileID() && !cast.getType()->getAs<TypedefType>() &&
                       !cast.getType()->getAs<SubstTemplateTypeParmType>();
  if (!isPlain || !result.isZero() || value.isZero()) return std::nullopt;
  return outOfRange(cast.getBeginLoc(), clarify::format("the constant {} becomes 0 as {}", text, type),
                    "this is converted to an integer", "use a floating-point type");
}

/// A value that fits the type of the other signedness is a bit pattern, and so is one whose lost bits are all set.
std::optional<Suspicion> narrowing(const ImplicitCastExpr& cast, const ASTContext& tree) {
  const unsigned bits = tree.getIntWidth(cast.getType());
  if (cast.isPartOfExplicitCast() || bits >= tree.getIntWidth(cast.getSubExpr()->getType())) return std::nullopt;
  const std::optional<APSInt> value = constantOf(*cast.getSubExpr(), tree);
  if (!value || value->getActiveBits() <= bits || value->ashr(bits).isAllOnes()) return std::nullopt;
  const std::string type = plainNameOf(cast.getType(), tree);
  APSInt kept = value->trunc(bits);
  kept.setIsUnsigned(cast.getType()->isUnsignedIntegerType());
  return outOfRange(cast.getBeginLoc(),
                    clarify::format("the constant {} is outside the range of {}", llvm::toString(*value, 10), type),
                    clarify::format("this becomes {}", llvm::toString(kept, 10)),
                    "use a wider type, or write a cast if only the low bits are meant");
}

std::optional<Suspicion> overflow(const BinaryOperator& operation, const ASTContext& tree) {
  if (!operation.getType()->isSignedIntegerType() || !operation.getLHS()->getType()->isIntegerType())
    return std::nullopt;
  const std::optional<APSInt> right = constantOf(*operation.getRHS(), tree);
  const std::optional<APSInt> left = right ? constantOf(*operation.getLHS(), tree) : std::nullopt;
  if (!left || !right) return std::nullopt;
  const unsigned bits = left->getBitWidth();
  const APSInt a = left->extend(2 * bits);
  const APSInt b = right->extend(2 * bits);
  const APSInt exact = operation.getOpcode() == BO_Mul ? a * b : operation.getOpcode() == BO_Add ? a + b : a - b;
  // `(1 << 31) - 1` is a common way to write the greatest int.
  if (exact.isSignedIntN(bits) || (operation.getOpcode() == BO_Sub && left->isMinSignedValue() && right->isOne()))
    return std::nullopt;
  return outOfRange(
      operation.getOperatorLoc(),
      clarify::format("the constant {} {} {} overflows {}", llvm::toString(*left, 10), operation.getOpcodeStr().str(),
                      llvm::toString(*right, 10), plainNameOf(operation.getType(), tree)),
      clarify::format("this should be {}", llvm::toString(exact, 10)),
      "give an operand a wider type, or an unsigned one if it is meant to wrap");
}

/// Rotations compute counts that equal the width, and rely on their wrapping. So that count must be written out.
std::optional<Suspicion> longShift(const BinaryOperator& shift, const ASTContext& tree) {
  QualType type = shift.getLHS()->getType();
  if (const auto* assignment = dyn_cast<CompoundAssignOperator>(&shift)) type = assignment->getComputationLHSType();
  const auto* literal = dyn_cast<IntegerLiteral>(shift.getRHS()->IgnoreParenImpCasts());
  if (!literal || !type->isIntegerType()) return std::nullopt;
  const unsigned bits = tree.getIntWidth(type);
  const uint64_t count = literal->getValue().getLimitedValue();
  if (count < bits || (count == bits && tree.getSourceManager().isMacroArgExpansion(literal->getLocation())))
    return std::nullopt;
  return outOfRange(
      shift.getOperatorLoc(),
      clarify::format("a shift by {} is too long for {}, which has {} bits", count, plainNameOf(type, tree), bits),
      clarify::format("this shifts by {}", count % bits),
      bits < 64 ? "convert the value to long or ulong before the shift" : "use a count below 64");
}

}  // namespace

std::optional<Suspicion> suspectNumber(const clang::Stmt& node, const clang::ASTContext& tree) {
  if (const auto* list = dyn_cast<InitListExpr>(&node)) return commaInList(*list, tree);
  if (const auto* cast = dyn_cast<CastExpr>(&node); cast && cast->getCastKind() == CK_FloatingToIntegral)
    return floatToInteger(*cast, tree);
  if (const auto* cast = dyn_cast<ImplicitCastExpr>(&node); cast && cast->getCastKind() == CK_IntegralCast)
    return narrowing(*cast, tree);
  const auto* operation = dyn_cast<BinaryOperator>(&node);
  if (!operation) return std::nullopt;
  if (operation->isCommaOp()) return commaOperator(*operation, tree);
  if (operation->isShiftOp() || operation->isShiftAssignOp()) return longShift(*operation, tree);
  if (operation->isAdditiveOp() || operation->getOpcode() == BO_Mul) return overflow(*operation, tree);
  return std::nullopt;
}

}  // namespace clarify::compiler
