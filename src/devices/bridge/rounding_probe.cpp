#include "devices/bridge/rounding_probe.hpp"

#include <random>

#include "devices/bridge/stand_ins.hpp"
#include "devices/cpu/checked_run.hpp"
#include "rules/differences.hpp"

namespace clarify::bridge {
namespace {

/// Gives how many numbers it has changed. Round ones stay, since they are often exact and may count or index.
size_t nudge(std::span<std::byte> bytes, const rules::ElementLayout& layout) {
  constexpr unsigned kLargestChange = 7;
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): each run must report the same.
  size_t count = 0;
  for (size_t element = 0; element + layout.size <= bytes.size(); element += layout.size) {
    for (const auto& [name, offset, type] : layout.scalars) {
      std::byte& lowest = bytes[element + offset];
      const bool isRound = lowest == std::byte{0};
      if (type.kind != NumberKind::Floating || isRound || !std::isnormal(rules::valueOf(&lowest, type))) continue;
      lowest ^= static_cast<std::byte>(1 + random() % kLargestChange);
      ++count;
    }
  }
  return count;
}

}  // namespace

std::vector<std::vector<std::byte>> runWithNudgedInputs(const Launch& launch, const CheckTables& tables,
                                                        std::span<const std::span<const std::byte>> inputs,
                                                        cpu::CpuDevice& cpu) {
  if (tables.followsUnknownPointers) return {};
  Launch probe = launch;
  std::string printed;
  probe.heldOutput = &printed;
  size_t nudged = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& parameter = launch.kernel.parameters[i];
    if (parameter.kind == ParameterKind::Image && parameter.mayBeWritten) return {};
    if (parameter.kind == ParameterKind::Image || inputs[i].empty()) continue;
    std::shared_ptr<Allocation> copy = makeStandIn(AllocationKind::Svm, inputs[i].size(), {});
    std::ranges::copy(inputs[i], copy->data);
    const size_t offset = offsetInAllocation(launch.arguments[i]);
    if (tables.uses[i].isRead)
      nudged += nudge(std::span(copy->data, copy->size).subspan(offset), rules::layoutOf(parameter));
    pointAt(probe.arguments[i], std::move(copy), offset);
  }
  if (nudged == 0) return {};
  // The new numbers may lead outside a buffer, so this run is checked too.
  cpu.prepareCheckedLaunch(probe)->run();
  std::vector<std::vector<std::byte>> results(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::shared_ptr<Allocation>& copy = probe.arguments[i].svm;
    if (copy && launch.kernel.parameters[i].mayBeWritten) results[i].assign(copy->data, copy->data + copy->size);
  }
  return results;
}

}  // namespace clarify::bridge
