// clarify-opt runs stages of the compiler on a file, for developers and for tests. docs/compiler.md describes it.

#include <llvm/IR/Verifier.h>

#include <fstream>
#include <set>

#include "compiler/backend/machine_code.hpp"
#include "compiler/kernel_remarks.hpp"
#include "compiler/opt/input.hpp"
#include "compiler/passes/large_functions.hpp"
#include "compiler/ptx/guarded_code.hpp"
#include "compiler/stages.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::compiler::opt {
namespace {

std::string listStages() {
  std::string text;
  for (const Stage& stage : stages()) {
    text += clarify::format("{:<18} {} ({}{})\n", stage.name, stage.summary, stage.condition.description,
                            stage.need == Stage::Optional ? "; optional" : "");
  }
  return text;
}

/// Throws if the snapshot was taken after that stage.
size_t indexOfStageAhead(const std::string& name, const Compilation& compilation) {
  const size_t index = stageIndex(name);
  if (index >= compilation.nextStage) return index;
  throw std::runtime_error(clarify::format("it is too late for the stage '{}', since the input was printed after '{}'",
                                           name, stages()[compilation.nextStage - 1].name));
}

std::string_view lastStage(const Options& options, const Compilation& compilation) {
  std::optional<size_t> named;
  for (const std::string& name : options.stages)
    named = std::max(named.value_or(0), indexOfStageAhead(name, compilation));
  if (!options.stopAfter.empty()) named = indexOfStageAhead(options.stopAfter, compilation);
  if (options.output == Output::Assembly) {
    if (!options.stopAfter.empty()) throw std::runtime_error("assembly needs all stages, so leave out --stop-after");
    return stages().back().name;
  }
  if (options.output != Output::Plan) return stages()[named.value_or(stages().size() - 1)].name;
  if (named && *named < stageIndex("plan-lanes")) throw std::runtime_error("there is no plan before 'plan-lanes'");
  return named ? stages()[*named].name : "plan-accesses";
}

void verifyAfter(const Stage& stage, const llvm::Module& module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    throw std::runtime_error(clarify::format("the stage '{}' made invalid IR: {}", stage.name, problems));
}

void runChosenStages(Compilation& compilation, const Options& options, llvm::raw_ostream& out) {
  std::set<std::string, std::less<>> pending(options.stages.begin(), options.stages.end());
  const auto isWanted = [&](const Stage& stage) { return options.stages.empty() || pending.contains(stage.name); };
  const auto afterStage = [&](const Stage& stage) {
    pending.erase(std::string(stage.name));
    // The next stage then has nothing but what a snapshot holds.
    compilation.dropCaches();
    verifyAfter(stage, compilation.module);
    if (options.printsAfterEach) out << "; *** After " << stage.name << " ***\n" << printSnapshot(compilation) << '\n';
  };
  runStages(compilation, lastStage(options, compilation), {isWanted, afterStage});
  if (pending.empty()) return;
  const Stage& skipped = stages()[stageIndex(*pending.begin())];
  throw std::runtime_error(clarify::format("the stage '{}' did not run, since it is only for {}", skipped.name,
                                           skipped.condition.description));
}

void compile(const Options& options, llvm::raw_ostream& out) {
  Input input(options);
  Compilation& compilation = input.compilation();
  if (compilation.variant.kind == CodeKind::Guarded) {
    const CodeReply reply = ptx::makeGuardedCode(compilation);
    if (reply.ptx.empty()) throw std::runtime_error("the kernel cannot have guarded code, since " + reply.remarks);
    out << reply.ptx;
    return;
  }
  const bool needsPlan = options.output == Output::Plan || options.output == Output::Remarks;
  if (needsPlan && compilation.variant.kind == CodeKind::Debuggable)
    throw std::runtime_error("debuggable code is not vectorised, so it has no plan and no remarks");
  if (options.output == Output::Remarks) {
    if (compilation.nextStage != 0 || !options.stages.empty() || !options.stopAfter.empty() || options.printsAfterEach)
      throw std::runtime_error("remarks are made from a whole program, without a choice of stages");
    out << remarksOn(compilation);
    return;
  }
  runChosenStages(compilation, options, out);
  if (options.output == Output::Plan) {
    out << printPlan(compilation.plan);
  } else if (options.output == Output::Assembly) {
    out << emitMachineCode(compilation.module, compilation.target, llvm::CodeGenFileType::AssemblyFile,
                           isHurried(*compilation.function, compilation.variant.kind));
  } else if (!options.printsAfterEach) {
    out << printSnapshot(compilation);
  }
}

void run(const Options& options, llvm::raw_ostream& out) {
  if (options.listsStages) {
    out << listStages();
  } else {
    compile(options, out);
  }
}

/// The file is only opened on success, so it may be the input, and a failure leaves it as it was.
void runIntoFile(const Options& options) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  run(options, stream);
  std::ofstream file(options.outputFile, std::ios::binary);
  if (!(file << text << std::flush)) throwSystemError("cannot write " + options.outputFile);
}

}  // namespace
}  // namespace clarify::compiler::opt

int main(int argc, const char** argv) {
  using namespace clarify::compiler::opt;
  try {
    const std::variant<Options, int> parsed = parseOptions(argc, argv);
    if (const int* status = std::get_if<int>(&parsed)) return *status;
    const auto& options = std::get<Options>(parsed);
    options.outputFile == "-" ? run(options, llvm::outs()) : runIntoFile(options);
    return 0;
  } catch (const std::exception& error) {
    llvm::outs().flush();
    llvm::errs() << "clarify-opt: error: " << error.what() << '\n';
    return 1;
  }
}
