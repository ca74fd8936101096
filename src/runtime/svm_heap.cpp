#include "runtime/svm_heap.hpp"

namespace clarify {

void SvmHeap::add(std::shared_ptr<Storage> allocation) {
  const auto start = reinterpret_cast<uintptr_t>(allocation->data);
  const std::lock_guard lock(mutex_);
  largest_ = std::max(largest_.load(), allocation->size);
  allocations_[start] = std::move(allocation);
}

bool SvmHeap::startsAllocation(const void* pointer) const {
  const std::lock_guard lock(mutex_);
  return allocations_.contains(reinterpret_cast<uintptr_t>(pointer));
}

bool SvmHeap::remove(const void* pointer) {
  const std::lock_guard lock(mutex_);
  return allocations_.erase(reinterpret_cast<uintptr_t>(pointer)) != 0;
}

std::shared_ptr<Storage> SvmHeap::find(const void* pointer) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const std::lock_guard lock(mutex_);
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return address - start <= allocation->size ? allocation : nullptr;
}

std::optional<size_t> SvmHeap::bytesFrom(const void* pointer) const {
  const std::shared_ptr<Storage> allocation = find(pointer);
  if (!allocation) return std::nullopt;
  return allocation->data + allocation->size - static_cast<const std::byte*>(pointer);
}

}  // namespace clarify
