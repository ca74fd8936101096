#pragma once

#include <optional>

#include "protocol/module.hpp"

// Finding the headers of a program that another driver compiles.

namespace clarify::rewrite {

/// Fills in the unit's `includedFiles` with each file that one of its `#include` lines may name, in any branch.
/// Returns false if a line names its file by a macro, so that some may be missing.
bool readIncludedFiles(SourceUnit& unit);

/// The unit's source, or one of its headers.
struct SourceFile {
  std::string_view path;  ///< Empty for the source.
  std::string_view text;
};

/// The file among the unit's that `includer` means. Nothing if there is none, or if drivers differ in their choice.
std::optional<SourceFile> findHeader(const SourceUnit& unit, std::string_view name, bool isQuoted,
                                     const SourceFile& includer);

}  // namespace clarify::rewrite
