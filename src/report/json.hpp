#pragma once

#include <nlohmann/json.hpp>

#include "report/report.hpp"

// The forms in which a process passes things on to the `clarify` command. Only the same build reads them.

namespace clarify {

nlohmann::json toJson(const StackTrace& trace);
StackTrace stackTraceFrom(const nlohmann::json& json);

nlohmann::json toJson(const Report& report);
Report reportFrom(const nlohmann::json& json);

std::string toLine(const nlohmann::json& json);
/// Leaves out the lines that are damaged, as the last may be after a crash.
std::vector<nlohmann::json> readJsonLines(const std::filesystem::path& path);

}  // namespace clarify
