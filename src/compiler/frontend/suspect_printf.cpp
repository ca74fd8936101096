#include <llvm/ADT/StringExtras.h>

#include "compiler/frontend/suspicions.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;

constexpr llvm::StringLiteral kFloatLetters = "fFeEgGaA";
constexpr llvm::StringLiteral kIntegerLetters = "diouxXc";

/// %[flags][width][.precision][vector][length]conversion
struct Conversion {
  std::string text() const { return '%' + prefix + (lanes == 1 ? "" : 'v' + std::to_string(lanes)) + length + letter; }

  std::string prefix;
  unsigned lanes = 1;
  std::string length;
  char letter = ' ';
};

/// `text` starts after the percent sign.
Conversion takeConversion(StringRef& text) {
  const auto take = [&](StringRef characters) {
    const StringRef taken = text.substr(0, text.find_first_not_of(characters));
    text = text.drop_front(taken.size());
    return taken.str();
  };
  Conversion conversion{.prefix = take("-+ #.*0123456789")};
  if (text.consume_front("v") && text.consumeInteger(10, conversion.lanes)) conversion.lanes = 0;
  conversion.length = take("hlzt");
  if (!text.empty()) conversion.letter = text.front();
  text = text.substr(1);
  return conversion;
}

/// The conversion that prints the type and is most like the given one. Signedness is left to the programmer.
Conversion suitedTo(QualType type, Conversion conversion, const ASTContext& tree) {
  const auto* vector = type->getAs<VectorType>();
  if (vector) type = vector->getElementType();
  const uint64_t bits = tree.getTypeSize(type);
  conversion.lanes = vector ? vector->getNumElements() : 1;
  if (type->isPointerType()) {
    if (conversion.letter == 's' || (conversion.length.starts_with('l') && conversion.letter == 'x')) return conversion;
    return {.prefix = conversion.prefix,
            .letter = type->getPointeeType()->isCharType() && conversion.letter != 'p' ? 's' : 'p'};
  }
  const bool isFloat = type->isRealFloatingType();
  if (!(isFloat ? kFloatLetters : kIntegerLetters).contains(conversion.letter))
    conversion.letter = isFloat ? 'f' : type->isUnsignedIntegerType() ? 'u' : 'd';
  const bool isWide = llvm::is_contained<StringRef>({"l", "ll", "z", "t"}, conversion.length);
  if (vector) {
    conversion.length = bits == 8 ? "hh" : bits == 16 ? "h" : bits == 32 ? "hl" : "l";
  } else if (conversion.length == "hl" || (!isFloat && isWide != (bits == 64))) {
    conversion.length = !isFloat && bits == 64 ? "l" : "";
  }
  return conversion;
}

/// Empty for a call of an operator or the like.
StringRef calleeName(const CallExpr& call) {
  const FunctionDecl* callee = call.getDirectCallee();
  return callee && callee->getIdentifier() ? callee->getName() : "";
}

/// size_t has 32 bits on some devices, and `%d` for an id prints the right number on all that are little-endian.
bool isSizeAsInt(const Expr& argument, const Conversion& conversion, const ASTContext& tree) {
  if (!argument.getType()->isUnsignedIntegerType() || conversion.lanes != 1 ||
      !kIntegerLetters.contains(conversion.letter))
    return false;
  const Expr* value = argument.IgnoreParenImpCasts();
  if (const auto* operation = dyn_cast<BinaryOperator>(value))
    return isSizeAsInt(*operation->getLHS(), conversion, tree) || isSizeAsInt(*operation->getRHS(), conversion, tree);
  const auto* call = dyn_cast<CallExpr>(value);
  const auto* name = value->getType()->getAs<TypedefType>();
  return isa<UnaryExprOrTypeTraitExpr>(value) || (name && name->getDecl()->getName() == "size_t") ||
         (call && calleeName(*call).starts_with("get_"));
}

Suspicion badFormat(SourceLocation location, std::string message, std::string label, std::string help) {
  return {location, {SourceWarningKind::PrintfFormat, std::move(message), std::move(label), std::move(help)}};
}

std::optional<Suspicion> mismatch(const Expr& argument, const Conversion& conversion, const ASTContext& tree) {
  const QualType type = argument.getType();
  if (!type->isScalarType() && !type->isVectorType()) {
    return badFormat(argument.getBeginLoc(), clarify::format("printf's {} is given a struct", conversion.text()),
                     "printf cannot print this", "print its members one by one");
  }
  const std::string right = suitedTo(type, conversion, tree).text();
  if (right == conversion.text() || isSizeAsInt(argument, conversion, tree)) return std::nullopt;
  const QualType written = argument.IgnoreParenImpCasts()->getType();
  const std::string name = type->isPointerType() ? "a pointer" : plainNameOf(written, tree);
  return badFormat(argument.getBeginLoc(), clarify::format("printf's {} does not suit {}", conversion.text(), name),
                   "what is printed for this differs between devices", "write " + right);
}

}  // namespace

std::optional<Suspicion> suspectPrintf(const clang::Stmt& node, const clang::ASTContext& tree) {
  const auto* call = dyn_cast<CallExpr>(&node);
  if (!call || calleeName(*call) != "printf" || !call->getDirectCallee()->isVariadic() || call->getNumArgs() == 0)
    return std::nullopt;
  const auto* literal = dyn_cast<StringLiteral>(call->getArg(0)->IgnoreParenCasts());
  if (!literal || literal->getCharByteWidth() != 1) return std::nullopt;
  unsigned next = 1;
  for (StringRef text = literal->getString(); text.contains('%');) {
    text = text.substr(text.find('%') + 1);
    const Conversion conversion = takeConversion(text);
    if (conversion.letter == '%') continue;
    const bool isKnown = kFloatLetters.contains(conversion.letter) || kIntegerLetters.contains(conversion.letter) ||
                         conversion.letter == 's' || conversion.letter == 'p';
    if (!isKnown || StringRef(conversion.prefix).contains('*')) {
      return badFormat(
          literal->getBeginLoc(),
          clarify::format("printf has no conversion '{}' in OpenCL C", StringRef(conversion.text()).rtrim().str()),
          "this format is invalid", "use a conversion such as %d, %f or %v4hlf, or write %% for a percent sign");
    }
    if (next == call->getNumArgs()) {
      return badFormat(call->getRParenLoc(), clarify::format("printf has no argument for {}", conversion.text()),
                       "the arguments end here", "pass an argument for each conversion");
    }
    if (std::optional<Suspicion> suspicion = mismatch(*call->getArg(next++), conversion, tree)) return suspicion;
  }
  if (next == call->getNumArgs()) return std::nullopt;
  return badFormat(call->getArg(next)->getBeginLoc(), "printf has more arguments than its format has conversions",
                   "this is not printed", "add a conversion for it, or leave it out");
}

}  // namespace clarify::compiler
