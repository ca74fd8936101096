#pragma once

#include <string_view>
#include <vector>

// Finds the text of a program in a file, where it may be indented, have other line ends, or be quoted as a string.

namespace clarify {

/// Where one line of the program lies in the file.
struct AlignedLine {
  unsigned programLine;
  unsigned fileLine;
  int columnShift;
};

/// Consecutive lines of the program that hold a whole function, or most of the program.
struct Alignment {
  std::vector<AlignedLine> lines;
  size_t matchedBytes = 0;
  bool isExact = true;  ///< False if some lines differ, as where values were put into the string.
  bool startsFile = false;
  bool endsFile = false;
};

std::vector<Alignment> alignmentsOf(std::string_view program, std::string_view file);

}  // namespace clarify
