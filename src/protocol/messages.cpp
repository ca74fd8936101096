#include "protocol/messages.hpp"

#include <nlohmann/json.hpp>
#include <stdexcept>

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
CLARIFY_RECORD(Parameter, name, type, baseType, kind, access, isConst, isRestrict, isVolatile, mayBeWritten, size,
               offset, fields)
CLARIFY_RECORD(LocalVariable, name, size)
CLARIFY_RECORD(KernelInfo, name, attributes, parameters, localVariables, requiredGroupSize, argumentBytes, privateBytes,
               needsUniformGroups, observesGroups, cooperates)
CLARIFY_RECORD(SourceUnit, source, options, embeddedHeaders, includedFiles, vendorOptions)
CLARIFY_RECORD(Module, kind, bitcode, units, kernels, variableBytes, globalVariableBytes)
CLARIFY_RECORD(Dialect, extensions, features, deviceVersion, describesVariables)
CLARIFY_RECORD(BuildRequest, output, units, inputs, dialect, workingDirectory)
CLARIFY_RECORD(BuildReply, module, log, missingFiles, dependsOnTime)
CLARIFY_RECORD(Variant, groupSize, largeRange, opaqueValues, kind, joinedWidth, hasShortGroups, isRowOrColumn,
               streamsOutput)
CLARIFY_RECORD(CheckSite, kind, file, line, column, bytes, elements, alignment, variable)
CLARIFY_RECORD(CheckedVariable, name, space, size)
CLARIFY_RECORD(CheckTables, sites, variables, isRead, isWritten, followsUnknownPointers, usesSubGroups,
               synchronizesWithAtomics)
CLARIFY_RECORD(CodeRequest, bitcode, kernel, variant, cpu, lanes, packsVectors, onlyEstimates, onlyRemarks)
CLARIFY_RECORD(CodeReply, sharedObject, error, lanes, laneDimension, localBytes, frameBytes, framesPersist, workBound,
               gpuRegisters, remarks, checks)

/// The library recurses for each level, so damaged input could overflow the application's stack.
class ShallowParser : public nlohmann::detail::json_sax_dom_parser<nlohmann::json> {
 public:
  using json_sax_dom_parser::json_sax_dom_parser;

  bool start_object(size_t size) { return descend() && json_sax_dom_parser::start_object(size); }
  bool start_array(size_t size) { return descend() && json_sax_dom_parser::start_array(size); }
  bool end_object() { return --depth_, json_sax_dom_parser::end_object(); }
  bool end_array() { return --depth_, json_sax_dom_parser::end_array(); }

 private:
  static constexpr int kDeepest = 32;

  bool descend() {
    if (++depth_ > kDeepest) throw std::runtime_error("it is nested too deeply");
    return true;
  }

  int depth_ = 0;
};

template <class Message>
std::string encode(const Message& message) {
  std::string bytes;
  nlohmann::json::to_msgpack(message, bytes);
  return bytes;
}

template <class Message>
Message decode(std::string_view bytes) {
  try {
    nlohmann::json record;
    ShallowParser parser(record);
    nlohmann::json::sax_parse(bytes, &parser, nlohmann::json::input_format_t::msgpack);
    return record.get<Message>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(error.what());
  }
}

template std::string encode(const Request&);
template std::string encode(const BuildReply&);
template std::string encode(const CodeReply&);
template std::string encode(const Module&);
template Request decode(std::string_view);
template BuildReply decode(std::string_view);
template CodeReply decode(std::string_view);
template Module decode(std::string_view);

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
