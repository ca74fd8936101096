#pragma once

#include <string>
#include <variant>
#include <vector>

#include "compiler/plan.hpp"

namespace clarify::compiler::opt {

enum class Output : uint8_t { Ir, Plan, Remarks, Assembly };

/// The command line of clarify-opt.
struct Options {
  std::string input;
  std::string outputFile = "-";
  Output output = Output::Ir;
  std::string target;  ///< Empty for the snapshot's target, or else the host.

  bool listsStages = false;
  std::vector<std::string> stages;
  std::string stopAfter;
  bool printsAfterEach = false;

  std::string kernel;
  std::string buildOptions;
  Variant variant;
  bool hasGroupSize = false;
  /// The first option given that chooses the kernel or the variant, which a snapshot has fixed already.
  std::string variantOption;

  unsigned lanes = 0;
  bool packsVectors = false;
  bool keepsSourceLines = false;
  std::string planFile;
};

/// Returns an exit status instead if it has printed the help or an error.
std::variant<Options, int> parseOptions(int argc, const char* const* argv);

}  // namespace clarify::compiler::opt
