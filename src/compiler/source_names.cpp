#include "compiler/source_names.hpp"

#include <llvm/Demangle/Demangle.h>

namespace clarify::compiler {

std::string readableName(llvm::StringRef symbol) {
  // A method's symbol has the address space of `this`, as in `_ZNU3AS44Grid2atEi`, where the demangler allows none.
  constexpr std::string_view kNameWithSpace = "NU3AS";
  std::string plain = symbol.str();
  for (size_t at = 0; (at = plain.find(kNameWithSpace, at)) != std::string::npos;)
    plain.erase(++at, kNameWithSpace.size());
  const std::string name = llvm::demangle(plain);
  return name == plain ? symbol.str() : name;
}

std::string variableName(llvm::StringRef symbol) {
  // A function's variable is FUNCTION.VARIABLE in OpenCL C, and so is the initial value of a private array in C++. LLVM
  // appends a dot and a number where names clash.
  symbol = symbol.ltrim('.');
  if (symbol.consume_front("__const.") || (symbol.contains('.') && !symbol.starts_with("_Z")))
    return symbol.split('.').second.split('.').first.str();
  const std::string name = readableName(symbol.split('.').first);
  const size_t scope = name.rfind("::");
  return symbol.starts_with("_ZZ") && scope != std::string::npos ? name.substr(scope + 2) : name;
}

}  // namespace clarify::compiler
