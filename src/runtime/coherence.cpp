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
    Residency* residency = residencyOf(access);
    if (!residency || !needsOldContents(access)) continue;
    Replica* place = replicaOf(*access.root);
    if (!residency->isAllCurrent(place)) residency->fetch(rangesToMove(access), place);
  }
}

void invalidateOtherCopies(const Operation& operation, const ReplicaFinder& replicaOf) {
  for (const MemoryAccess& access : operation.accesses) {
    Residency* residency = residencyOf(access);
    if (!residency || !access.writes()) continue;
    const Replica* place = replicaOf(*access.root);
    if (!residency->isAllOnlyAt(place)) residency->noteWrite(rangesToMove(access), place);
  }
}

}  // namespace clarify
