#include "runtime/memory.hpp"

#include "protocol/launch_abi.hpp"
#include "rules/buffers.hpp"
#include "rules/images.hpp"
#include "runtime/driver_svm.hpp"
#include "runtime/host_execution.hpp"

namespace clarify {

Memory::Memory(std::shared_ptr<Context> context, Description description)
    : Object(kKind, std::move(context)),
      parent_(std::move(description.parent)),
      root_(parent_ ? parent_->root_ : this),
      facts_(description.facts),
      properties_(std::move(description.properties)) {
  if (parent_) {
    facts_.rootOffset = parent_->facts_.rootOffset + description.offset;
  } else {
    createStorage(description);
  }
  if (storage().data) data_ = storage().data + facts_.rootOffset;
  if (this->context()->isBridged())
    residency_ = std::make_unique<Residency>(facts_.size, description.hostPointer != nullptr);
  if (storage_) this->context()->allocatedBytes() += storage_->owned.size();
}

Memory::~Memory() {
  storage().mappings.removeAllOf(this);
  if (!destructorCallbacks_.isEmpty()) context()->notify(&Observer::destructionAnnounced, storage());
  if (!storage_) return;
  context()->notify(&Observer::storageDestroyed, *storage_);
  context()->allocatedBytes() -= storage_->owned.size();
}

void Memory::createStorage(const Description& description) {
  const auto kind = facts_.isImage() ? Storage::Kind::Image : Storage::Kind::Buffer;
  if (facts_.flags & CL_MEM_USE_HOST_PTR) driverSvm_ = driverSvmAt(description.hostPointer, context()->svm());
  std::optional<HostData> given;
  if (description.hostPointer && context()->isObserved()) {
    const auto address = reinterpret_cast<uintptr_t>(description.hostPointer);
    given = {{address, address + rules::usedBytes(facts_)}, facts_.flags};
    // The host need not be able to read SVM that is not mapped.
    if (!driverSvm_) context()->notify(&Observer::hostDataOffered, *given);
  }
  if (facts_.flags & CL_MEM_USE_HOST_PTR) {
    storage_ = std::make_unique<Storage>(kind, description.hostPointer, facts_.size);
  } else if (description.isStandIn) {
    storage_ = std::make_unique<Storage>(kind, nullptr, facts_.size);
  } else {
    storage_ = std::make_unique<Storage>(kind, allocate(description.hostPointer));
  }
  context()->notify(&Observer::storageCreated, *storage_, given);
}

AlignedMemory Memory::allocate(const void* contents) {
  ImageFacts& image = facts_.image;
  const Box given{0, image.rowPitch, image.slicePitch};
  if (facts_.isImage()) {
    image.rowPitch = image.size[0] * image.pixelBytes;
    image.slicePitch = image.rowPitch * image.size[1];
    facts_.size = image.slicePitch * image.size[2];
  }
  rules::checkMemoryIsLeft(facts_.size, context()->allocatedBytes(), context()->deviceFacts());
  AlignedMemory memory;
  try {
    memory = AlignedMemory(facts_.size, kBlockAlignment);
  } catch (const std::bad_alloc&) {
    Refusal(Rule::OutOfMemory, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host cannot provide {} bytes", facts_.size)
        .raise();
  }
  if (contents && facts_.isImage()) {
    copyBox(memory.data(), {0, image.rowPitch, image.slicePitch}, contents, given,
            {image.rowPitch, image.size[1], image.size[2]});
  } else if (contents) {
    copyBytes(memory.data(), static_cast<const std::byte*>(contents), facts_.size,
              context()->devices().front()->executor());
  }
  return memory;
}

}  // namespace clarify
