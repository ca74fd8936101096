#pragma once

#include <optional>
#include <variant>

#include "protocol/check_abi.hpp"
#include "protocol/module.hpp"
#include "support/check_set.hpp"

namespace clarify {

/// The optional parts of OpenCL C that a device offers.
struct Dialect {
  std::vector<std::string> extensions;
  std::vector<std::string> features;
  uint32_t deviceVersion = 300;
  bool describesVariables = false;      ///< Full debug information, which checks and the debugger need.
  std::vector<uint32_t> subGroupSizes;  ///< Those that a kernel may require.
  uint32_t fixedSubGroupSize = 0;       ///< For the other kernels. If zero, it follows from the size of the group.
  bool isInLockstep = false;            ///< The work-items of a sub-group move together, as in a warp.
};

/// Compiles `units`, then links the results with `inputs` unless an object is asked for.
struct BuildRequest {
  ModuleKind output = ModuleKind::Executable;
  std::vector<SourceUnit> units;
  std::vector<Module> inputs;
  Dialect dialect;
  /// Where relative includes start. When empty, the disk is not read: each unit brings its included files.
  std::string workingDirectory;
};

struct BuildReply {
  std::optional<Module> module;  ///< Absent when the build failed.
  std::string log;
  /// Paths that the preprocessor tried in vain. If one appears, the build may come out differently.
  std::vector<std::string> missingFiles;
  bool dependsOnTime = false;
};

inline constexpr unsigned kMaxLanes = 64;

enum class CodeKind : uint8_t { Fast, Screening, Exact, Debuggable, Guarded };

/// What one piece of machine code may assume about its launches.
struct Variant {
  std::array<uint32_t, 3> groupSize{};  ///< Zeros stand for any size.
  bool largeRange = false;              ///< An id or a buffer may exceed kSmallRangeLimit.
  std::vector<uint32_t> opaqueValues;   ///< The format of each image argument and the bits of each sampler, in order.
  CodeKind kind = CodeKind::Fast;
  /// If not zero, each group stands for several of the application's, side by side, which have this size in x.
  uint32_t joinedWidth = 0;
  bool hasShortGroups = false;  ///< The last group of a dimension may be smaller. The kernel cannot observe its groups.
  bool isRowOrColumn = false;   ///< A group is either one row or one column of `groupSize`, as the compiler chooses.
  bool streamsOutput = false;   ///< What is written would not stay in the cache anyway.
  CheckSet checks;              ///< What screening code looks for.
  bool hasAlignedIds = false;   ///< The global offset in x is a multiple of kMaxLanes.
  bool hasSeparateBuffers = false;  ///< No pointer argument that may be written overlaps another.
  std::vector<uint64_t> divisors;   ///< The value of each argument that is a divisor. Empty if they may have any.
  /// Groups of one work-item are joined although they use local memory, which each then has to itself.
  bool hasLoneItems = false;
  std::vector<uint32_t> localArgumentBytes;  ///< With lone items, the most that each local argument needs.
  uint32_t subGroupSize = 0;                 ///< Zero if the code does not depend on it.
  bool isFlat = false;                       ///< Sub-groups span rows, so the code runs a group as one long row.
  bool isInLockstep = false;
  uint32_t computeCapability = 0;  ///< Of the GPU that guarded code is for, such as 90 for 9.0.

  auto operator<=>(const Variant&) const = default;
};

/// How work-items are put into vectors.
struct LaneChoice {
  unsigned lanes = 1;         ///< The width: the number of work-items in a vector.
  unsigned dimension = 0;     ///< The axis: neighbouring lanes are neighbouring work-items in this dimension.
  bool packsVectors = false;  ///< Values of types such as float4 stay whole, and are not split into their elements.

  bool operator==(const LaneChoice&) const = default;
};

/// What timing real launches has found out about one variant. The cache keeps it.
struct Trials {
  std::optional<LaneChoice> winner;  ///< Empty while the compiler's own choice is the fastest.
  std::vector<LaneChoice> untried;
};

/// Where a line of a program's text lies in the user's own file.
struct OwnLine {
  uint32_t line = 0;
  std::string file;
  uint32_t fileLine = 0;
  int32_t columnShift = 0;
};
/// By the name that the debug information gives to the text.
using OwnLines = std::map<std::string, std::vector<OwnLine>>;

struct CodeRequest {
  std::string bitcode;
  KernelInfo kernel;
  Variant variant;
  std::string cpu;                ///< An LLVM processor name; empty for the host.
  uint32_t lanes = 0;             ///< Work-items in a vector; 0 lets the compiler choose.
  bool packsVectors = false;      ///< Vector types stay whole. If false and `lanes` is 0, the compiler chooses.
  bool onlyEstimates = false;     ///< The reply gets `gpuRegisters`, and no code.
  bool onlyRemarks = false;       ///< The reply gets `remarks`, and no code.
  bool keepsSourceLines = false;  ///< For a debugger or a profiler.
  OwnLines ownLines;
  bool mayHurry = false;            ///< A huge kernel may get quickly made code, and its own plan as its first rival.
  std::optional<LaneChoice> rival;  ///< One of CodeReply::rivals, to be followed instead of the cost model.
};

/// A shared object with one KernelEntry, and the memory that it needs.
struct CodeReply {
  std::string sharedObject;
  std::string ptx;    ///< Guarded code. If it is empty, `remarks` says why the kernel cannot have any.
  std::string error;  ///< Empty on success.
  uint32_t lanes = 1;
  uint32_t laneDimension = 0;
  /// The only group size that the code can run, or zeros if it runs any.
  std::array<uint32_t, 3> groupSize{};
  uint64_t localBytes = 0;      ///< The kernel's own local memory. Local arguments lie after it.
  uint64_t frameBytes = 0;      ///< Private memory for one vector of work-items.
  bool framesPersist = false;   ///< Each vector of a group needs its own frame, because of barriers.
  uint64_t workBound = 0;       ///< The most instructions that one vector runs; 0 if loops or calls hide it.
  bool mayAwaitGroups = false;  ///< A loop may be waiting for what another group does.
  /// Other choices that give the same results and might be faster, the most promising first.
  std::vector<LaneChoice> rivals;
  uint64_t gpuRegisters = 0;
  std::string remarks;
  CheckTables checks;
};

using Request = std::variant<BuildRequest, CodeRequest>;

/// Defined for Request, BuildReply, CodeReply, Trials and Module. `decode` throws std::runtime_error on damaged input.
template <class Message>
std::string encode(const Message& message);
template <class Message>
Message decode(std::string_view bytes);

}  // namespace clarify
