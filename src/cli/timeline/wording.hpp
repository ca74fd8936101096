#pragma once

#include "cli/timeline/process_log.hpp"

// How the table and both kinds of trace name what is in a timeline.

namespace clarify::cli {

/// These have three digits, as in `32.4 µs` and `1.50 MiB`.
std::string durationText(double nanoseconds);
std::string bytesText(double bytes);

std::vector<std::string> kernelsOf(const Label& label);
/// The kernel of a launch, or else the call, with what it builds.
std::string nameOf(const Label& label, Entry::Kind kind);
/// A launch's range or a transfer's bytes, or nothing.
std::string detailOf(const Entry& entry);

/// Gives each thread and each queue of one process a row, counted from 0. Past a limit the others share one.
class Rows {
 public:
  struct Row {
    std::string name;
    bool isQueue;
    uint32_t order;  ///< Threads come first, and then the queues by their numbers.
  };

  explicit Rows(const ProcessLog& log) : log_(log) {}

  size_t ofThread(const Entry& entry);
  size_t ofQueue(const Entry& entry);
  const std::vector<Row>& all() const { return rows_; }

 private:
  using Numbers = std::map<uint32_t, size_t>;
  size_t rowOf(Numbers& known, uint32_t key, bool isQueue, const std::function<std::string()>& name);

  const ProcessLog& log_;
  Numbers threads_;
  Numbers queues_;
  std::vector<Row> rows_;
};

}  // namespace clarify::cli
