#include "runtime/coherence.hpp"

#include "runtime/memory.hpp"

namespace clarify {
namespace {

Residency* residencyOf(const MemoryAccess& access) { return access.root ? access.root->residency() : nullptr; }

bool needsOldContents(const MemoryAccess& access) {
  if (access.mode != MemoryAccess::Mode::Overwrite) return true;
  // An image moves as a whole, so the rest of it must be there before a part is written.
  const MemoryFacts& facts = access.root->facts();
  return facts.isImage() && volumeOf(access.region) != volumeOf(facts.image.size) * facts.image.pixelBytes;
}

}  // namespace

Ranges rangesToMove(const MemoryAccess& access) {
  const MemoryFacts& facts = access.root->facts();
  return facts.isImage() && volumeOf(access.region) != 0 ? Ranges{{0, facts.size}} : access.ranges();
}

void fetchInputs(const Operation& operation, const ReplicaFinder& replicaOf) {
  for (const MemoryAccess& access : operation.accesses) {
    if (Residency* residency = residencyOf(access); residency && needsOldContents(access))
      residency->fetch(rangesToMove(access), replicaOf(*access.root));
  }
}

void invalidateOtherCopies(const Operation& operation, const ReplicaFinder& replicaOf) {
  for (const MemoryAccess& access : operation.accesses) {
    if (Residency* residency = residencyOf(access); residency && access.writes())
      residency->noteWrite(rangesToMove(access), replicaOf(*access.root));
  }
}

}  // namespace clarify
