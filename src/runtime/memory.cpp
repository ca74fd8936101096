#include "runtime/memory.hpp"

#include <cstring>

#include "protocol/launch_abi.hpp"
#include "rules/buffers.hpp"
#include "runtime/transfers.hpp"
#include "support/settings.hpp"

namespace clarify {

Memory::Memory(std::shared_ptr<Context> context, Description description)
    : Object(kKind, std::move(context)),
      parent_(std::move(description.parent)),
      facts_(description.facts),
      properties_(std::move(description.properties)) {
  facts_.root = parent_ ? parent_->facts_.root : this;
  if (parent_) {
    facts_.rootOffset = parent_->facts_.rootOffset + description.offset;
    data_ = parent_->data_ + description.offset;
  } else if (facts_.flags & CL_MEM_USE_HOST_PTR) {
    data_ = static_cast<std::byte*>(description.hostPointer);
  } else if (!description.isStandIn) {
    allocate(description.hostPointer);
  }
  if (this->context()->isBridged())
    residency_ = std::make_unique<Residency>(facts_.size, description.hostPointer != nullptr);
  if (!settings().checks) return;
  // Writes to an image are not followed pixel by pixel.
  allocation_ =
      parent_ ? parent_->allocation_
              : std::make_shared<checker::Allocation>(data_, facts_.size, description.hostPointer || facts_.isImage());
}

void Memory::allocate(const void* contents) {
  ImageFacts& image = facts_.image;
  const Box given{0, image.rowPitch, image.slicePitch};
  if (facts_.isImage()) {
    image.rowPitch = image.size[0] * image.pixelBytes;
    image.slicePitch = image.rowPitch * image.size[1];
    facts_.size = image.slicePitch * image.size[2];
  }
  rules::checkMemoryIsLeft(facts_.size, context()->allocatedBytes(), context()->deviceFacts());
  try {
    storage_ = AlignedMemory(facts_.size, kBlockAlignment);
  } catch (const std::bad_alloc&) {
    Refusal(Rule::OutOfMemory, CL_MEM_OBJECT_ALLOCATION_FAILURE, "the host cannot provide {} bytes", facts_.size)
        .raise();
  }
  context()->allocatedBytes() += storage_.size();
  data_ = storage_.data();
  if (contents && facts_.isImage()) {
    copyBox(data_, {0, image.rowPitch, image.slicePitch}, contents, given,
            {image.rowPitch, image.size[1], image.size[2]});
  } else if (contents) {
    std::memcpy(data_, contents, facts_.size);
  }
}

void Memory::assumeWritten() const {
  if (!allocation_) return;
  const std::lock_guard lock(checker::allocationsMutex());
  checker::followTransfer(touch(lineAt(0), lineOf(facts_.size), true), nullptr);
}

Memory::~Memory() {
  if (parent_) mappings().removeAllOf(this);
  context()->allocatedBytes() -= storage_.size();
}

}  // namespace clarify
