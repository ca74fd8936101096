#include "devices/bridge/kernel_checks.hpp"

#include "support/digest.hpp"

namespace clarify::bridge {
namespace {

// docs/gpus.md states the first three.
constexpr uint64_t kLaunchesOfShape = 3;
constexpr size_t kMostShapesInFull = 16;  ///< Each further shape has one launch checked.
constexpr size_t kMostShapes = 256;
constexpr size_t kMostGroupSizes = 4;  ///< Further sizes share code, unless it would not fit in their registers.
constexpr size_t kLargestGroupOfAnyCode = 256;

}  // namespace

KernelChecks::Shape KernelChecks::shapeOf(const Launch& launch) {
  Shape shape;
  shape.reserve(3 * Size3().size() + launch.arguments.size());
  for (const Size3& sizes : {launch.range.global, launch.range.local.value_or(Size3{}), launch.range.offset})
    shape.insert(shape.end(), sizes.begin(), sizes.end());
  for (const Argument& argument : launch.arguments)
    shape.push_back(argument.memory ? argument.memory->facts().size
                    : argument.svm  ? argument.svm->size
                                    : argument.localBytes);
  return shape;
}

KernelChecks::Groups KernelChecks::groupsOf(const Launch& launch) {
  size_t bytes = 0;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    const bool isConstant = launch.kernel.parameters[i].kind == ParameterKind::ConstantPointer && argument.memory;
    bytes += isConstant ? argument.memory->facts().size : argument.localBytes;
  }
  return {launch.range.local, bytes};
}

bool KernelChecks::isAmongFirst(const Launch& launch) {
  Shape shape = shapeOf(launch);
  const std::lock_guard lock(mutex_);
  auto known = launchesLeft_.find(shape);
  if (known == launchesLeft_.end()) {
    if (launchesLeft_.size() == kMostShapes) return false;
    known =
        launchesLeft_.emplace(std::move(shape), launchesLeft_.size() < kMostShapesInFull ? kLaunchesOfShape : 1).first;
  }
  if (known->second == 0) return false;
  --known->second;
  return true;
}

bool KernelChecks::isUnsafe(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  return !unsafe_.empty() && unsafe_.contains(shapeOf(launch));
}

void KernelChecks::noteUnsafe(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  unsafe_.insert(shapeOf(launch));
}

std::optional<bool> KernelChecks::isAccepted(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  const auto known = acceptance_.find(groupsOf(launch));
  return known == acceptance_.end() ? std::nullopt : std::optional(known->second);
}

void KernelChecks::noteAccepted(const Launch& launch, bool isAccepted) {
  const std::lock_guard lock(mutex_);
  acceptance_[groupsOf(launch)] = isAccepted;
}

const KernelChecks::Guards& KernelChecks::guardsFor(const Launch& launch, Session& session,
                                                    const toolchain::Toolchain& toolchain, uint32_t computeCapability) {
  Variant variant{.kind = CodeKind::Guarded, .computeCapability = computeCapability};
  std::unique_lock lock(mutex_);
  if (const std::optional<Size3>& group = launch.range.local) {
    std::ranges::copy(*group, variant.groupSize.begin());
    if (guards_.size() >= kMostGroupSizes && !guards_.contains(variant.groupSize) &&
        volumeOf(*group) <= kLargestGroupOfAnyCode)
      variant.groupSize = {};
  }
  Lazy<Guards>& guards = guards_[variant.groupSize];
  lock.unlock();
  return guards.get([&]() -> Guards {
    const Module& module = *launch.module;
    if (module.bitcode.empty()) return {nullptr, "Clarify's compiler does not see the same program as the driver's"};
    try {
      CodeReply code =
          toolchain.generate(module, digest({module.bitcode}), {.kernel = launch.kernel, .variant = variant});
      if (code.ptx.empty()) return {nullptr, code.remarks};
      return {std::make_unique<GuardedKernel>(session, launch.kernel, std::move(code))};
    } catch (const Refusal& refusal) {
      const Report& report = refusal.report();
      return {nullptr, report.excerpt.empty() ? report.message : format("{}: {}", report.message, report.excerpt)};
    }
  });
}

bool KernelChecks::isNews(const std::string& text) {
  const std::lock_guard lock(mutex_);
  return told_.insert(text).second;
}

}  // namespace clarify::bridge
