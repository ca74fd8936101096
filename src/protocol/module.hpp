#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace clarify {

// Program binaries store these enumerators by value: add new ones at the end.
enum class ParameterKind : uint8_t {
  Value,
  GlobalPointer,
  ConstantPointer,
  LocalPointer,
  Image,
  Sampler,
  Unknown,  ///< Another driver does not tell.
};
enum class ImageAccess : uint8_t { None, ReadOnly, WriteOnly, ReadWrite };
enum class ModuleKind : uint8_t { Object, Library, Executable };

/// A member of a struct that a kernel takes by value.
struct Field {
  std::string name;
  std::string type;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Parameter {
  std::string name;
  std::string type;      ///< As the source spells it.
  std::string baseType;  ///< With typedefs resolved.
  ParameterKind kind = ParameterKind::Value;
  ImageAccess access = ImageAccess::None;
  bool isConst = false;
  bool isRestrict = false;
  bool isVolatile = false;
  bool mayBeWritten = true;  ///< False if the kernel surely changes no memory through it.
  uint64_t size = 0;         ///< Bytes that it takes in the argument block. Zero if another driver does not tell.
  uint64_t offset = 0;       ///< Its place in the argument block.
  std::vector<Field> fields;
};

struct LocalVariable {
  std::string name;
  uint64_t size = 0;
};

struct KernelInfo {
  std::string name;
  std::string attributes;
  std::vector<Parameter> parameters;
  std::vector<LocalVariable> localVariables;
  std::array<uint64_t, 3> requiredGroupSize{};  ///< Zeros without reqd_work_group_size.
  uint64_t argumentBytes = 0;
  uint64_t privateBytes = 0;
  bool needsUniformGroups = true;
  /// False if the kernel cannot tell how its work-items are grouped, so that the driver may group them as it likes.
  bool observesGroups = true;
  /// False if its work-items share no local memory and never wait for each other.
  bool cooperates = true;
};

/// The build option that asks how kernels are vectorised.
inline constexpr std::string_view kRemarksOption = "-cl-clarify-remarks";

using FileContents = std::map<std::string, std::string>;

/// Everything that one compilation reads.
struct SourceUnit {
  std::string source;
  std::vector<std::string> options;
  FileContents embeddedHeaders;            ///< Given to clCompileProgram.
  FileContents includedFiles;              ///< Read from disk, by the path that the preprocessor used.
  std::vector<std::string> vendorOptions;  ///< Only for that vendor's compiler.
  /// Preprocessor directives that define kProbeMismatchMacro in a compiler that would see other code in this unit than
  /// Clarify's did. Empty if every compiler sees the same code.
  std::string conditionProbe;
};

inline constexpr std::string_view kProbeMismatchMacro = "CLARIFY_SEES_OTHER_CODE";

/// The result of compiling or linking. It does not depend on the CPU.
struct Module {
  ModuleKind kind = ModuleKind::Object;
  std::string bitcode;            ///< Empty if Clarify's compiler rejects or misreads another driver's program.
  std::vector<SourceUnit> units;  ///< Enough to make the module again.
  // The rest describes executables only.
  std::vector<KernelInfo> kernels;
  uint64_t variableBytes = 0;           ///< Size of the block that holds the program-scope variables.
  uint64_t globalVariableBytes = 0;     ///< Sum of the sizes of the variables in the global address space.
  std::shared_ptr<void> vendorProgram;  ///< What another driver made of the units. It is never stored.

  bool isCompiledWith(std::string_view option) const {
    return std::ranges::all_of(units, [&](const SourceUnit& unit) { return std::ranges::count(unit.options, option); });
  }
};

}  // namespace clarify
