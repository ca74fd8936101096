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
enum class NumberKind : uint8_t { None, Integer, Floating };
enum class SourceWarningKind : uint8_t {
  DecimalComma,
  ConstantOutOfRange,
  PrintfFormat,
  MissingReturn,
  SuspiciousCode
};

/// A member of a struct that a kernel takes by value.
struct Field {
  std::string name;
  std::string type;
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// A scalar, a vector or an array of them, in what a pointer points to.
struct Member {
  Field field;                         ///< Its name is a path such as `box.low`, and is empty outside a struct.
  NumberKind kind = NumberKind::None;  ///< None for anything else, such as a union.
  uint32_t scalarBytes = 1;
  uint32_t lanes = 1;
};

/// What a global or constant pointer points to, and what the kernel does with it. A plain build may not tell.
struct Pointee {
  std::string type;
  uint64_t size = 0;
  std::vector<Member> members;
  bool isRead = false;
  bool isComputedWith = false;   ///< Values from it take part in arithmetic, and are not only moved or masked.
  bool isReinterpreted = false;  ///< The pointer or its values are also used as another type.
  bool isStrided = false;        ///< It is read several elements at a time, or at multiples of an index.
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
  bool isDivisor = false;    ///< It is an integer by which the kernel divides.
  uint64_t size = 0;         ///< Bytes that it takes in the argument block. Zero if another driver does not tell.
  uint64_t offset = 0;       ///< Its place in the argument block.
  std::vector<Field> fields;
  Pointee pointee;
};

struct LocalVariable {
  std::string name;
  uint64_t size = 0;
};

struct KernelInfo {
  bool hasLocalMemory() const {
    return !localVariables.empty() ||
           std::ranges::count(parameters, ParameterKind::LocalPointer, &Parameter::kind) != 0;
  }

  std::string name;
  std::string attributes;
  std::vector<Parameter> parameters;
  std::vector<LocalVariable> localVariables;
  std::array<uint64_t, 3> requiredGroupSize{};  ///< Zeros without reqd_work_group_size.
  uint32_t requiredSubGroupSize = 0;            ///< Zero without intel_reqd_sub_group_size.
  uint32_t requiredSubGroups = 0;               ///< How many a group must have, if SPIR-V says so.
  uint32_t fixedSubGroupSize = 0;               ///< Zero if it follows from the size of the group.
  uint64_t argumentBytes = 0;
  uint64_t privateBytes = 0;
  bool needsUniformGroups = true;
  /// False if the kernel cannot tell how its work-items are grouped, so that the driver may group them as it likes.
  bool observesGroups = true;
  /// False if its work-items share no local memory and never wait for each other.
  bool cooperates = true;
  /// False if a work-item that is alone in its group could have its local memory in private memory, and not notice.
  bool needsRealGroups = true;
  bool hasLoops = false;
  bool usesSubGroups = false;
  bool movesInLockstep = false;    ///< Its device has warps, and it has memory through which it could rely on that.
  bool observesOnlyWarps = false;  ///< That is the one way in which it can tell how its work-items are grouped.
  /// False for a kernel of which only another driver's answers are known. The flags then assume the worst.
  bool isAnalysed = true;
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
  std::string spirv;                                ///< A SPIR-V module, which takes the place of `source`.
  std::map<uint32_t, std::string> specialisations;  ///< The bytes of each specialisation constant that was set, by id.
};

inline constexpr std::string_view kProbeMismatchMacro = "CLARIFY_SEES_OTHER_CODE";

/// Code that compiles, but is probably a mistake.
struct SourceWarning {
  SourceWarningKind kind = SourceWarningKind::SuspiciousCode;
  std::string message;
  std::string label;
  std::string help;
  std::string note;    ///< May be empty.
  std::string kernel;  ///< Empty outside a kernel's own body.
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string text;  ///< The whole line.
};

/// The result of compiling or linking. It does not depend on the CPU.
struct Module {
  ModuleKind kind = ModuleKind::Object;
  std::string bitcode;                  ///< Empty if Clarify's compiler rejects or misreads another driver's program.
  std::vector<SourceUnit> units;        ///< Enough to make the module again.
  std::vector<SourceWarning> warnings;  ///< Only a checked build looks for them.
  // The rest describes executables only.
  std::vector<KernelInfo> kernels;
  uint64_t variableBytes = 0;           ///< Size of the block that holds the program-scope variables.
  uint64_t globalVariableBytes = 0;     ///< Sum of the sizes of the variables in the global address space.
  bool hasConstructors = false;         ///< Giving those variables their first values runs code of the program.
  std::shared_ptr<void> vendorProgram;  ///< What another driver made of the units. It is never stored.

  bool isCompiledWith(std::string_view option) const {
    return std::ranges::all_of(units, [&](const SourceUnit& unit) { return std::ranges::count(unit.options, option); });
  }
};

}  // namespace clarify
