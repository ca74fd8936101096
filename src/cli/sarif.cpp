#include "cli/sarif.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "support/file.hpp"
#include "support/mpi_launcher.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr const char* kRoot = "SRCROOT";

std::string toUri(const fs::path& path) {
  const std::string escaped = join(path.native(), "", [](unsigned char byte) {
    const bool isPlain =
        std::isalnum(byte) || std::string_view("/-._~").find(static_cast<char>(byte)) != std::string_view::npos;
    return isPlain ? std::string(1, static_cast<char>(byte)) : format("%{:02X}", byte);
  });
  return path.is_absolute() ? "file://" + escaped : escaped;
}

/// Brackets would make links in a message, and braces would stand for arguments.
Json messageOf(std::string_view text) {
  return {{"text", join(text, "", [](char character) {
             if (character == '{' || character == '}') return std::string(2, character);
             return character == '[' || character == ']' ? std::string{'\\', character} : std::string(1, character);
           })}};
}

bool isInFile(const FilePlace& place) { return place.line != 0 && !place.file.starts_with('<'); }

Json locationOf(const FilePlace& place, std::string_view label) {
  Json location = {{"message", messageOf(label)}};
  if (!isInFile(place)) return location;
  const fs::path file = (workingDirectory() / place.file).lexically_normal();
  const fs::path relative = file.lexically_relative(workingDirectory());
  Json& physical = location["physicalLocation"];
  physical["artifactLocation"] = relative.empty() || *relative.begin() == ".."
                                     ? Json{{"uri", toUri(file)}}
                                     : Json{{"uri", toUri(relative)}, {"uriBaseId", kRoot}};
  physical["region"]["startLine"] = place.line;
  if (place.column != 0) physical["region"]["startColumn"] = place.column;
  return location;
}

Json resultOf(const Finding& finding) {
  const Report& report = finding.report;
  std::string text = report.message;
  std::vector<Json> locations;
  for (const SourcePlace& place : report.places) {
    if (isInFile(place.shown())) {
      locations.push_back(locationOf(place.shown(), place.label));
    } else {
      text += format("\n{}:{}: {}: {}", place.file, place.line, place.label, place.text);
    }
  }
  if (report.site && isInFile({report.site->file, report.site->line}))
    locations.push_back(locationOf({report.site->file, report.site->line}, "the OpenCL call"));
  for (const std::string& note : report.notes) text += "\nnote: " + note;
  if (!report.excerpt.empty()) text += '\n' + report.excerpt;
  for (const std::string& help : report.helps) text += "\nhelp: " + help;

  Json result = {{"ruleId", infoOf(report.rule).name},
                 {"level", report.isError() ? "error" : "warning"},
                 {"message", messageOf(text)},
                 {"occurrenceCount", std::max<size_t>(finding.count, 1)},
                 {"properties", {{"kernel", report.kernel}, {"tests", finding.tests}, {"ranks", finding.ranks}}}};
  for (size_t i = 0; i < locations.size(); ++i) {
    locations[i]["id"] = i;
    result[i == 0 ? "locations" : "relatedLocations"].push_back(locations[i]);
  }
  for (const HostFrame& frame : report.site ? report.site->stack : std::vector<HostFrame>())
    result["stacks"][0]["frames"].push_back({{"location", locationOf({frame.file, frame.line}, frame.text())}});
  return result;
}

}  // namespace

fs::path startSarifFile(fs::path name) {
  if (const std::optional<unsigned> rank = launcherRank()) name.replace_extension(format("{}.sarif", *rank));
  if (fs::is_regular_file(name) && fs::file_size(name) != 0) {
    const Json old = Json::parse(std::ifstream(name), nullptr, /*allow_exceptions=*/false);
    if (!old.contains("runs") && !readFile(name).value_or("").starts_with(R"({"format":)"))
      throw std::runtime_error(
          format("{} is no report file, so it is not overwritten; choose another name", name.string()));
  }
  if (!fs::is_fifo(name)) writeFile(name, "");
  return fs::absolute(name);
}

void writeSarifFile(const fs::path& path, const std::vector<Finding>& findings) {
  Json run = {{"tool", {{"driver", {{"name", "Clarify"}, {"version", CLARIFY_VERSION}, {"rules", Json::array()}}}}},
              {"originalUriBaseIds", {{kRoot, {{"uri", toUri(workingDirectory() / "")}}}}},
              {"results", Json::array()}};
  std::set<Rule> rules;
  for (const Finding& finding : findings) {
    const RuleInfo& rule = infoOf(finding.report.rule);
    if (rules.insert(finding.report.rule).second) {
      run["tool"]["driver"]["rules"].push_back({{"id", rule.name},
                                                {"shortDescription", messageOf(rule.summary)},
                                                {"help", messageOf(format("Run: clarify rules {}", rule.name))}});
    }
    run["results"].push_back(resultOf(finding));
  }
  const Json log = {
      {"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  writeFile(path, log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace clarify::cli
