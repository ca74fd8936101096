#include "compiler/builtins/signature.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Demangle/Demangle.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The SPIR-V translator names an image by the operands of its OpTypeImage, which start with Dim, Depth and Arrayed.
std::string imageTypeFor(StringRef operands) {
  SmallVector<StringRef> parts;
  operands.split(parts, '_');
  parts.resize(3);
  const char* shape = parts[0] == "1" ? "2d" : parts[0] == "2" ? "3d" : "1d";
  return std::string("ocl_image") + shape + (parts[2] == "1" ? "_array" : "");
}

/// Reads the demangler's spelling, such as `unsigned int vector[4] const AS1*`.
BuiltinType parseType(StringRef text) {
  BuiltinType type;
  if (text.consume_front("__spirv_Image__void_")) return {imageTypeFor(text)};
  type.isPointer = text.consume_back("*");
  for (StringRef word : split(text, ' ')) {
    if (word.consume_front("vector[")) {
      word.consumeInteger(10, type.width);
    } else if (word == "unsigned") {
      type.element = "u";
    } else if (!word.starts_with("AS") && !is_contained<StringRef>({"const", "volatile", "signed", "_Atomic"}, word)) {
      type.element += word;
    }
  }
  return type;
}

}  // namespace

std::optional<Signature> Signature::demangle(StringRef symbol) {
  if (!symbol.starts_with("_Z")) return std::nullopt;
  const std::string text = llvm::demangle(symbol);
  auto [name, list] = StringRef(text).split('(');
  if (!list.consume_back(")")) return std::nullopt;
  Signature signature{name.str(), {}};
  if (list.empty()) return signature;
  for (const StringRef parameter : split(list, ", ")) signature.parameters.push_back(parseType(parameter));
  return signature;
}

std::string Signature::key() const {
  std::string text = name + '(';
  ListSeparator comma(",");
  for (const BuiltinType& type : parameters) {
    text += StringRef(comma).str() + type.element;
    if (type.width > 1) text += std::to_string(type.width);
    if (type.isPointer) text += '*';
  }
  return text + ')';
}

bool Signature::hasVectors() const {
  return any_of(parameters, [](const BuiltinType& type) { return type.width > 1; });
}

Signature Signature::scalarForm() const {
  Signature scalar = *this;
  for (BuiltinType& type : scalar.parameters) type.width = 1;
  return scalar;
}

}  // namespace clarify::compiler
