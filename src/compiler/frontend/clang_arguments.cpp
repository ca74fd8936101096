#include "compiler/frontend/clang_arguments.hpp"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/prelude.hpp"
#include "protocol/language.hpp"

namespace clarify::compiler {
namespace {

const std::vector<std::string> kFixedArguments = {
    "-triple", "spir64-unknown-unknown", "-x", "cl", "-cl-kernel-arg-info", "-nostdsysteminc", "-nobuiltininc",
    "-fno-builtin", "-ferror-limit", "30", "-fbracket-depth", "2048", "-ffp-contract=on", "-discard-value-names",
    // Optimisation comes later, a kernel at a time. Level 0 would mark every function as not to be touched.
    // Without -funroll-loops, every loop is marked as not to be unrolled.
    "-O1", "-funroll-loops", "-disable-llvm-passes", "-disable-lifetime-markers",
    // Kernels often access memory through a pointer of another type, and other drivers allow it.
    "-relaxed-aliasing", "-no-enable-noundef-analysis", "-fno-finite-loops", "-debug-info-kind=line-tables-only",
    "-fdebug-compilation-dir=.",
    // With these macros, Clang's OpenCL header would define every feature macro, whatever the device supports.
    "-U__SPIR__", "-U__SPIR64__", "-U__SPIR", "-U__SPIR64",
    // Older compilers only warned of these, and released programs rely on that.
    "-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion", "-Wno-error=implicit-int",
    "-Wno-unsafe-buffer-usage"};

const std::vector<std::string> kArgumentsForC = {
    "-finclude-default-header", "-fdeclare-opencl-builtins",
    // Kernels use `inline` without an external definition, which in C99 leaves the function undefined.
    "-fgnu89-inline"};

/// As in C, a function that ends without a `return` gives some value.
const std::vector<std::string> kArgumentsForCxx = {"-fno-strict-return"};

/// Options that Clang does not get. The driver acts on some, and the others would not change Clarify's code.
const std::set<std::string, std::less<>> kIgnoredOptions = {"-cl-denorms-are-zero",
                                                            "-cl-strict-aliasing",
                                                            "-cl-no-subgroup-ifp",
                                                            "-cl-opt-disable",
                                                            std::string(kRemarksOption),
                                                            "-g",
                                                            "-O0",
                                                            "-O1",
                                                            "-O2",
                                                            "-O3"};

void addLanguage(const Language& language, std::vector<std::string>& arguments) {
  llvm::append_range(arguments, language.isCxx ? kArgumentsForCxx : kArgumentsForC);
  if (language.version <= 300) {
    arguments.emplace_back(language.option);
    return;
  }
  // Clang does not know OpenCL C 3.1, which adds to 3.0 only functions that the device also has as extensions.
  arguments.insert(arguments.end(), {"-cl-std=CL3.0", "-U__OPENCL_C_VERSION__",
                                     "-D__OPENCL_C_VERSION__=" + std::to_string(language.version)});
}

/// Whether the language has the macro of an extension or a feature. Programs take it as a promise of the functions.
bool hasMacro(const Language& language, llvm::StringRef name) {
  if (name == "cl_ext_cxx_for_opencl") return false;
  if (name == "cl_ext_float_atomics" || name.starts_with("__opencl_c_ext_fp")) return language.version >= 200;
  return language.version >= 300 || name.starts_with("cl_") || name.starts_with("__opencl_c_integer_dot_product");
}

void addDialect(const Dialect& dialect, const Language& language, std::vector<std::string>& arguments) {
  std::string switches = "-cl-ext=-all";
  for (const std::string& name : dialect.features) switches += ",+" + name;
  for (const std::string& name : dialect.extensions) switches += ",+" + name;
  arguments.push_back(switches);
  // Clang defines a macro only for the names that change its own behaviour.
  for (const std::string& name : llvm::concat<const std::string>(dialect.extensions, dialect.features)) {
    if (hasMacro(language, name)) arguments.push_back("-D" + name + "=1");
  }
  // The extension requires this feature, though a device older than OpenCL 3.0 has no list of features.
  if (std::ranges::count(dialect.extensions, "cl_khr_integer_dot_product"))
    arguments.emplace_back("-D__opencl_c_integer_dot_product_input_4x8bit_packed=1");
  if (dialect.deviceVersion >= 310) arguments.emplace_back("-DCL_VERSION_3_1=310");
  arguments.push_back("-D__OPENCL_VERSION__=" + std::to_string(dialect.deviceVersion));
  if (std::ranges::count(dialect.features, "__opencl_c_images")) arguments.emplace_back("-D__IMAGE_SUPPORT__=1");
}

}  // namespace

std::vector<std::string> clangArguments(const SourceUnit& unit, const Dialect& dialect) {
  const std::vector<std::string>& options = unit.options;
  std::vector<std::string> arguments = kFixedArguments;
  arguments.insert(arguments.end(), {"-internal-isystem", std::string(kSystemFolder), "-I" + kEmbeddedFolder.str(),
                                     "-include", std::string(kSystemFolder).append(kPreludeName)});
  if (dialect.describesVariables) {
    const std::string fileName = sourceFileName(unit.source);
    // At level 0, Clang does not mark the debug information as that of optimised code.
    arguments.insert(arguments.end(), {"-O0", "-disable-O0-optnone", "-debug-info-kind=limited", "-dwarf-version=5",
                                       "-main-file-name", fileName, "-fdebug-prefix-map=" + kEmbeddedFolder.str() + '=',
                                       "-fdebug-prefix-map=" + kSourceName.str() + '=' + fileName});
  }
  const Language language = languageOf(options);
  addLanguage(language, arguments);
  addDialect(dialect, language, arguments);
  for (const std::string& option : options) {
    if (!kIgnoredOptions.contains(option) && !languageNamedBy(option)) arguments.push_back(option);
  }
  arguments.insert(arguments.end(), {"-I.", kSourceName.str()});
  return arguments;
}

}  // namespace clarify::compiler
