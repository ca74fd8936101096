#pragma once

#include <llvm/Support/MemoryBufferRef.h>

#include "compiler/compilation.hpp"

// A snapshot is a compilation between two stages, as text. It is a valid .ll file. Its header, in comments that start
// with `;|`, is YAML and holds what the later stages need besides the module.

namespace clarify::compiler {

struct SnapshotHeader {
  std::string after;  ///< The last stage that has had its turn.
  std::string function;
  std::string target;
  KernelInfo kernel;  ///< Only the fields that stages read.
  Variant variant;
  Plan plan;
  uint64_t localBytes = 0;
  Frame frame;
};

/// At least one stage must have run.
std::string printSnapshot(const Compilation& compilation);
std::string printPlan(const Plan& plan);

// These two throw std::runtime_error, with the place of the mistake in the file.

/// Empty if the text has no header.
std::optional<SnapshotHeader> parseSnapshotHeader(llvm::MemoryBufferRef file);
Plan parsePlan(llvm::MemoryBufferRef file);

}  // namespace clarify::compiler
