#pragma once

#include "rules/transfers.hpp"
#include "runtime/context.hpp"
#include "runtime/mapping_table.hpp"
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
    bool isStandIn = false;  ///< Another driver has the bytes.
  };
  Memory(std::shared_ptr<Context> context, Description description);
  ~Memory() override;

  const MemoryFacts& facts() const { return facts_; }
  std::byte* data() const { return data_; }
  const std::shared_ptr<Memory>& parent() const { return parent_; }
  const std::vector<cl_mem_properties>& properties() const { return properties_; }
  DestructorCallbacks& destructorCallbacks() { return destructorCallbacks_; }

  /// The box as it lies in the object that owns the bytes.
  Box inRoot(Box box) const { return {box.offset + facts_.rootOffset, box.rowPitch, box.slicePitch}; }

  /// Null unless the context is bridged. That of a part or a view only keeps its replicas.
  Residency* residency() const { return residency_.get(); }

  /// Null without the checker.
  const std::shared_ptr<checker::Allocation>& allocation() const { return allocation_; }
  checker::Touch touch(const Box& box, const Size3& region, bool writes) const {
    return {allocation_, checker::rangesOf(inRoot(box), region), writes};
  }
  /// For code whose writes the checker cannot see.
  void assumeWritten() const;

  /// These are shared with the parent, and with its other sub-buffers and images.
  MappingTable& mappings() const { return parent_ ? parent_->mappings() : mappings_; }

 private:
  void allocate(const void* contents);

  // The parent goes last, so that its callbacks follow ours.
  std::shared_ptr<Memory> parent_;
  DestructorCallbacks destructorCallbacks_;
  MemoryFacts facts_;
  std::vector<cl_mem_properties> properties_;
  AlignedMemory storage_;
  std::byte* data_ = nullptr;
  std::unique_ptr<Residency> residency_;
  std::shared_ptr<checker::Allocation> allocation_;
  mutable MappingTable mappings_;
};

/// The object that owns the bytes: this one, or its farthest ancestor.
inline const std::shared_ptr<Memory>& rootOf(const std::shared_ptr<Memory>& memory) {
  return memory->parent() ? rootOf(memory->parent()) : memory;
}

}  // namespace clarify
