#pragma once

#include <functional>
#include <span>
#include <string_view>

namespace clarify::compiler {

class Compilation;

/// The compilations that a stage runs in.
struct Condition {
  std::string_view description;  ///< It completes the words "The stage runs for".
  bool (*holds)(const Compilation&);
};

/// One step from a linked program to a module that is ready for LLVM's back end.
struct Stage {
  enum Need : bool { Optional, Required };

  std::string_view name;
  std::string_view summary;
  Condition condition;
  Need need;  ///< The code is correct without an optional stage, but slower to run or to compile.
  void (*run)(Compilation&);
};

/// All stages, in the order in which they run.
std::span<const Stage> stages();

/// Throws std::runtime_error if there is no such stage.
size_t stageIndex(std::string_view name);

struct StageHooks {
  std::function<bool(const Stage&)> isWanted;  ///< If set, it is asked about each optional stage.
  std::function<void(const Stage&)> afterStage;
};

/// Runs the stages from the compilation's next one up to and including `last`, where their conditions hold. Throws
/// std::runtime_error.
void runStages(Compilation& compilation, std::string_view last, const StageHooks& hooks = {});

}  // namespace clarify::compiler
