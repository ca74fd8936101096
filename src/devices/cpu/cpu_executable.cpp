#include "devices/cpu/cpu_executable.hpp"

#include <unistd.h>

#include <cstring>
#include <set>

#include "devices/cpu/bound_launch.hpp"
#include "host/scratch.hpp"
#include "report/own_files.hpp"
#include "runtime/timekeeper.hpp"
#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"

namespace clarify::cpu {
namespace {

constexpr std::chrono::nanoseconds kWorthCompiling = std::chrono::milliseconds(30);
/// Beyond this many, a kernel's further group sizes are not even timed.
constexpr size_t kMostVariants = 256;

/// A program that is built again has the same remarks again.
bool isNew(const std::string& remarks) {
  static const Immortal<std::mutex> mutex;
  static const Immortal<std::set<std::string>> printed;
  const std::lock_guard lock(*mutex);
  return printed->insert(digest({remarks})).second;
}

/// A variant for use where there is no launch. It assumes the simplest image format and sampler.
Variant withPlainImages(const KernelInfo& kernel) {
  Variant variant;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind == ParameterKind::Image) variant.opaqueValues.push_back(packImageFormat(CL_RGBA, CL_FLOAT));
    if (parameter.kind == ParameterKind::Sampler) variant.opaqueValues.push_back(0);
  }
  return variant;
}

Variant forAnyShape(Variant variant) {
  variant.groupSize = {};
  variant.hasShortGroups = variant.isRowOrColumn = variant.streamsOutput = variant.hasAlignedIds = false;
  return variant;
}

OwnLines ownLinesOf(const Module& module) {
  OwnLines all;
  for (const SourceUnit& unit : module.units) {
    std::vector<OwnLine>& lines = all[sourceFileName(unit.source)];
    const std::shared_ptr<const LineMap> map = LineMap::of(unit.source);
    for (const auto& [number, own] : map->lines()) lines.push_back({number, own.file, own.line, own.columnShift});
    // Without checks, the texts of all units have this name.
    if (module.units.size() == 1) all[std::string(kProgramTextName)] = lines;
  }
  return all;
}

}  // namespace

std::string remarksOn(const Module& module, const toolchain::Toolchain& toolchain) {
  constexpr std::array<uint32_t, 3> kUsualGroup = {256, 1, 1};
  const std::string moduleDigest = digest({module.bitcode});
  std::string remarks;
  for (const KernelInfo& kernel : module.kernels) {
    CodeRequest request{.kernel = kernel, .variant = withPlainImages(kernel), .onlyRemarks = true};
    request.variant.groupSize = kUsualGroup;
    if (kernel.requiredGroupSize[0] != 0) {
      std::ranges::copy(kernel.requiredGroupSize, request.variant.groupSize.begin());
    } else if (!kernel.observesGroups) {
      request.variant.groupSize[1] = kUsualGroup[0];
      request.variant.isRowOrColumn = true;
    }
    remarks += toolchain.generate(module, moduleDigest, std::move(request)).remarks;
  }
  return remarks;
}

CpuExecutable::CpuExecutable(std::shared_ptr<const Module> module,
                             std::shared_ptr<const toolchain::Toolchain> toolchain, Extras extras)
    : module_(std::move(module)),
      toolchain_(std::move(toolchain)),
      extras_(extras),
      digest_(digest({module_->bitcode})),
      kernels_(module_->kernels.size()) {}

CodeRequest CpuExecutable::requestFor(const KernelInfo& kernel, const Variant& variant) const {
  const bool isFast = variant.kind == CodeKind::Fast;
  CodeRequest request{.kernel = kernel,
                      .variant = variant,
                      .keepsSourceLines = variant.kind == CodeKind::Debuggable || (isFast && extras_.keepsSourceLines),
                      .mayHurry = isFast && extras_.triesRivals};
  if (request.keepsSourceLines) request.ownLines = ownLinesOf(*module_);
  return request;
}

std::unique_ptr<PlanContest> CpuExecutable::compile(const KernelInfo& kernel, const Variant& variant,
                                                    const Guess& guess) {
  // In place of a size, the timeline gets a number that tells whether this code has been made before.
  const size_t identity =
      extras_.timekeeper ? std::hash<std::string>()(digest_ + encode(Request(requestFor(kernel, variant)))) : 0;
  const TimedSpan span(extras_.timekeeper, &Timekeeper::workBegan, HostWork::Build, "making machine code", kernel.name,
                       identity);
  const bool isFast = variant.kind == CodeKind::Fast;
  variantsOf(kernel).isRequested = true;
  PlanContest::Hooks hooks;
  if (guess && extras_.compilesAhead) hooks.whileCompiling = [&] { compileAhead(kernel, guess); };
  if (isFast && extras_.printsRemarks) hooks.onChosen = [this](const CodeRequest& request) { printRemarks(request); };
  return std::make_unique<PlanContest>(PlanContest::Source{*toolchain_, *module_, digest_}, requestFor(kernel, variant),
                                       isFast && extras_.triesRivals, std::move(hooks));
}

/// Programs tend to launch their kernels in the order of the source, and over like ranges.
void CpuExecutable::compileAhead(const KernelInfo& current, const Guess& guess) {
  const std::vector<KernelInfo>& kernels = module_->kernels;
  for (size_t step = 1, started = 0; step < kernels.size() && started < toolchain_->options().backgroundCompilers;
       ++step) {
    const KernelInfo& kernel = kernels[(&current - kernels.data() + step) % kernels.size()];
    const std::optional<Variant> variant = variantsOf(kernel).isRequested ? std::nullopt : guess(kernel);
    if (!variant || toolchain_->anticipate(*module_, digest_, requestFor(kernel, *variant))) continue;
    variantsOf(kernel).isRequested = true;
    ++started;
  }
}

void CpuExecutable::printRemarks(const CodeRequest& request) const {
  std::string remarks =
      toolchain_
          ->generate(
              *module_, digest_,
              {.kernel = request.kernel, .variant = request.variant, .onlyRemarks = true, .rival = request.rival})
          .remarks;
  if (module_->units.size() == 1) remarks = LineMap::of(module_->units.front().source)->relocate(remarks);
  if (isNew(remarks)) writeAll(STDERR_FILENO, remarks);
}

std::pair<CpuExecutable::Entries::value_type*, std::atomic<int64_t>*> CpuExecutable::choose(KernelVariants& variants,
                                                                                            const Variant& variant) {
  if (auto* latest = variants.latest.load(std::memory_order_acquire); latest && latest->first == variant)
    return {latest, nullptr};
  const std::lock_guard lock(variants.mutex);
  Entries& entries = variants.entries;
  const auto chosen = [&](const Variant& wanted) {
    const auto entry = entries.try_emplace(wanted).first;
    entry->second.isChosen = true;
    return &*entry;
  };
  const auto known = entries.find(variant);
  if (known != entries.end() && known->second.isChosen) return {variants.latest = &*known, nullptr};
  const Variant general = forAnyShape(variant);
  const auto hasOtherShape = [&](const auto& other) {
    return other.second.isChosen && forAnyShape(other.first) == general;
  };
  const bool isWorthCompiling = known != entries.end() && known->second.timeSpent >= kWorthCompiling.count();
  if (isWorthCompiling || std::ranges::none_of(entries, hasOtherShape)) return {chosen(variant), nullptr};
  const bool isTimed = known != entries.end() || entries.size() < kMostVariants;
  return {chosen(general), isTimed ? &entries[variant].timeSpent : nullptr};
}

CpuExecutable::Choice CpuExecutable::codeFor(const KernelInfo& kernel, Variant variant, const Guess& guess) {
  KernelVariants& variants = variantsOf(kernel);
  if (!variant.divisors.empty()) {
    if (variants.firstDivisors.get([&] { return variant.divisors; }) != variant.divisors)
      variants.hasOtherDivisors = true;
    if (variants.hasOtherDivisors) variant.divisors.clear();
  }
  const auto [entry, timeSpent] = choose(variants, variant);
  return {entry->second.contest.get([&] { return compile(kernel, entry->first, guess); }).get(), &entry->second.cost,
          timeSpent};
}

uint64_t CpuExecutable::gpuRegisters(const KernelInfo& kernel) {
  return variantsOf(kernel).gpuRegisters.get([&] {
    // A GPU samples images in hardware, so their formats cost it no registers.
    CodeRequest request{.kernel = kernel, .variant = withPlainImages(kernel), .onlyEstimates = true};
    return toolchain_->generate(*module_, digest_, std::move(request)).gpuRegisters;
  });
}

std::byte* CpuExecutable::variables() {
  return module_->variableBytes == 0 ? nullptr : variables_.get([&] { return initializeVariables(); }).memory.data();
}

CpuExecutable::Variables CpuExecutable::initializeVariables() const {
  const CodeRequest request{.kernel = {.name = std::string(kInitializerKernel)}, .variant = {.groupSize = {1, 1, 1}}};
  Variables variables{toolchain_->load(request.kernel.name, toolchain_->generate(*module_, digest_, request)),
                      AlignedMemory(module_->variableBytes, kFrameAlignment)};
  std::memset(variables.memory.data(), 0, variables.memory.size());
  // The constructors of C++ objects may do all that a kernel can.
  const CodeReply& needs = variables.initializer.needs();
  const size_t localBytes = roundUp(needs.localBytes, kFrameAlignment);
  const host::Scratch scratch(localBytes + needs.frameBytes);
  const host::FloatingPointMode mode(mayFlushDenormals_);
  Printer printer;
  const LaunchBlock launch{.globalSize = {1, 1, 1},
                           .groupSize = {1, 1, 1},
                           .groupCount = {1, 1, 1},
                           .dimensions = 1,
                           .localBytes = needs.localBytes,
                           .frameBytes = needs.frameBytes,
                           .variables = variables.memory.data(),
                           .print = Printer::print,
                           .printSink = &printer};
  variables.initializer.entry()(&launch, scratch.data(), scratch.data() + localBytes, 0, 1, 0, 0);
  printer.flush();
  return variables;
}

}  // namespace clarify::cpu
