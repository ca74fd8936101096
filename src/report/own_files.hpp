#pragma once

#include <map>

#include "report/report.hpp"

// OpenCL takes a program as text, and never learns which file that came from. These functions look for the file.

namespace clarify {

/// Where the lines of one program lie in the user's own files.
class LineMap {
 public:
  struct Line {
    std::string file;
    unsigned line;
    int columnShift;
  };

  /// Searches the files of the calls that have made programs, then their folders and the working directory. The search
  /// is bounded, and is made once for each text. A text that `attach` has made needs no search.
  static std::shared_ptr<const LineMap> of(const std::string& program);

  /// Ends the program with comments that say where its lines lie, for a process that may not have those files.
  static std::string attach(std::string program, const std::map<unsigned, Line>& lines);

  /// Its line is 0 if the place is in no file.
  FilePlace find(unsigned line, unsigned column) const;
  /// Rewrites the places in a compiler's messages. Those that get another line are added to `renumbered`, as they were.
  std::string relocate(const std::string& log, std::vector<FilePlace>* renumbered = nullptr) const;
  const std::map<unsigned, Line>& lines() const { return lines_; }

 private:
  std::map<unsigned, Line> lines_;
};

/// Remembers the application's call, since the program's text may be in that file or near it.
void noteProgramMade();

/// Finds the report's places in the user's own files, and notes the old places of those whose lines differ there.
void locateInOwnFiles(Report& report);

}  // namespace clarify
