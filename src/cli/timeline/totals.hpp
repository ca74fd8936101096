#pragma once

#include <set>

#include "cli/timeline/process_log.hpp"

namespace clarify::cli {

/// The table of `--times`, as text that is yet to be laid out.
struct TimesTable {
  struct Row {
    std::string name;
    std::string calls;
    std::string total;
    std::string mean;
    std::string share;
    std::string place;
    std::string keyword;  ///< What finds its entries in the page.
  };
  struct Section {
    std::string title;
    std::vector<Row> rows;
  };

  std::string title;
  std::vector<Section> sections;
  std::vector<std::string> notes;

  std::string text() const;
};

/// Adds up the entries of all processes.
class Totals {
 public:
  void add(const ProcessLog& log, const Entry& entry);
  void endProcess(const ProcessLog& log);
  TimesTable table() const;

 private:
  struct Sum {
    void operator+=(const Sum& other);

    uint64_t calls = 0;
    uint64_t timed = 0;  ///< Those of the calls whose time is known.
    uint64_t nanoseconds = 0;
    uint64_t bytes = 0;
    uint64_t estimated = 0;
    uint64_t cutShort = 0;
    uint64_t failed = 0;
  };
  struct Group {
    Sum sum;
    std::map<std::string, uint64_t> sites;  ///< With the time of each.
    std::string keyword;
  };
  /// A name, and a kernel's device.
  using Groups = std::map<std::pair<std::string, std::string>, Group>;

  TimesTable::Section sectionOf(const char* title, Entry::Kind kind, uint64_t whole) const;
  std::vector<std::string> notes() const;

  /// Those of the present process, by kind, label and device, each with its first entry.
  std::map<std::tuple<Entry::Kind, uint32_t, uint16_t>, std::pair<Entry, Sum>> current_;
  std::map<Entry::Kind, Groups> groups_;
  std::set<std::string> devices_;
  size_t processes_ = 0;
  uint64_t end_ = 0;
};

}  // namespace clarify::cli
