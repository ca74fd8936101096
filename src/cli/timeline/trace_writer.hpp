#pragma once

#include <memory>

#include "cli/timeline/advice.hpp"
#include "cli/timeline/totals.hpp"
#include "support/file.hpp"

namespace clarify::cli {

/// Writes a trace while the entries pass by, and keeps only a bounded part of them. Its functions throw
/// std::system_error.
class TraceWriter {
 public:
  TraceWriter(const TraceWriter&) = delete;
  TraceWriter& operator=(const TraceWriter&) = delete;
  virtual ~TraceWriter() = default;

  virtual void beginProcess(const ProcessLog& log) = 0;
  virtual void add(const ProcessLog& log, uint64_t index, const Entry& entry) = 0;
  virtual void finish(const TimesTable& table, const std::vector<Advice>& advice) = 0;

 protected:
  explicit TraceWriter(std::filesystem::path path);

  void write(std::string_view text);
  void flush();

 private:
  std::filesystem::path path_;
  FileDescriptor file_;
  std::string buffer_;
};

/// How each kind of trace begins.
inline constexpr std::string_view kStartOfChromeTrace = R"({"traceEvents":[)";
inline constexpr std::string_view kStartOfPage = "<!DOCTYPE html>\n<!-- A timeline of Clarify. -->\n";

std::unique_ptr<TraceWriter> writeChromeTrace(const std::filesystem::path& path);
/// `command` is its title.
std::unique_ptr<TraceWriter> writeTracePage(const std::filesystem::path& path, std::string command);

}  // namespace clarify::cli
