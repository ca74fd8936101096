#include "runtime/svm_heap.hpp"

#include "protocol/launch_abi.hpp"
#include "support/settings.hpp"

namespace clarify {

void* SvmHeap::allocate(size_t size, size_t alignment) {
  AlignedMemory memory(size, std::max(alignment, kBlockAlignment));
  void* pointer = memory.data();
  // The host's writes cannot be seen, so all of it counts as written.
  auto checked = settings().checks ? std::make_shared<checker::Allocation>(memory.data(), size, true) : nullptr;
  const std::lock_guard lock(mutex_);
  allocations_.emplace(reinterpret_cast<uintptr_t>(pointer), Allocation{size, std::move(memory), std::move(checked)});
  largest_ = std::max(largest_.load(), size);
  return pointer;
}

void SvmHeap::note(const void* pointer, size_t size) {
  const std::lock_guard lock(mutex_);
  allocations_[reinterpret_cast<uintptr_t>(pointer)] = {size, {}};
}

bool SvmHeap::free(const void* pointer) {
  const std::lock_guard lock(mutex_);
  return allocations_.erase(reinterpret_cast<uintptr_t>(pointer)) != 0;
}

std::optional<size_t> SvmHeap::bytesFrom(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return std::nullopt;
  const auto& [start, allocation] = *std::prev(after);
  return address - start <= allocation.size ? std::optional(start + allocation.size - address) : std::nullopt;
}

std::vector<std::shared_ptr<checker::Allocation>> SvmHeap::checkedAllocations() const {
  if (!settings().checks) return {};
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<checker::Allocation>> all;
  all.reserve(allocations_.size());
  for (const auto& [start, allocation] : allocations_) all.push_back(allocation.checked);
  return all;
}

}  // namespace clarify
