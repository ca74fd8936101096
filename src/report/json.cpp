#include <unistd.h>

#include <nlohmann/json.hpp>

#include "report/names.hpp"
#include "report/report.hpp"
#include "report/report_file.hpp"
#include "support/mpi_launcher.hpp"

namespace clarify {

std::string toJson(const Report& report, size_t count) {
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
    json["places"].push_back({{"file", place.file}, {"line", place.line}, {"column", place.column}});
  }
  json.update({{"notes", report.notes},
               {"excerpt", report.excerpt},
               {"help", report.helps},
               {"count", count},
               {"pid", getpid()}});
  if (const auto rank = launcherRank()) json["rank"] = *rank;
  if (const std::string job = reportFileJob(); !job.empty()) json["job"] = job;
  // Users' text need not be UTF-8.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace clarify
