#include "devices/bridge/result_comparison.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "rules/differences.hpp"
#include "runtime/memory.hpp"

namespace clarify::bridge {
namespace {

using Bytes = std::span<const std::byte>;
using rules::ElementLayout;

// docs/gpus.md states these.
constexpr double kForDoubles = 1e-9;
constexpr double kForFloats = 1e-3;
constexpr double kForRelaxed = 2e-2;
constexpr double kShareOfInputs = 1e-2;  ///< A result may be the small difference of large inputs.
constexpr double kShareOfOutliers = 2e-2;
// Nudged inputs give just one sample of the rounding errors, and another device's functions may err more.
constexpr double kShareOfTolerance = 0.25;
constexpr size_t kDifferencesPerSensitive = 10;

uint8_t kindOf(rules::ScalarType type) {
  if (type.kind != NumberKind::Floating) return kIntegers;
  return type.bytes == 2 ? kHalves : type.bytes == 4 ? kFloats : kDoubles;
}

/// Many kernels take a pointer to bytes, and store other numbers through it. Empty if those are of several types.
std::optional<ElementLayout> layoutAsStored(const Parameter& parameter, const ObjectUse& use) {
  ElementLayout declared = rules::layoutOf(parameter);
  uint8_t otherKinds = use.storedKinds & ~kCopiedBytes;
  uint8_t otherSizes = use.storedIntegerBytes;
  for (const ElementLayout::Scalar& scalar : declared.scalars) {
    otherKinds &= ~kindOf(scalar.type);
    if (scalar.type.kind == NumberKind::Integer) otherSizes &= ~scalar.type.bytes;
  }
  if (otherKinds == 0 && otherSizes == 0) return declared;
  switch (use.storedKinds) {
    case kHalves: return rules::layoutOf({NumberKind::Floating, 2});
    case kFloats: return rules::layoutOf({NumberKind::Floating, 4});
    case kDoubles: return rules::layoutOf({NumberKind::Floating, 8});
    default:
      if (use.storedKinds != kIntegers || !std::has_single_bit(use.storedIntegerBytes)) return std::nullopt;
      return rules::layoutOf({NumberKind::Integer, use.storedIntegerBytes, true});
  }
}

/// The median magnitude in a sample of the floating-point numbers that are not zero, nor the same as in `unlike`.
double typicalMagnitude(Bytes bytes, const ElementLayout& layout, Bytes unlike = {}) {
  constexpr size_t kSample = 4096;
  const size_t elements = bytes.size() / layout.size;
  std::vector<double> magnitudes;
  const auto addEvery = [&](size_t step) {
    for (size_t index = 0; index < elements && magnitudes.size() < 2 * kSample * layout.scalars.size(); index += step) {
      for (const auto& [name, offset, type] : layout.scalars) {
        const size_t at = index * layout.size + offset;
        if (type.kind != NumberKind::Floating ||
            (!unlike.empty() && std::memcmp(&bytes[at], &unlike[at], type.bytes) == 0))
          continue;
        if (const double value = rules::valueOf(&bytes[at], type); std::isnormal(value))
          magnitudes.push_back(std::abs(value));
      }
    }
  };
  addEvery(elements / kSample | 1);
  if (magnitudes.empty() && !unlike.empty()) addEvery(1);
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

double relativeTolerance(const Arithmetic& arithmetic, const ElementLayout& layout) {
  uint8_t kinds = arithmetic.roundedKinds;
  if (kinds == 0) return 0;
  for (const ElementLayout::Scalar& scalar : layout.scalars) kinds |= kindOf(scalar.type);
  return arithmetic.isRelaxed || (kinds & kHalves) ? kForRelaxed : kinds & kFloats ? kForFloats : kForDoubles;
}

/// How many of so many results may differ at will, since rounding has tipped a decision.
double outliersAmong(double results, const Arithmetic& arithmetic) {
  return arithmetic.hasSteps && arithmetic.roundedKinds != 0 ? std::ceil(kShareOfOutliers * std::max(results, 1.0)) : 0;
}

bool shareMemory(const Argument& a, const Argument& b) {
  if (!a.memory || !b.memory) return a.svm && a.svm == b.svm;
  const MemoryFacts& first = a.memory->facts();
  const MemoryFacts& second = b.memory->facts();
  return &a.memory->root() == &b.memory->root() && first.rootOffset < second.rootOffset + second.size &&
         second.rootOffset < first.rootOffset + first.size;
}

std::string placeOf(size_t index, const Parameter& parameter, const ImageFacts* image) {
  if (!image) return format("{}[{}]", parameter.name, index);
  const size_t offset = index * image->pixelBytes;
  const size_t inSlice = offset % image->slicePitch;
  return format("{}({}, {}{})", parameter.name, inSlice % image->rowPitch / image->pixelBytes,
                inSlice / image->rowPitch, image->size[2] > 1 ? format(", {}", offset / image->slicePitch) : "");
}

rules::Differences differencesFromCpu(Bytes other, const Results& results, const ElementLayout& layout,
                                      const rules::Tolerance& tolerance) {
  rules::Differences differences(layout, tolerance, /*mostExamples=*/3);
  const size_t size = results.onCpu.size();
  size_t start = 0;
  for (const Range& skipped : unionOf(results.incomparable, {{size, size + 1}})) {
    differences.compare(start, other.subspan(start, skipped.begin - start),
                        results.onCpu.subspan(start, skipped.begin - start));
    start = skipped.end;
  }
  return differences;
}

std::string describeTolerance(const rules::Tolerance& tolerance, size_t outliers) {
  if (tolerance.relative == 0) return "the kernel rounds nothing, so its results must be the same";
  return format("rounding may change a floating-point result by {:.3g} plus {:g} of its size, and an integer by 1{}",
                tolerance.absolute, tolerance.relative,
                outliers == 0 ? "" : format(", and may tip a decision in up to {} elements", outliers));
}

}  // namespace

ResultComparison::ResultComparison(const Launch& launch, const CheckTables& tables, std::span<const Bytes> inputs)
    : launch_(launch), tables_(tables), uses_(inputs.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& parameter = launch.kernel.parameters[i];
    if (tables.uses[i].isRead && parameter.kind != ParameterKind::Image)
      typicalInput_ = std::max(typicalInput_, typicalMagnitude(inputs[i], rules::layoutOf(parameter)));
    for (size_t other = 0; other < inputs.size(); ++other) {
      if (!shareMemory(launch.arguments[i], launch.arguments[other])) continue;
      uses_[i].storedKinds |= tables.uses[other].storedKinds;
      uses_[i].storedIntegerBytes |= tables.uses[other].storedIntegerBytes;
      uses_[i].dependsOnOrder |= tables.uses[other].dependsOnOrder;
    }
  }
}

std::optional<Report> ResultComparison::compare(const Results& results, std::string_view device) const {
  if (std::ranges::equal(results.onCpu, results.onDevice)) return std::nullopt;
  std::vector<std::string> notes =
      uses_[results.parameter].dependsOnOrder ? compareCounters(results) : compareElements(results);
  if (notes.empty()) return std::nullopt;
  notes.emplace_back("no check has found a mistake in the kernel, so the device's compiler may be at fault");
  const std::string& kernel = launch_.kernel.name;
  return Report{.rule = Rule::ResultsDiffer,
                .message = format("kernel '{}' gives other results on {} than on the CPU", kernel, device),
                .kernel = kernel,
                .notes = std::move(notes),
                .helps = {"build with -cl-opt-disable: if that cures it, the device's optimiser is the likely cause",
                          "--capture DIR keeps the launch, for 'clarify replay' and for a bug report"}};
}

std::vector<std::string> ResultComparison::compareCounters(const Results& results) const {
  const Argument& argument = launch_.arguments[results.parameter];
  const auto shares = [&](const Argument& other) { return &other != &argument && shareMemory(argument, other); };
  if (std::ranges::any_of(launch_.arguments, shares)) return {};
  for (const auto& [object, offset, bytes] : tables_.counters) {
    if (object != results.parameter || size_t{offset} + bytes > results.onCpu.size()) continue;
    const auto valueIn = [&](Bytes memory) {
      return rules::valueOf(&memory[offset], {NumberKind::Integer, bytes, true});
    };
    const double onCpu = valueIn(results.onCpu);
    const double onDevice = valueIn(results.onDevice);
    if (std::abs(onDevice - onCpu) <= outliersAmong(std::abs(onCpu - valueIn(results.before)), tables_.arithmetic))
      continue;
    return {format("the counter at byte {} of '{}' ends at {} on the device, and at {} on the CPU", offset,
                   launch_.kernel.parameters[object].name, onDevice, onCpu),
            "the order of its atomic operations does not change that"};
  }
  return {};
}

std::vector<std::string> ResultComparison::compareElements(const Results& results) const {
  const Parameter& parameter = launch_.kernel.parameters[results.parameter];
  const Arithmetic& arithmetic = tables_.arithmetic;
  const Memory* memory = launch_.arguments[results.parameter].memory.get();
  const ImageFacts* image = memory && memory->facts().isImage() ? &memory->facts().image : nullptr;
  const std::optional<ElementLayout> known =
      image ? rules::layoutOf(*image) : layoutAsStored(parameter, uses_[results.parameter]);
  if (!known && arithmetic.roundedKinds != 0) return {};
  const ElementLayout layout = known.value_or(rules::layoutOf(rules::ScalarType()));

  const double relative = relativeTolerance(arithmetic, layout);
  const double typical = typicalMagnitude(results.onCpu, layout, results.before) + kShareOfInputs * typicalInput_;
  // Even a plain copy into an image may round.
  const rules::Tolerance tolerance{relative, relative * typical, relative != 0 || image};
  const rules::Differences differences = differencesFromCpu(results.onDevice, results, layout, tolerance);
  rules::Differences changes(layout, {}, /*mostExamples=*/0);
  changes.compare(0, results.before, results.onCpu);
  const auto outliers = static_cast<size_t>(outliersAmong(static_cast<double>(changes.count()), arithmetic));
  if (differences.count() <= outliers) return {};

  const Bytes nudged = relative == 0 ? Bytes() : results.fromNudgedInputs();
  if (!nudged.empty()) {
    const rules::Tolerance narrower{relative * kShareOfTolerance, tolerance.absolute * kShareOfTolerance,
                                    tolerance.integerSteps};
    const size_t sensitive = differencesFromCpu(nudged, results, layout, narrower).count();
    if (sensitive * kDifferencesPerSensitive >= differences.count()) return {};
  } else if (relative != 0 && arithmetic.hasSteps &&
             std::ranges::none_of(std::span(tables_.uses).first(uses_.size()), &ObjectUse::isRead)) {
    // It may be making noise from its ids, out of the last bits of some function.
    return {};
  }

  std::vector notes = {format("{} element{} in '{}', of type {}; on the CPU the launch changes {}", differences.count(),
                              differences.count() == 1 ? " differs" : "s differ", parameter.name, layout.type,
                              changes.count())};
  for (const auto& [index, member, first, second] : differences.examples())
    notes.push_back(
        format("{}{} is {} on the device, and {} on the CPU", placeOf(index, parameter, image), member, first, second));
  notes.push_back(describeTolerance(tolerance, outliers));
  if (relative != 0) {
    notes.emplace_back(nudged.empty() ? "cancellation or many steps can magnify rounding beyond that, which is harmless"
                                      : "on the CPU, changing the last bits of the inputs makes no such difference");
  }
  return notes;
}

}  // namespace clarify::bridge
