#include "observers/timeline/build_identity.hpp"

#include "rewrite/headers.hpp"
#include "rules/build_options.hpp"
#include "runtime/program.hpp"
#include "support/digest.hpp"

namespace clarify::timeline {
namespace {

std::string digestOfUnit(const SourceUnit& unit) {
  std::string text = digest({unit.source, unit.spirv, join(unit.options, " "), join(unit.vendorOptions, " ")});
  for (const FileContents* files : {&unit.embeddedHeaders, &unit.includedFiles}) {
    for (const auto& [name, contents] : *files) text += digest({name, contents});
  }
  for (const auto& [id, value] : unit.specialisations) text += digest({format("{}", id), value});
  return text;
}

/// Another driver's compiler may take other branches than Clarify's, so this reads the headers of all. Nothing if a
/// macro or a vendor's option may bring in further ones.
std::optional<std::string> digestForDriver(SourceUnit unit) {
  const auto mayInclude = [](const std::string& option) {
    return option.starts_with("-i") || option.starts_with("--i") || option.starts_with("--pre-include");
  };
  unit.includedFiles.clear();
  if (std::ranges::any_of(unit.vendorOptions, mayInclude) || !rewrite::readIncludedFiles(unit)) return std::nullopt;
  return digestOfUnit(unit);
}

/// `explain` keeps no units unless it repairs or captures.
std::optional<std::string> digestOfCall(const BuiltProgram& built) {
  const std::string source = built.program.source().value_or("");
  if (source.empty())
    return built.binaries.empty() ? std::nullopt : std::optional(digest({built.binaries, built.options}));
  // The call's embedded headers are not known here.
  if (std::string_view(built.call) == "clCompileProgram" && source.find("include") != std::string::npos)
    return std::nullopt;
  try {
    auto [standard, vendor] = rules::sortBuildOptions(built.options);
    return digestForDriver({.source = source, .options = std::move(standard), .vendorOptions = std::move(vendor)});
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

std::optional<std::string> digestOfInputs(const BuiltProgram& built, size_t device) {
  const std::shared_ptr<const Module> module = built.program.builds()[device].module;
  const auto isKnown = [](const SourceUnit& unit) { return !unit.source.empty() || !unit.spirv.empty(); };
  if (!module || module->units.empty() || !std::ranges::all_of(module->units, isKnown)) return digestOfCall(built);
  const bool isOwn = !module->bitcode.empty() && !built.program.devices()[device]->facts().isBridged;
  // Clarify's binaries hold their sources, so a build from one counts as that which made it.
  std::string text;
  for (const SourceUnit& unit : module->units) {
    const std::optional<std::string> forDriver = isOwn ? "" : digestForDriver(unit);
    if (!forDriver) return std::nullopt;
    text += digestOfUnit(unit) + *forDriver;
  }
  return text;
}

}  // namespace

uint64_t identityOf(const BuiltProgram& built) {
  std::string text = built.call;
  for (const size_t device : built.devices) {
    const std::optional<std::string> inputs = digestOfInputs(built, device);
    if (!inputs) return 0;
    text += format(" {} {}", *inputs, static_cast<const void*>(built.program.devices()[device].get()));
  }
  return std::hash<std::string>()(text);
}

}  // namespace clarify::timeline
