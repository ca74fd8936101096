#include "compiler/opt/input.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/SourceMgr.h>

#include <filesystem>

#include "compiler/build.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/stages.hpp"
#include "protocol/extensions.hpp"
#include "protocol/launch_abi.hpp"
#include "protocol/sub_groups.hpp"
#include "support/text.hpp"

namespace clarify::compiler::opt {
namespace {

constexpr std::array<uint32_t, 3> kUsualGroup = {256, 1, 1};
/// CL_RGBA and CL_FLOAT.
constexpr uint32_t kUsualImageFormat = packImageFormat(0x10B5, 0x10DE);

template <class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  throw std::runtime_error(clarify::format(pattern, std::forward<Arguments>(arguments)...));
}

std::unique_ptr<llvm::MemoryBuffer> readInput(const std::string& path) {
  auto file = llvm::MemoryBuffer::getFileOrSTDIN(path);
  if (!file) fail("cannot read {}: {}", path, file.getError().message());
  return std::move(*file);
}

std::unique_ptr<llvm::Module> parseModule(llvm::MemoryBufferRef file, llvm::LLVMContext& context) {
  const std::string name = file.getBufferIdentifier().str();
  llvm::SMDiagnostic diagnostic;
  std::unique_ptr<llvm::Module> module = llvm::parseIR(file, diagnostic, context);
  if (!module) fail("{}:{}: {}", name, diagnostic.getLineNo(), diagnostic.getMessage().str());
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(*module, &stream)) fail("{} is not valid IR: {}", name, problems);
  return module;
}

/// The linker knows a kernel by the names of its arguments, which Clang lists and handwritten IR need not.
void addArgumentNames(llvm::Module& module) {
  for (llvm::Function& kernel : module) {
    if (kernel.getCallingConv() != llvm::CallingConv::SPIR_KERNEL || kernel.hasMetadata("kernel_arg_name")) continue;
    llvm::SmallVector<llvm::Metadata*> names;
    for (const llvm::Argument& argument : kernel.args())
      names.push_back(llvm::MDString::get(module.getContext(), argument.getName()));
    kernel.setMetadata("kernel_arg_name", llvm::MDNode::get(module.getContext(), names));
  }
}

BuildRequest requestForSource(const Options& options, llvm::StringRef source) {
  SourceUnit unit{.options = split(options.buildOptions, ' ')};
  (options.input.ends_with(".spv") ? unit.spirv : unit.source) = source.str();
  return {.units = {std::move(unit)},
          .dialect = {.extensions = implementedExtensions(),
                      .features = implementedFeatures(),
                      .describesVariables = options.variant.kind != CodeKind::Fast,
                      .subGroupSizes = {kSubGroupSizes.begin(), kSubGroupSizes.end()}},
          .workingDirectory = std::filesystem::absolute(options.input).parent_path()};
}

const KernelInfo& chooseKernel(const std::vector<KernelInfo>& kernels, const Options& options) {
  if (kernels.empty()) fail("{} has no kernel; in IR a kernel is a spir_kernel function", options.input);
  const auto names = llvm::map_range(kernels, [](const KernelInfo& kernel) { return std::string_view(kernel.name); });
  if (options.kernel.empty()) {
    if (kernels.size() > 1) fail("choose a kernel with --kernel; there are {}", join(names, ", "));
    return kernels.front();
  }
  const auto found = std::ranges::find(kernels, options.kernel, &KernelInfo::name);
  if (found == kernels.end()) fail("there is no kernel '{}'; {}", options.kernel, suggest(options.kernel, names));
  return *found;
}

Variant variantFor(const KernelInfo& kernel, const Options& options) {
  constexpr uint32_t kUsualLocalBytes = 256;
  Variant variant = options.variant;
  if (!options.hasGroupSize) {
    variant.groupSize = kUsualGroup;
    if (kernel.requiredGroupSize[0] != 0) std::ranges::copy(kernel.requiredGroupSize, variant.groupSize.begin());
  }
  if (variant.kind == CodeKind::Screening) variant.checks = CheckSet::all();
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind == ParameterKind::Image) variant.opaqueValues.push_back(kUsualImageFormat);
    if (parameter.kind == ParameterKind::Sampler) variant.opaqueValues.push_back(0);
    if (parameter.kind == ParameterKind::LocalPointer && variant.hasLoneItems)
      variant.localArgumentBytes.push_back(kUsualLocalBytes);
  }
  return variant;
}

/// The stages trust the driver to ask only for variants that make sense.
void checkVariant(const Variant& variant, const KernelInfo& kernel) {
  const auto [x, y, z] = variant.groupSize;
  const double items = (variant.isRowOrColumn ? std::max(x, y) : 1.0 * x * y) * z;
  if (variant.groupSize != std::array<uint32_t, 3>{} && (std::min({x, y, z}) == 0 || items > kMaxGroupSize))
    fail("a group of {}x{}x{} is not possible; it may have from 1 to {} work-items", x, y, z, kMaxGroupSize);
  if (variant.isRowOrColumn && (x < 2 || y < 2 || z != 1))
    fail("a row-or-column group needs the length of a row and of a column, as in --group-size 64,64");
  const size_t opaque = llvm::count_if(kernel.parameters, [](const Parameter& parameter) {
    return parameter.kind == ParameterKind::Image || parameter.kind == ParameterKind::Sampler;
  });
  if (variant.opaqueValues.size() != opaque)
    fail("the variant needs {} opaque values, one for each image and sampler", opaque);
  const size_t divisors = std::ranges::count(kernel.parameters, true, &Parameter::isDivisor);
  if (!variant.divisors.empty() && variant.divisors.size() != divisors) fail("the kernel has {} divisors", divisors);
  const size_t locals = std::ranges::count(kernel.parameters, ParameterKind::LocalPointer, &Parameter::kind);
  if (variant.hasLoneItems && (variant.joinedWidth != 1 || variant.localArgumentBytes.size() != locals))
    fail("lone items need a joined width of 1, and a size for each local argument");
}

/// Whether the function has the form that the stage `canonicalize` leaves.
bool isCanonical(llvm::Function& function) {
  const llvm::DominatorTree dominators(function);
  const llvm::LoopInfo loops(dominators);
  llvm::ReversePostOrderTraversal<const llvm::Function*> order(&function);
  const auto isSimpleBlock = [&](const llvm::BasicBlock& block) {
    return dominators.isReachableFromEntry(&block) &&
           llvm::isa<llvm::BranchInst, llvm::ReturnInst, llvm::UnreachableInst>(block.getTerminator());
  };
  const auto isSimpleLoop = [&](const llvm::Loop* loop) {
    return loop->isLoopSimplifyForm() && loop->isLCSSAForm(dominators);
  };
  return llvm::all_of(function, isSimpleBlock) && llvm::all_of(loops.getLoopsInPreorder(), isSimpleLoop) &&
         !llvm::containsIrreducibleCFG<const llvm::BasicBlock*>(order, loops);
}

/// A snapshot may have been edited, and each stage relies on what the earlier ones leave.
void checkSnapshot(const Compilation& compilation) {
  const auto hasPassed = [&](std::string_view stage) { return compilation.nextStage > stageIndex(stage); };
  llvm::Function& function = *compilation.function;
  const std::string name = function.getName().str();
  const size_t parameters =
      compilation.kernel.parameters.size() + (hasPassed("item-function") ? static_cast<size_t>(Context::Count) : 0);
  if (!hasPassed("entry-point") && function.arg_size() != parameters)
    fail("@{} has {} parameters, but at this stage it must have {}", name, function.arg_size(), parameters);
  if (compilation.variant.isRowOrColumn && compilation.plan.choice.dimension > 1)
    fail("the plan's axis is z, but the group is a row or a column");
  if (compilation.plan.choice.lanes == 1) return;
  if (!hasPassed("plan-lanes") || compilation.variant.kind == CodeKind::Debuggable)
    fail("the header has a plan, but the stage plan-lanes has not run; use --plan to force one");
  if (hasPassed("canonicalize") && !hasPassed("vectorize") && !isCanonical(function))
    fail("the control flow of @{} is not canonical; write 'after: prefetch' in the header to make it so", name);
}

}  // namespace

Input::Input(const Options& options) {
  const std::unique_ptr<llvm::MemoryBuffer> file = readInput(options.input);
  if (options.input.ends_with(".cl") || options.input.ends_with(".spv")) {
    start(options, requestForSource(options, file->getBuffer()));
  } else if (const std::optional<SnapshotHeader> header = parseSnapshotHeader(*file)) {
    module_ = parseModule(*file, context_);
    resume(options, *header);
  } else {
    if (!options.buildOptions.empty()) fail("--options is for a .cl or .spv file");
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> object = parseModule(*file, context);
    addArgumentNames(*object);
    start(options, {.inputs = {{.bitcode = writeBitcode(*object)}}});
  }
  checkVariant(compilation_->variant, compilation_->kernel);

  const bool constrainsPlan = options.lanes != 0 || options.packsVectors || !options.planFile.empty();
  if (constrainsPlan && compilation_->nextStage > stageIndex("plan-lanes"))
    fail("{} has its plan already; start from an earlier stage, or edit the plan in its header", options.input);
  compilation_->keepsSourceLines = options.keepsSourceLines;
  compilation_->constraints = {.lanes = options.lanes, .packsVectors = options.packsVectors};
  if (!options.planFile.empty()) compilation_->constraints.plan = parsePlan(*readInput(options.planFile));
}

void Input::start(const Options& options, const BuildRequest& request) {
  target_ = Target::named(options.target.empty() ? "host" : options.target);
  const BuildReply built = build(request);
  llvm::errs() << built.log;
  if (!built.module) fail("{} does not build", options.input);
  const KernelInfo& kernel = chooseKernel(built.module->kernels, options);
  module_ = readBitcode(built.module->bitcode, context_);
  compilation_.emplace(*module_, target_, kernel, variantFor(kernel, options));
}

void Input::resume(const Options& options, const SnapshotHeader& header) {
  if (!options.variantOption.empty())
    fail("{} cannot be used, since the header of {} fixes the variant", options.variantOption, options.input);
  target_ = Target::named(options.target.empty() ? header.target : options.target);
  Compilation& compilation = compilation_.emplace(*module_, target_, header.kernel, header.variant);
  compilation.nextStage = stageIndex(header.after) + 1;
  compilation.function = module_->getFunction(header.function);
  if (!compilation.function || compilation.function->isDeclaration())
    fail("the header names the function @{}, which {} does not define", header.function, options.input);
  compilation.plan = header.plan;
  compilation.frame = header.frame;
  compilation.reply.localBytes = header.localBytes;
  checkSnapshot(compilation);
}

}  // namespace clarify::compiler::opt
