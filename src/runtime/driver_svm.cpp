#include "runtime/driver_svm.hpp"

#include "runtime/memory.hpp"

namespace clarify {

std::shared_ptr<Allocation> driverSvmAt(const void* address, const SvmHeap& heap) {
  const std::shared_ptr<Allocation> found = heap.find(address);
  return found && found->inDriver && !found->facts.isUsm() && address != found->data + found->size ? found : nullptr;
}

std::vector<std::shared_ptr<void>> borrowDriverSvm(const Operation& operation) {
  std::vector<std::shared_ptr<void>> loans;
  const auto borrow = [&](Allocation& allocation) {
    if (allocation.needsDriver()) loans.push_back(allocation.inDriver->lendToHost());
  };
  if (operation.as<Map>() || operation.as<Unmap>()) return loans;
  // A copy asks the driver for just its bytes.
  if (!operation.as<Copy>()) forEachAllocation(operation, borrow);
  for (const MemoryAccess& access : operation.accesses) {
    if (access.root && access.root->driverSvm()) borrow(*access.root->driverSvm());
  }
  return loans;
}

void passOnMapping(const Operation& operation, const SvmHeap& heap) {
  const auto inDriver = [](const std::shared_ptr<Allocation>& allocation, auto call) {
    if (allocation) call(*allocation->inDriver);
  };
  if (const auto* map = operation.as<SvmMap>())
    inDriver(driverSvmAt(map->pointer, heap), [&](DriverMemory& svm) { svm.map(map->pointer, map->size, map->flags); });
  if (const auto* unmap = operation.as<SvmUnmap>())
    inDriver(driverSvmAt(unmap->pointer, heap), [&](DriverMemory& svm) { svm.unmap(unmap->pointer); });
  if (const auto* map = operation.as<Map>()) {
    inDriver(map->memory->driverSvm(), [&mapping = map->mapping](DriverMemory& svm) {
      svm.map(mapping.pointer, mapping.box.end(mapping.region) - mapping.box.offset,
              CL_MAP_READ | (mapping.writes ? CL_MAP_WRITE : 0));
    });
  }
  if (const auto* unmap = operation.as<Unmap>())
    inDriver(unmap->memory->driverSvm(), [&](DriverMemory& svm) { svm.unmap(unmap->mapping.pointer); });
}

}  // namespace clarify
