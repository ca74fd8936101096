#include "protocol/messages.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "support/message_pack.hpp"

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(json& out, const std::optional<Value>& value) { out = value ? json(*value) : json(); }
  static void from_json(const json& in, std::optional<Value>& value) {
    if (!in.is_null()) value = in.get<Value>();
  }
};

template <>
struct nlohmann::adl_serializer<clarify::Request> {
  static void to_json(json& out, const clarify::Request& request);
  static void from_json(const json& in, clarify::Request& request);
};

namespace clarify {

// Fields go by name and default when absent, so a record stored before a field was added still decodes.
#define CLARIFY_RECORD NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
CLARIFY_RECORD(Field, name, type, offset, size)
CLARIFY_RECORD(Member, field, kind, scalarBytes, lanes)
CLARIFY_RECORD(Pointee, type, size, members, isRead, isComputedWith, isReinterpreted, isStrided)
CLARIFY_RECORD(Parameter, name, type, baseType, kind, access, isConst, isRestrict, isVolatile, mayBeWritten, isDivisor,
               size, offset, fields, pointee)
CLARIFY_RECORD(LocalVariable, name, size)
CLARIFY_RECORD(KernelInfo, name, attributes, parameters, localVariables, requiredGroupSize, requiredSubGroupSize,
               requiredSubGroups, fixedSubGroupSize, usesSubGroups, movesInLockstep, argumentBytes, privateBytes,
               needsUniformGroups, observesGroups, cooperates, needsRealGroups, hasLoops, isAnalysed, observesOnlyWarps)
CLARIFY_RECORD(SourceUnit, source, options, embeddedHeaders, includedFiles, vendorOptions, conditionProbe, spirv,
               specialisations)
CLARIFY_RECORD(SourceWarning, kind, message, label, help, note, kernel, file, line, column, text)
CLARIFY_RECORD(Module, kind, bitcode, units, warnings, kernels, variableBytes, globalVariableBytes, hasConstructors)
CLARIFY_RECORD(Dialect, extensions, features, deviceVersion, describesVariables, subGroupSizes, fixedSubGroupSize,
               isInLockstep)
CLARIFY_RECORD(BuildRequest, output, units, inputs, dialect, workingDirectory)
CLARIFY_RECORD(BuildReply, module, log, missingFiles, dependsOnTime)
CLARIFY_RECORD(CheckSet, bits)
CLARIFY_RECORD(Variant, groupSize, largeRange, opaqueValues, kind, joinedWidth, hasShortGroups, isRowOrColumn,
               streamsOutput, checks, hasAlignedIds, hasSeparateBuffers, divisors, hasLoneItems, localArgumentBytes,
               subGroupSize, isFlat, isInLockstep, computeCapability)
CLARIFY_RECORD(LaneChoice, lanes, dimension, packsVectors)
CLARIFY_RECORD(Trials, winner, untried)
CLARIFY_RECORD(CheckSite, kind, unit, function, file, line, column, bytes, elements, alignment, vectorBytes, name,
               isVolatile, hasValue, isGroupCopy, limit)
CLARIFY_RECORD(CheckedVariable, name, space, size, offset, members, structBytes)
CLARIFY_RECORD(ObjectUse, isRead, isWritten, granule, storedKinds, storedIntegerBytes, dependsOnOrder)
CLARIFY_RECORD(Arithmetic, roundedKinds, isRelaxed, hasSteps, seesAddresses)
CLARIFY_RECORD(Counter, object, offset, bytes)
CLARIFY_RECORD(PossibleFault, site, object, isMisalignment)
CLARIFY_RECORD(CheckTables, sites, variables, uses, followsUnknownPointers, usesSubGroups, isInLockstep, avoidsLockstep,
               hasGlobalBarriers, hasNarrowAtomics, communicates, tracksPixels, arithmetic, counters, faults)
CLARIFY_RECORD(OwnLine, line, file, fileLine, columnShift)
CLARIFY_RECORD(CodeRequest, bitcode, kernel, variant, cpu, lanes, packsVectors, onlyEstimates, onlyRemarks,
               keepsSourceLines, ownLines, mayHurry, rival)
CLARIFY_RECORD(CodeReply, sharedObject, ptx, error, lanes, laneDimension, groupSize, localBytes, frameBytes,
               framesPersist, workBound, mayAwaitGroups, rivals, gpuRegisters, remarks, checks)

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(message, bytes);
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  try {
    return parseMessagePack(bytes).get<Message>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(error.what());
  }
}

template std::string encode(const Request&);
template std::string encode(const BuildReply&);
template std::string encode(const CodeReply&);
template std::string encode(const Trials&);
template std::string encode(const Module&);
template std::string encode(const Pointee&);
template Request decode(std::string_view);
template BuildReply decode(std::string_view);
template CodeReply decode(std::string_view);
template Trials decode(std::string_view);
template Module decode(std::string_view);
template Pointee decode(std::string_view);

}  // namespace clarify

void nlohmann::adl_serializer<clarify::Request>::to_json(json& out, const clarify::Request& request) {
  const char* kind = std::holds_alternative<clarify::BuildRequest>(request) ? "build" : "code";
  std::visit([&](const auto& body) { out[kind] = body; }, request);
}

void nlohmann::adl_serializer<clarify::Request>::from_json(const json& in, clarify::Request& request) {
  if (in.contains("build")) {
    request = in.at("build").get<clarify::BuildRequest>();
  } else {
    request = in.at("code").get<clarify::CodeRequest>();
  }
}
