#include "compiler/embedded_files.hpp"

// The files are part of the executable, so its build id identifies them too.
#define CLARIFY_EMBED(name, path)                                                                                      \
  asm(".pushsection .rodata\n.balign 16\n" #name "Begin:\n.incbin \"" path "\"\n" #name "End:\n.byte 0\n.popsection"); \
  extern "C" const char name##Begin[], name##End[]

CLARIFY_EMBED(kBaseHeader, CLARIFY_CLANG_HEADERS "/opencl-c-base.h");
CLARIFY_EMBED(kFullHeader, CLARIFY_CLANG_HEADERS "/opencl-c.h");
CLARIFY_EMBED(kBuiltinLibrary, CLARIFY_BUILTIN_LIBRARY);

namespace clarify::compiler {

std::string_view baseHeader() { return {kBaseHeaderBegin, kBaseHeaderEnd}; }
std::string_view fullHeader() { return {kFullHeaderBegin, kFullHeaderEnd}; }
std::string_view builtinLibrary() { return {kBuiltinLibraryBegin, kBuiltinLibraryEnd}; }

}  // namespace clarify::compiler
