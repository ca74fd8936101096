#include "runtime/transfers.hpp"

#include <atomic>
#include <cstring>

#include "runtime/memory.hpp"
#include "runtime/order.hpp"
#include "support/arithmetic.hpp"
#include "support/settings.hpp"

namespace clarify {
namespace {

bool isBrief(const Size3& region) {
  constexpr size_t kBriefBytes = 32768;
  return region[0] * region[1] * region[2] <= kBriefBytes;
}

template <class Visit>
void forEachRow(const Size3& region, Visit visit) {
  for (size_t slice = 0; slice < region[2]; ++slice) {
    for (size_t row = 0; row < region[1]; ++row) {
      visit([&](const Box& box) { return box.offset + slice * box.slicePitch + row * box.rowPitch; });
    }
  }
}

void fillRow(std::byte* row, size_t bytes, const std::string& pattern) {
  if (pattern.find_first_not_of(pattern.front()) == std::string::npos) {
    std::memset(row, pattern.front(), bytes);
    return;
  }
  // Doubling up to a block that stays in the cache, and repeating that.
  constexpr size_t kBlock = 16384;
  size_t done = std::min(pattern.size(), bytes);
  std::memcpy(row, pattern.data(), done);
  while (done < bytes) {
    const size_t count = std::min({done, bytes - done, kBlock});
    std::memcpy(row + done, row, count);
    done += count;
  }
}

/// One core cannot keep the memory busy. Pieces are few and long, since those are what the C library copies fastest.
size_t piecesOf(const Place& to, const Place& from, const Size3& region) {
  constexpr size_t kShortestPiece = size_t{1} << 20;
  constexpr size_t kMostPieces = 8;
  const auto address = [](const Place& place) { return reinterpret_cast<uintptr_t>(place.start) + place.box.offset; };
  const bool overlap = std::max(address(to), address(from)) - std::min(address(to), address(from)) < region[0];
  return region[1] * region[2] != 1 || overlap ? 1 : std::min(region[0] / kShortestPiece, kMostPieces);
}

std::function<void()> copyInPieces(Place to, Place from, size_t bytes, size_t pieces) {
  const size_t length = roundUp(divideRoundingUp(bytes, pieces), size_t{4096});
  return [to = std::move(to), from = std::move(from), bytes, length, next = std::make_shared<std::atomic<size_t>>(0)] {
    for (size_t at = next->fetch_add(length); at < bytes; at = next->fetch_add(length))
      std::memcpy(to.start + to.box.offset + at, from.start + from.box.offset + at, std::min(length, bytes - at));
  };
}

/// The target comes first.
std::shared_ptr<checker::Effects> effectsOn(std::initializer_list<const Place*> places, const Size3& region) {
  if (!settings().checks) return nullptr;
  auto effects = std::make_shared<checker::Effects>();
  for (const Place* place : places) {
    const bool writes = effects->touches.empty();
    const Box addresses{reinterpret_cast<size_t>(place->start) + place->box.offset, place->box.rowPitch,
                        place->box.slicePitch};
    effects->touches.push_back(place->owner ? place->owner->touch(place->box, region, writes)
                                            : checker::Touch{nullptr, checker::rangesOf(addresses, region), writes});
  }
  return effects;
}

bool isBridged(const Place& place) { return place.owner && place.owner->residency(); }

Work mappingWork(checker::Effects::Kind kind, const std::shared_ptr<Memory>& memory, const Mapping& mapping,
                 std::optional<Access::Kind> access) {
  Work work = noWork({memory});
  if (settings().checks) {
    work.effects = std::make_shared<checker::Effects>(
        checker::Effects{kind, {rootOf(memory)->touch(mapping.box, mapping.region, mapping.writes)}});
  }
  if (access && memory->residency()) {
    work.order = std::make_shared<Order>(Order{{{{rootOf(memory), mapping.box}, mapping.region, *access}}});
    work.isBrief = *access != Access::Kind::Read;
  }
  return work;
}

}  // namespace

void copyBox(void* to, const Box& toBox, const void* from, const Box& fromBox, const Size3& region) {
  forEachRow(region, [&](auto offsetIn) {
    // A buffer that uses a host pointer may be read into that very pointer.
    std::memmove(static_cast<std::byte*>(to) + offsetIn(toBox), static_cast<const std::byte*>(from) + offsetIn(fromBox),
                 region[0]);
  });
}

Place::Place(std::shared_ptr<Memory> memory, const Box& box)
    : start(memory->data()), box(box), owner(std::move(memory)) {}

Work copyWork(Place to, Place from, const Size3& region) {
  Work work{.isBrief = isBrief(region), .effects = effectsOn({&to, &from}, region)};
  if (isBridged(to) || isBridged(from)) {
    work.order = std::make_shared<Order>(Order{.action = Order::Copy{to, from, region}});
    if (from.owner) work.order->accesses.emplace_back(from, region, Access::Kind::Read);
    if (to.owner) work.order->accesses.emplace_back(to, region, Access::Kind::Overwrite);
  }
  if (const size_t pieces = piecesOf(to, from, region); pieces > 1) {
    work.helpers = pieces - 1;
    work.run = copyInPieces(std::move(to), std::move(from), region[0], pieces);
    return work;
  }
  work.run = [to = std::move(to), from = std::move(from), region] {
    copyBox(to.start, to.box, from.start, from.box, region);
  };
  return work;
}

Work fillWork(Place to, const Size3& region, std::string pattern, std::string colour) {
  Work work{.isBrief = isBrief(region), .effects = effectsOn({&to}, region)};
  if (isBridged(to)) {
    work.order = std::make_shared<Order>(
        Order{{{to, region, Access::Kind::Overwrite}}, Order::Fill{to, region, pattern, std::move(colour)}});
  }
  work.run = [to = std::move(to), region, pattern = std::move(pattern)] {
    forEachRow(region, [&](auto offsetIn) { fillRow(to.start + offsetIn(to.box), region[0], pattern); });
  };
  return work;
}

Work noWork(std::vector<std::shared_ptr<Memory>> kept) {
  return {[kept = std::move(kept)] {}, true};
}

Work mapWork(const std::shared_ptr<Memory>& memory, const Mapping& mapping, bool keepsContents) {
  // A part of an image cannot be invalidated alone.
  const bool fetches = keepsContents || memory->facts().isImage();
  return mappingWork(checker::Effects::Kind::Map, memory, mapping,
                     fetches ? std::optional(Access::Kind::Read) : std::nullopt);
}

Work unmapWork(const std::shared_ptr<Memory>& memory, const Mapping& mapping) {
  return mappingWork(checker::Effects::Kind::Unmap, memory, mapping,
                     mapping.writes ? std::optional(Access::Kind::Overwrite) : std::nullopt);
}

Work migrationWork(std::vector<std::shared_ptr<Memory>> objects, cl_mem_migration_flags flags) {
  if (!objects.front()->residency() || (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED))
    return noWork(std::move(objects));
  const auto order = std::make_shared<Order>();
  for (const auto& memory : objects) order->accesses.emplace_back(memory, Access::Kind::Read);
  if (!(flags & CL_MIGRATE_MEM_OBJECT_HOST)) order->action.emplace<Order::Migrate>();
  return {.run = [] {}, .order = order};
}

}  // namespace clarify
