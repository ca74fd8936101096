#include "compiler/generate.hpp"

#include "compiler/backend/machine_code.hpp"
#include "compiler/backend/shared_object.hpp"
#include "compiler/kernel_remarks.hpp"
#include "compiler/passes/large_functions.hpp"
#include "compiler/passes/register_estimate.hpp"
#include "compiler/ptx/guarded_code.hpp"
#include "compiler/snapshot.hpp"
#include "compiler/stages.hpp"
#include "support/file.hpp"

namespace clarify::compiler {
namespace {

/// The stages after which CLARIFY_DUMP_DIR gets a snapshot, and the extensions of those files.
const std::map<std::string_view, std::string_view> kDumps = {{"optimize", ".item.ll"},
                                                             {"plan-accesses", ".prepared.ll"},
                                                             {"clean-up", ".wide.ll"},
                                                             {"large-functions", ".final.ll"}};

CodeReply makeSharedObject(Compilation& compilation, bool mayHurry) {
  const char* dumpFolder = std::getenv("CLARIFY_DUMP_DIR");
  const auto dump = [&](std::string_view extension, std::string_view contents) {
    replaceFile(std::filesystem::path(dumpFolder) / (compilation.kernel.name + std::string(extension)), contents);
  };
  const auto dumpSnapshot = [&](const Stage& stage) {
    if (dumpFolder && kDumps.contains(stage.name)) dump(kDumps.at(stage.name), printSnapshot(compilation));
  };
  runStages(compilation, stages().back().name, {.afterStage = dumpSnapshot});
  CodeReply reply = std::move(compilation.reply);
  // A kernel has rivals only if its results do not depend on how its code is made.
  const bool isProvisional = mayHurry && !reply.rivals.empty() && isHuge(*compilation.function);
  if (isProvisional) reply.rivals.insert(reply.rivals.begin(), compilation.plan.choice);
  reply.sharedObject =
      linkSharedObject(emitMachineCode(compilation.module, compilation.target, llvm::CodeGenFileType::ObjectFile,
                                       isProvisional || isHurried(*compilation.function, compilation.variant.kind)));
  if (dumpFolder) dump(".so", reply.sharedObject);
  return reply;
}

CodeReply answer(const CodeRequest& request) {
  const Target& target = Target::runnable(request.cpu);
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> program = readBitcode(request.bitcode, context, /*lazy=*/true);
  Compilation compilation(*program, target, request.kernel, request.variant);
  compilation.constraints = {.lanes = request.lanes, .packsVectors = request.packsVectors, .rival = request.rival};
  compilation.keepsSourceLines = request.keepsSourceLines;
  compilation.ownLines = request.ownLines;
  if (request.variant.kind == CodeKind::Guarded) return ptx::makeGuardedCode(compilation);
  if (request.onlyRemarks) return {.remarks = remarksOn(compilation)};
  if (!request.onlyEstimates) return makeSharedObject(compilation, request.mayHurry);
  runStages(compilation, "optimize");
  return {.gpuRegisters = estimateRegisters(*compilation.function)};
}

}  // namespace

CodeReply generateCode(const CodeRequest& request) {
  try {
    return answer(request);
  } catch (const std::runtime_error& error) {
    return {.error = error.what()};
  }
}

}  // namespace clarify::compiler
