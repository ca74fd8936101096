#include "devices/bridge/stand_ins.hpp"

#include "checker/shadow.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::bridge {

std::shared_ptr<Allocation> makeStandIn(AllocationKind kind, size_t size, Origin madeBy) {
  auto standIn = std::make_shared<Allocation>(kind, AlignedMemory(size, kBlockAlignment), madeBy);
  standIn->shadow = std::make_shared<checker::Shadow>(standIn->data, standIn->size, /*isWritten=*/true);
  return standIn;
}

size_t offsetInAllocation(const Argument& argument) {
  if (!argument.svm) return 0;
  const std::byte* pointer = nullptr;
  argument.bytes.copy(reinterpret_cast<char*>(&pointer), sizeof pointer);
  return pointer - argument.svm->data;
}

void pointAt(Argument& argument, std::shared_ptr<Allocation> allocation, size_t offset) {
  const std::byte* pointer = allocation->data + offset;
  argument = {.bytes = std::string(reinterpret_cast<const char*>(&pointer), sizeof pointer),
              .svm = std::move(allocation)};
}

}  // namespace clarify::bridge
