#pragma once

#include "runtime/context.hpp"
#include "runtime/residency.hpp"

namespace clarify {

/// A buffer, a sub-buffer or an image. Its bytes have a place in the host's memory, which is where it is mapped.
class Memory final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Memory;

  struct Description {
    MemoryFacts facts;  ///< An image's pitches are those of the host's data or of the parent.
    void* hostPointer = nullptr;
    std::shared_ptr<Memory> parent;
    size_t offset = 0;  ///< Into the parent.
    std::vector<cl_mem_properties> properties;
    bool isStandIn = false;  ///< Another driver has the bytes, so none are allocated.
  };
  Memory(std::shared_ptr<Context> context, Description description);
  ~Memory() override;

  const MemoryFacts& facts() const { return facts_; }
  const std::shared_ptr<Memory>& parent() const { return parent_; }
  const std::vector<cl_mem_properties>& properties() const { return properties_; }
  DestructorCallbacks& destructorCallbacks() { return destructorCallbacks_; }

  /// The object that owns the bytes: this one, or its farthest ancestor.
  Memory& root() const { return *root_; }
  Storage& storage() const { return *root_->storage_; }
  std::byte* data() const { return data_; }
  /// Where a box of this object lies in the root.
  Box inRoot(Box box) const { return {box.offset + facts_.rootOffset, box.rowPitch, box.slicePitch}; }

  /// Null unless the context has another driver's device. Only the root's says where the current bytes are; that of
  /// any other object just keeps its replicas.
  Residency* residency() const { return residency_.get(); }
  /// The SVM of another driver that holds the bytes, if the root was made with CL_MEM_USE_HOST_PTR of that.
  const std::shared_ptr<Allocation>& driverSvm() const { return root_->driverSvm_; }

 private:
  void createStorage(const Description& description);
  AlignedMemory allocate(const void* contents);

  // The parent is destroyed last, so that its callbacks follow ours.
  std::shared_ptr<Memory> parent_;
  DestructorCallbacks destructorCallbacks_;
  Memory* root_;
  MemoryFacts facts_;
  std::vector<cl_mem_properties> properties_;
  std::shared_ptr<Allocation> driverSvm_;
  std::unique_ptr<Storage> storage_;  ///< Only in a root.
  std::byte* data_ = nullptr;
  std::unique_ptr<Residency> residency_;
};

}  // namespace clarify
