#include "runtime/order.hpp"

#include "runtime/memory.hpp"

namespace clarify {

Access::Access(const Place& place, const Size3& region, Kind kind) : root(rootOf(place.owner)), kind(kind) {
  if (volumeOf(region) == 0) return;
  if (!root->facts().isImage()) {
    ranges = checker::rangesOf(place.owner->inRoot(place.box), region);
    return;
  }
  // An image moves as a whole, so the rest must be there before a part is written.
  const ImageFacts& image = root->facts().image;
  ranges = {{0, root->facts().size}};
  if (kind == Kind::Overwrite && volumeOf(region) != volumeOf(image.size) * image.pixelBytes) this->kind = Kind::Change;
}

Access::Access(const std::shared_ptr<Memory>& memory, Kind kind)
    : Access({memory, lineAt(0)}, lineOf(memory->facts().size), kind) {}

void Order::fetch(const Locator& replicaOf) const {
  for (const auto& [root, ranges, kind] : accesses) {
    if (kind != Access::Kind::Overwrite) root->residency()->fetch(ranges, replicaOf(*root));
  }
}

void Order::noteWrites(const Locator& replicaOf) const {
  for (const auto& [root, ranges, kind] : accesses) {
    if (kind != Access::Kind::Read) root->residency()->noteWrite(ranges, replicaOf(*root));
  }
}

std::vector<Access> accessesOf(const Launch& launch) {
  std::vector<Access> accesses;
  accesses.reserve(launch.arguments.size());
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const bool writes = launch.kernel.parameters[i].mayBeWritten;
    if (const auto& memory = launch.arguments[i].memory)
      accesses.emplace_back(memory, writes ? Access::Kind::Change : Access::Kind::Read);
  }
  return accesses;
}

}  // namespace clarify
