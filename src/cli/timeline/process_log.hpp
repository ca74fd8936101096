#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "observers/timeline/log_layout.hpp"

namespace clarify::cli {

using timeline::Entry;

/// What an entry is about, and where the program asked for it.
struct Label {
  std::string call;
  std::string subject;  ///< A kernel, or those of a program with semicolons between, or empty.
  std::string site;     ///< Empty if it is not known.

  auto operator<=>(const Label&) const = default;
};

/// Nanoseconds since the first entry of any process.
struct Interval {
  uint64_t begin;
  uint64_t end;
  bool isCutShort;  ///< The program ended first.

  uint64_t length() const { return end - begin; }
};

/// The timeline that one process has left. Its entries stay in their file.
class ProcessLog {
 public:
  /// In the order in which they began. `end` is when the program ended, on the steady clock.
  static std::vector<ProcessLog> allIn(const std::filesystem::path& folder, uint64_t end);

  /// Such as `python3, process 412` or `solver, rank 3`.
  const std::string& title() const { return title_; }
  int id() const { return id_; }

  /// Reads the names, which the rest needs. Only one process at a time should have them in memory.
  void load();
  /// Entries are counted from 0. Unused ones are left out, and estimated ones get a start and an end.
  void forEach(const std::function<void(uint64_t index, const Entry& entry)>& visit) const;
  /// Visits each dependency that the entry records, with the indices of the awaited and of the waiting entry.
  void forEachAwaited(uint64_t index, const Entry& entry, const std::function<void(uint64_t, uint64_t)>& visit) const;

  const Label& labelOf(const Entry& entry) const;
  std::string deviceOf(const Entry& entry) const;
  /// When the thread was in the call, and when the device ran the command.
  std::optional<Interval> callOf(const Entry& entry) const;
  std::optional<Interval> runOf(const Entry& entry) const;
  /// The one of those two that says what the entry cost. Zero unless it is complete.
  uint64_t costOf(const Entry& entry) const;

 private:
  std::optional<Interval> interval(uint64_t begin, uint64_t end) const;

  std::filesystem::path path_;
  std::string title_;
  int id_ = 0;
  uint64_t firstNumber_ = 0;
  uint64_t origin_ = 0;
  uint64_t end_ = 0;
  std::unordered_map<uint32_t, Label> labels_;
  std::map<uint16_t, std::string> devices_;
};

}  // namespace clarify::cli
