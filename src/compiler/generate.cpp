#include "compiler/generate.hpp"

#include <llvm/IR/DebugInfo.h>

#include "compiler/backend/external_calls.hpp"
#include "compiler/backend/shared_object.hpp"
#include "compiler/checks/instrument.hpp"
#include "compiler/passes/debuggable.hpp"
#include "compiler/passes/entry_point.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/passes/large_functions.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/private_memory.hpp"
#include "compiler/passes/regions.hpp"
#include "compiler/passes/register_estimate.hpp"
#include "compiler/passes/shared_memory.hpp"
#include "compiler/passes/streaming.hpp"
#include "compiler/vectorizer/full_vectors.hpp"
#include "compiler/vectorizer/lane_count.hpp"
#include "compiler/vectorizer/remarks.hpp"
#include "compiler/vectorizer/vectorize.hpp"
#include "support/file.hpp"

namespace clarify::compiler {
namespace {

class CodeGenerator {
 public:
  explicit CodeGenerator(const CodeRequest& request)
      : request_(request),
        target_(Target::named(request.cpu)),
        program_(readBitcode(request.bitcode, context_, /*lazy=*/true)),
        optimizer_(target_) {}

  CodeReply run() {
    if (request_.variant.kind == CodeKind::Debuggable) return generateDebuggable();
    llvm::Function* function = prepareItem();
    if (request_.onlyEstimates) return {.gpuRegisters = estimateRegisters(*function)};
    if (request_.onlyRemarks) return {.remarks = remarksFor(*function)};
    reply_.localBytes = bindSharedMemory(*function, request_.variant);
    function = widen(function);
    reply_.workBound = boundOnWork(*function);
    reply_.framesPersist = hasBarriers(*function);
    formRegions(*function, layout_, frame_, optimizer_);
    reply_.frameBytes = frame_.size();
    reply_.lanes = layout_.lanes;
    reply_.laneDimension = layout_.dimension;
    reply_.groupSize = layout_.groupSize;

    llvm::Function& entry = createEntryPoint(*function, request_.kernel, layout_.groupSize);
    if (request_.variant.streamsOutput) awaitStreamedStores(entry);
    optimizer_.finish(entry);
    bindExternalCalls(entry, target_);
    return emit();
  }

 private:
  CodeReply emit() {
    prepareLargeFunctions(*program_);
    dump("final");
    reply_.sharedObject = emitSharedObject(*program_, target_);
    write("so", reply_.sharedObject);
    return std::move(reply_);
  }

  llvm::Function& createItem() {
    return createItemFunction(isolateKernel(*program_, request_.kernel.name, target_), request_.kernel,
                              request_.variant);
  }

  CodeReply generateDebuggable() {
    llvm::Function& item = createItem();
    reply_.checks = addChecksInPlace(item, request_.kernel);
    for (llvm::Function& function : *program_) {
      if (function.getSubprogram()) guardIntegerDivisions(function);
    }
    makeDebuggable(item, request_.kernel);
    for (llvm::Function* function : reachableFunctions(item)) bindExternalCalls(*function, target_);
    return emit();
  }

  /// One work-item's whole computation as a single optimised function.
  llvm::Function* prepareItem() {
    llvm::Function& item = createItem();
    if (request_.variant.kind == CodeKind::Checked) reply_.checks = addChecks(item, request_.kernel);
    request_.onlyRemarks ? llvm::stripNonLineTableDebugInfo(*program_) : llvm::StripDebugInfo(*program_);
    for (llvm::Function* function : reachableFunctions(item)) {
      freezeConversions(*function);
      if (function->isDeclaration() || function->getName().starts_with("library.")) continue;
      guardIntegerDivisions(*function);
      optimizer_.tidy(*function);
    }
    inlineEverything(item);
    bindWorkItemQueries(item, request_.variant);
    optimizer_.optimizeItem(item);
    dump("item");
    return &item;
  }

  std::string remarksFor(llvm::Function& item) {
    bindSharedMemory(item, request_.variant);
    const LaneChoice choice = chooseLanes(item, request_, target_, optimizer_);
    return remarksOn(request_.kernel.name, *choice.copy, choice.layout, choice.obstacle, target_);
  }

  /// Gives the function for one vector of work-items. At width 1 that is the item function itself.
  llvm::Function* widen(llvm::Function* item) {
    LaneChoice choice = chooseLanes(*item, request_, target_, optimizer_);
    layout_ = choice.layout;
    if (layout_.lanes > 1) std::exchange(item, choice.copy.release())->eraseFromParent();
    placePrivateMemory(*item, layout_.lanes, frame_);
    if (layout_.lanes == 1) return item;
    optimizer_.addPrefetches(*item);
    optimizer_.canonicalizeControlFlow(*item);
    if (request_.variant.streamsOutput) markStreamedStores(*item);
    addPathsForFullVectors(*item, layout_, optimizer_);
    dump("prepared");
    llvm::Function& wide = vectorize(*item, layout_, target_, optimizer_);
    optimizer_.cleanWideCode(wide);
    dump("wide");
    return &wide;
  }

  void write(const std::string& extension, std::string_view contents) const {
    if (dumpFolder_)
      replaceFile(std::filesystem::path(dumpFolder_) / (request_.kernel.name + '.' + extension), contents);
  }

  void dump(const std::string& stage) const {
    if (!dumpFolder_) return;
    std::string text;
    llvm::raw_string_ostream(text) << *program_;
    write(stage + ".ll", text);
  }

  const CodeRequest& request_;
  const Target& target_;
  const char* dumpFolder_ = std::getenv("CLARIFY_DUMP_DIR");
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> program_;
  Optimizer optimizer_;
  LaneLayout layout_;
  Frame frame_;
  CodeReply reply_;
};

}  // namespace

CodeReply generateCode(const CodeRequest& request) {
  try {
    return CodeGenerator(request).run();
  } catch (const std::runtime_error& error) {
    return {.error = error.what()};
  }
}

}  // namespace clarify::compiler
