#include "compiler/frontend/prelude.hpp"

#include <llvm/ADT/StringRef.h>

#include "protocol/extensions.hpp"
#include "protocol/language.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

constexpr std::string_view kStart = R"(
#define __BUILTIN __attribute__((overloadable, convergent))
#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
)";

constexpr std::string_view kEnd = "#pragma OPENCL EXTENSION all : disable\n";

/// For OpenCL C, Clang declares a built-in when it is first named. Its table for that lacks these.
constexpr std::string_view kIntelSubGroups = R"(
#ifdef cl_intel_subgroups
#define __SHUFFLES(T) \
  T __BUILTIN intel_sub_group_shuffle(T, uint), __BUILTIN intel_sub_group_shuffle_xor(T, uint), \
    __BUILTIN intel_sub_group_shuffle_down(T, T, uint), __BUILTIN intel_sub_group_shuffle_up(T, T, uint);
#define __VECTOR_SHUFFLES(T) \
  __SHUFFLES(T) __SHUFFLES(T##2) __SHUFFLES(T##3) __SHUFFLES(T##4) __SHUFFLES(T##8) __SHUFFLES(T##16)
__VECTOR_SHUFFLES(int) __VECTOR_SHUFFLES(uint) __VECTOR_SHUFFLES(float) __SHUFFLES(long) __SHUFFLES(ulong)
#ifdef cl_khr_fp16
__SHUFFLES(half)
#endif
#ifdef cl_khr_fp64
__SHUFFLES(double)
#endif
#define __BLOCK(N, SOURCE, TARGET) \
  uint##N __BUILTIN intel_sub_group_block_read##N(SOURCE); \
  void __BUILTIN intel_sub_group_block_write##N(TARGET, uint##N);
#define __BLOCKS(S, T) __BLOCK(, S(), T()) __BLOCK(2, S(), T()) __BLOCK(4, S(), T()) __BLOCK(8, S(), T())
#define __SOURCE_BUFFER() const __global uint*
#define __TARGET_BUFFER() __global uint*
#define __SOURCE_IMAGE() __read_only image2d_t, int2
#define __TARGET_IMAGE() __write_only image2d_t, int2
#define __EITHER_IMAGE() __read_write image2d_t, int2
__BLOCKS(__SOURCE_BUFFER, __TARGET_BUFFER)
#ifdef __IMAGE_SUPPORT__
__BLOCKS(__SOURCE_IMAGE, __TARGET_IMAGE)
#ifdef __opencl_c_read_write_images
__BLOCKS(__EITHER_IMAGE, __EITHER_IMAGE)
#endif
#endif
#endif
)";

/// In C++, a program's own `exp(Complex)` would hide the built-ins that Clang declares on demand. So C++ gets the
/// header that declares them all, though it takes a tenth of a second to read.
constexpr std::string_view kAllBuiltins = "#include \"opencl-c.h\"\n";

/// Whether the unit may have a name with this part. Reading declarations would add a third to a short program's build.
bool mayName(const SourceUnit& unit, llvm::StringRef part) {
  const auto mayHave = [&](llvm::StringRef text) {
    return text.contains(part) || text.contains("include") || text.contains("##");
  };
  return mayHave(unit.source) || std::ranges::any_of(unit.options, mayHave);
}

/// Clang warns of a pragma that enables an extension which it has not been told of in this way.
std::string introduceExtensions() {
  std::string text;
  for (const std::string& name : implementedExtensions())
    text += clarify::format(
        "#ifdef {0}\n#pragma OPENCL EXTENSION {0} : begin\n#pragma OPENCL EXTENSION {0} : end\n#endif\n", name);
  return text;
}

}  // namespace

std::string preludeFor(const SourceUnit& unit) {
  const bool isCxx = languageOf(unit.options).isCxx;
  std::string text = std::string(isCxx ? kAllBuiltins : "").append(kStart);
  if (!isCxx && mayName(unit, "intel_sub_group")) text += kIntelSubGroups;
  text.append(introduceExtensions()).append(kEnd);
  // An option such as -Doffset=4 must not change the declarations, but one that names an extension may.
  std::string hide;
  for (llvm::StringRef option : unit.options) {
    if (!option.consume_front("-D") || option.starts_with("_") || option.starts_with("cl_")) continue;
    const std::string name = option.substr(0, option.find_first_of("=( ")).str();
    hide += clarify::format("#pragma push_macro(\"{0}\")\n#undef {0}\n", name);
    text += clarify::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return "#pragma clang system_header\n" + hide + text;
}

}  // namespace clarify::compiler
