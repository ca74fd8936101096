#include "compiler/snapshot.hpp"

#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLTraits.h>

#include "compiler/stages.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

constexpr llvm::StringLiteral kHeaderMark = ";|";

enum class Axis : uint8_t { X, Y, Z };

}  // namespace
}  // namespace clarify::compiler

LLVM_YAML_IS_SEQUENCE_VECTOR(clarify::Parameter)
LLVM_YAML_IS_SEQUENCE_VECTOR(clarify::compiler::AccessPlan)

namespace llvm::yaml {

using namespace clarify;
using namespace clarify::compiler;

template <>
struct ScalarEnumerationTraits<Axis> {
  static void enumeration(IO& io, Axis& value) {
    io.enumCase(value, "x", Axis::X);
    io.enumCase(value, "y", Axis::Y);
    io.enumCase(value, "z", Axis::Z);
  }
};

template <>
struct ScalarEnumerationTraits<ScalarReason> {
  static void enumeration(IO& io, ScalarReason& value) {
    io.enumCase(value, "none", ScalarReason::None);
    io.enumCase(value, "one-lane-allowed", ScalarReason::OneLaneAllowed);
    io.enumCase(value, "spin-loop", ScalarReason::SpinLoop);
    io.enumCase(value, "too-costly", ScalarReason::TooCostly);
    io.enumCase(value, "along-rows", ScalarReason::AlongRows);
    io.enumCase(value, "measured", ScalarReason::Measured);
  }
};

template <>
struct ScalarEnumerationTraits<AccessKind> {
  static void enumeration(IO& io, AccessKind& value) {
    io.enumCase(value, "load", AccessKind::Load);
    io.enumCase(value, "store", AccessKind::Store);
    io.enumCase(value, "atomic", AccessKind::Atomic);
  }
};

template <>
struct ScalarEnumerationTraits<AccessStrategy> {
  static void enumeration(IO& io, AccessStrategy& value) {
    io.enumCase(value, "uniform", AccessStrategy::Uniform);
    io.enumCase(value, "broadcast", AccessStrategy::Broadcast);
    io.enumCase(value, "dense", AccessStrategy::Dense);
    io.enumCase(value, "permute", AccessStrategy::Permute);
    io.enumCase(value, "gather", AccessStrategy::Gather);
    io.enumCase(value, "scatter", AccessStrategy::Scatter);
    io.enumCase(value, "reduction", AccessStrategy::Reduction);
    io.enumCase(value, "unrolled", AccessStrategy::Unrolled);
    io.enumCase(value, "lane-loop", AccessStrategy::LaneLoop);
  }
};

template <>
struct ScalarEnumerationTraits<CodeKind> {
  static void enumeration(IO& io, CodeKind& value) {
    io.enumCase(value, "fast", CodeKind::Fast);
    io.enumCase(value, "screening", CodeKind::Screening);
    io.enumCase(value, "exact", CodeKind::Exact);
    io.enumCase(value, "debuggable", CodeKind::Debuggable);
  }
};

template <>
struct ScalarEnumerationTraits<ParameterKind> {
  static void enumeration(IO& io, ParameterKind& value) {
    io.enumCase(value, "value", ParameterKind::Value);
    io.enumCase(value, "global", ParameterKind::GlobalPointer);
    io.enumCase(value, "constant", ParameterKind::ConstantPointer);
    io.enumCase(value, "local", ParameterKind::LocalPointer);
    io.enumCase(value, "image", ParameterKind::Image);
    io.enumCase(value, "sampler", ParameterKind::Sampler);
  }
};

template <>
struct ScalarEnumerationTraits<ImageAccess> {
  static void enumeration(IO& io, ImageAccess& value) {
    io.enumCase(value, "none", ImageAccess::None);
    io.enumCase(value, "read-only", ImageAccess::ReadOnly);
    io.enumCase(value, "write-only", ImageAccess::WriteOnly);
    io.enumCase(value, "read-write", ImageAccess::ReadWrite);
  }
};

template <>
struct MappingTraits<LaneChoice> {
  static constexpr bool flow = true;

  static void mapping(IO& io, LaneChoice& choice) {
    auto axis = static_cast<Axis>(choice.dimension);
    io.mapRequired("lanes", choice.lanes);
    io.mapRequired("axis", axis);
    io.mapOptional("packs-vectors", choice.packsVectors, false);
    choice.dimension = static_cast<unsigned>(axis);
  }

  static std::string validate(IO& /*io*/, LaneChoice& choice) {
    if (isPowerOf2_32(choice.lanes) && choice.lanes <= kMaxLanes) return "";
    return clarify::format("the number of lanes must be a power of two up to {}", kMaxLanes);
  }
};

template <>
struct MappingTraits<AccessPlan> {
  static constexpr bool flow = true;

  static void mapping(IO& io, AccessPlan& access) {
    io.mapRequired("kind", access.kind);
    io.mapOptional("stride", access.stride);
    io.mapRequired("strategy", access.strategy);
    io.mapOptional("fallback", access.fallback);
  }
};

template <>
struct MappingTraits<Plan> {
  static void mapping(IO& io, Plan& plan) {
    io.mapRequired("choice", plan.choice);
    io.mapOptional("joins-elements", plan.joinsElements, false);
    io.mapOptional("scalar-because", plan.scalarReason, ScalarReason::None);
    io.mapOptional("rejected", plan.rejected);
    io.mapOptional("accesses", plan.accesses);
  }
};

template <>
struct MappingTraits<Parameter> {
  static constexpr bool flow = true;

  static void mapping(IO& io, Parameter& parameter) {
    io.mapOptional("name", parameter.name, "");
    io.mapRequired("kind", parameter.kind);
    io.mapOptional("access", parameter.access, ImageAccess::None);
    io.mapOptional("divisor", parameter.isDivisor, false);
    io.mapRequired("offset", parameter.offset);
    io.mapRequired("size", parameter.size);
  }
};

template <>
struct MappingTraits<KernelInfo> {
  static void mapping(IO& io, KernelInfo& kernel) {
    io.mapRequired("name", kernel.name);
    io.mapOptional("private-bytes", kernel.privateBytes, 0);
    io.mapOptional("uses-sub-groups", kernel.usesSubGroups, false);
    io.mapOptional("parameters", kernel.parameters);
  }
};

template <>
struct MappingTraits<Variant> {
  static constexpr bool flow = true;

  static void mapping(IO& io, Variant& variant) {
    std::vector<uint32_t> groupSize(variant.groupSize.begin(), variant.groupSize.end());
    io.mapRequired("kind", variant.kind);
    io.mapOptional("checks", variant.checks.bits, 0U);
    io.mapRequired("group-size", groupSize);
    io.mapOptional("large-range", variant.largeRange, false);
    io.mapOptional("opaque-values", variant.opaqueValues);
    io.mapOptional("joined-width", variant.joinedWidth, 0);
    io.mapOptional("short-groups", variant.hasShortGroups, false);
    io.mapOptional("row-or-column", variant.isRowOrColumn, false);
    io.mapOptional("streams-output", variant.streamsOutput, false);
    io.mapOptional("aligned-ids", variant.hasAlignedIds, false);
    io.mapOptional("separate-buffers", variant.hasSeparateBuffers, false);
    io.mapOptional("divisors", variant.divisors);
    io.mapOptional("lone-items", variant.hasLoneItems, false);
    io.mapOptional("local-argument-bytes", variant.localArgumentBytes);
    io.mapOptional("sub-group-size", variant.subGroupSize, 0);
    io.mapOptional("flat", variant.isFlat, false);
    io.mapOptional("lockstep", variant.isInLockstep, false);
    if (variant.subGroupSize > kMaxLanes) io.setError("a sub-group is too large");
    if (groupSize.size() == variant.groupSize.size()) {
      llvm::copy(groupSize, variant.groupSize.begin());
    } else {
      io.setError("the group size must have three numbers");
    }
  }
};

template <>
struct MappingTraits<SnapshotHeader> {
  static void mapping(IO& io, SnapshotHeader& header) {
    io.mapRequired("after", header.after);
    io.mapRequired("function", header.function);
    io.mapRequired("target", header.target);
    io.mapRequired("kernel", header.kernel);
    io.mapRequired("variant", header.variant);
    io.mapOptional("plan", header.plan, Plan());
    io.mapOptional("local-bytes", header.localBytes, 0);
    io.mapOptional("frame-bytes", header.frame.usedBytes, 0);
    io.mapOptional("frame-alignment", header.frame.alignment, 1);
  }

  static std::string validate(IO& /*io*/, SnapshotHeader& header) {
    return isPowerOf2_64(header.frame.alignment) ? "" : "the frame's alignment must be a power of two";
  }
};

}  // namespace llvm::yaml

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Starts each line with `prefix`, and leaves out the lines that mark the start and the end of a YAML document.
template <class Record>
std::string printYaml(Record record, StringRef prefix) {
  std::string document;
  raw_string_ostream stream(document);
  yaml::Output output(stream, nullptr, /*WrapColumn=*/0);
  output << record;
  std::string text;
  for (const StringRef line : llvm::split(StringRef(document).rtrim(), '\n')) {
    if (line != "---" && line != "...") text += (prefix + line + "\n").str();
  }
  return text;
}

template <class Record>
Record parseYaml(MemoryBufferRef file) {
  std::string problem;
  const auto keepFirst = [](const SMDiagnostic& diagnostic, void* context) {
    auto& first = *static_cast<std::string*>(context);
    if (!first.empty()) return;
    first = clarify::format("{}:{}: {}", diagnostic.getFilename().str(), diagnostic.getLineNo(),
                            diagnostic.getMessage().str());
  };
  yaml::Input input(file, nullptr, keepFirst, &problem);
  Record record;
  yaml::EmptyContext context;
  const bool hasDocument = input.setCurrentDocument();
  if (hasDocument) yaml::yamlize(input, record, true, context);
  if (!hasDocument && problem.empty()) problem = file.getBufferIdentifier().str() + ": there is no YAML";
  if (!problem.empty()) throw std::runtime_error(problem);
  return record;
}

}  // namespace

std::string printSnapshot(const Compilation& compilation) {
  std::string text = printYaml(SnapshotHeader{.after = std::string(stages()[compilation.nextStage - 1].name),
                                              .function = compilation.function->getName().str(),
                                              .target = compilation.target.processor,
                                              .kernel = compilation.kernel,
                                              .variant = compilation.variant,
                                              .plan = compilation.plan,
                                              .localBytes = compilation.reply.localBytes,
                                              .frame = compilation.frame},
                               (kHeaderMark + " ").str());
  raw_string_ostream(text) << '\n' << compilation.module;
  return text;
}

std::string printPlan(const Plan& plan) { return printYaml(plan, ""); }

std::optional<SnapshotHeader> parseSnapshotHeader(MemoryBufferRef file) {
  // Other lines become empty, so that an error has the line number that it has in the file.
  std::string header;
  for (StringRef line : llvm::split(file.getBuffer(), '\n')) {
    if (line.consume_front(kHeaderMark)) header += line;
    header += '\n';
  }
  if (StringRef(header).trim().empty()) return std::nullopt;
  return parseYaml<SnapshotHeader>({header, file.getBufferIdentifier()});
}

Plan parsePlan(MemoryBufferRef file) { return parseYaml<Plan>(file); }

}  // namespace clarify::compiler
