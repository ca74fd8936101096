#include "report/json.hpp"

#include <unistd.h>

#include <fstream>

#include "report/names.hpp"
#include "report/report_file.hpp"

namespace clarify {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostFrame, file, line, function)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostPlace, file, line, function, stack, depth, test)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CodeAddress, binary, address, fallback, isInExecutable)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StackTrace, native, script)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FilePlace, file, line, column)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourcePlace, file, line, column, text, label, own)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, rule, message, call, code, isTolerated, kernel, places, notes, excerpt,
                                   helps)

namespace {

/// Users' text need not be UTF-8.
template <class Json>
std::string lineOf(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace

std::string toReportLine(const Report& report, size_t count, const std::set<std::string>& tests) {
  using Json = nlohmann::ordered_json;
  Json json = {{"format", 1},
               {"severity", report.isError() ? "error" : "warning"},
               {"rule", infoOf(report.rule).name},
               {"message", report.message}};
  if (!report.call.empty())
    json.update({{"call", report.call}, {"code", report.code}, {"code_name", errorName(report.code)}});
  if (report.site) json["site"] = {{"file", report.site->file}, {"line", report.site->line}};
  if (!report.kernel.empty()) json["kernel"] = report.kernel;
  for (const SourcePlace& place : report.places) {
    const FilePlace shown = place.shown();
    json["places"].push_back({{"file", shown.file}, {"line", shown.line}, {"column", shown.column}});
  }
  json.update({{"notes", report.notes},
               {"excerpt", report.excerpt},
               {"help", report.helps},
               {"count", count},
               {"pid", getpid()}});
  if (report.rank) json["rank"] = *report.rank;
  if (const std::string job = reportFileJob(); !job.empty()) json["job"] = job;
  if (report.site && report.site->stack.size() > 1) {
    for (const HostFrame& frame : report.site->stack)
      json["stack"].push_back({{"file", frame.file}, {"line", frame.line}, {"function", frame.function}});
  }
  if (!tests.empty()) json["tests"] = tests;
  return lineOf(json);
}

nlohmann::json toJson(const StackTrace& trace) { return trace; }
StackTrace stackTraceFrom(const nlohmann::json& json) { return json; }

nlohmann::json toJson(const Report& report) {
  nlohmann::json json = report;
  if (report.site) json["site"] = *report.site;
  if (report.rank) json["rank"] = *report.rank;
  return json;
}

Report reportFrom(const nlohmann::json& json) {
  Report report = json;
  if (json.contains("site")) report.site = json["site"].get<HostPlace>();
  report.rank = json.contains("rank") ? std::optional(json["rank"].get<unsigned>()) : std::nullopt;
  return report;
}

std::string toLine(const nlohmann::json& json) { return lineOf(json); }

std::vector<nlohmann::json> readJsonLines(const std::filesystem::path& path) {
  std::vector<nlohmann::json> all;
  std::ifstream lines(path);
  for (std::string line; std::getline(lines, line);) {
    nlohmann::json json = nlohmann::json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (json.is_object()) all.push_back(std::move(json));
  }
  return all;
}

}  // namespace clarify
