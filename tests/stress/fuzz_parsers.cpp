// libFuzzer's entry for the parsers that read what applications and files give. FUZZED_PARSER chooses one.

#include <cstdlib>
#include <cstring>
#include <map>

#include "devices/cpu/printf_format.hpp"
#include "observers/capture/capture_file.hpp"
#include "protocol/messages.hpp"
#include "rewrite/folding.hpp"
#include "rules/build_options.hpp"
#include "rules/spirv.hpp"
#include "support/digest.hpp"
#include "toolchain/program_binary.hpp"

namespace clarify {
namespace {

template <class Error, class Parse>
void mayRefuseWith(Parse parse) {
  try {
    parse();
  } catch (const Error& error) {
    if (std::strlen(error.what()) == 0) std::abort();
  }
}

/// The input is also given a valid header, since no fuzzer guesses a checksum.
void parseBinary(std::string_view input) {
  mayRefuseWith<Refusal>([&] { toolchain::readStoredModule(input); });
  const std::array<uint64_t, 2> versionAndLength = {1, input.size()};
  std::string binary = std::string("CLARIFY") + '\0';
  binary.append(reinterpret_cast<const char*>(versionAndLength.data()), sizeof versionAndLength);
  binary.append(digest({input})).append(kDigestLength, '0').append(input);
  mayRefuseWith<Refusal>([&] { toolchain::readStoredModule(binary); });
}

/// The input is also taken as each kind of record, since no fuzzer guesses a checksum.
void parseCapture(std::string_view input) {
  mayRefuseWith<std::runtime_error>([&] { capture::CaptureReader(createMemoryFile("fuzzed", input), "the input"); });
  mayRefuseWith<std::runtime_error>([&] { capture::endingFrom(input); });
  mayRefuseWith<std::runtime_error>([&] {
    const std::string stored = capture::toRecord(capture::descriptionFrom(input));
    if (capture::toRecord(capture::descriptionFrom(stored)) != stored) std::abort();
  });
}

void parseOptions(std::string_view input) {
  const DeviceFacts device{.optionPrefixes = {"-cl-nv-"}};
  for (const BuildStep step : {BuildStep::Build, BuildStep::Link})
    mayRefuseWith<Refusal>([&] { rules::parseBuildOptions(input, step, std::array{&device}); });
}

/// The driver is taken to have no macros.
void foldSource(std::string_view input) {
  const SourceUnit unit{.source = std::string(input)};
  mayRefuseWith<rewrite::Declined>([&] {
    const rewrite::Outline outline(
        rewrite::preprocess(unit, [](auto&) { return std::vector<std::string>{"clarify_probe"}; }));
    for (const auto& [name, index] : outline.functions) {
      if (const rewrite::Definition* kernel = outline.findKernel(name))
        rewrite::foldKernel({outline, *kernel}, {8, 2, 1}, 4);
    }
  });
}

void parseSpirv(std::string_view input) {
  const DeviceFacts device{.spirvVersion = 140};
  mayRefuseWith<Refusal>([&] { rules::checkSpirv(input, std::array{&device}); });
}

void parseMessages(std::string_view input) {
  mayRefuseWith<std::runtime_error>([&] { decode<BuildReply>(input); });
  mayRefuseWith<std::runtime_error>([&] { decode<CodeReply>(input); });
  mayRefuseWith<std::runtime_error>([&] { decode<Request>(input); });
}

/// The first byte chooses where in a list of all kinds the arguments start.
void parsePrintf(std::string_view input) {
  using Kind = PrintArgument::Kind;
  static constexpr std::array<PrintArgument, 8> kArguments = {{{Kind::Integer, 4, 1, 8},
                                                               {Kind::Float, 8, 1, 8},
                                                               {Kind::Pointer, 8, 1, 0},
                                                               {Kind::Integer, 1, 3, 8},
                                                               {Kind::Float, 2, 4, 8},
                                                               {Kind::Integer, 8, 16, 8},
                                                               {Kind::Float, 4, 2, 8},
                                                               {Kind::Other, 12, 1, 8}}};
  struct {
    const char* text = "text";
    std::array<char, 128> numbers{};
  } values;
  input.copy(values.numbers.data(), values.numbers.size());
  if (input.empty()) return;
  cpu::formatPrintf(input.substr(1), std::span(kArguments).subspan(input.front() & 7),
                    reinterpret_cast<const std::byte*>(&values));
}

}  // namespace
}  // namespace clarify

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace clarify;
  static const auto kParse = [] {
    const std::map<std::string_view, void (*)(std::string_view)> parsers = {
        {"binaries", parseBinary}, {"captures", parseCapture}, {"options", parseOptions}, {"messages", parseMessages},
        {"printf", parsePrintf},   {"spirv", parseSpirv},      {"sources", foldSource}};
    const char* chosen = std::getenv("FUZZED_PARSER");
    return parsers.at(chosen ? chosen : "binaries");
  }();
  kParse({data, size});
  return 0;
}
