#include "checker/group_screen.hpp"

namespace clarify::checker {
namespace {

unsigned firstLane(uint64_t mask) { return std::countr_zero(mask); }
unsigned lastLane(uint64_t mask) { return std::bit_width(mask) - 1; }

}  // namespace

// NOLINTNEXTLINE(*-member-init): the lanes' operands are large, and the code writes them before each call
GroupScreen::GroupScreen(const LaunchContext& context, PassState& pass)
    : context_(context),
      sites_(context.tables.sites.data()),
      pass_(pass),
      objects_(context, pass.journal),
      journal_(pass.journal, context.launch, context.tables.hasGlobalBarriers),
      bounds_(objects_.namedCount()),
      local_(context, objects_, pass.checks()),
      copies_(journal_, local_, volumeOf(context.launch.groupSize)) {
  strided = onStrided;
  scattered = onScattered;
  converge = onConverge;
  abandon = [](ScreenHooks* self) { static_cast<GroupScreen*>(self)->abandonGroup(); };
  locate = onLocate;
  localMarksDistance = local_.marksDistance();
  bounds = bounds_.data();
  for (uint32_t number = 0; number < objects_.namedCount(); ++number) prepare(*objects_.find(number));
}

void GroupScreen::prepare(TrackedObject& object) {
  bool followsReads = object.isWriteOnly;
  bool followsWrites = object.isReadOnly;
  if (const JournalArea* area = object.area) {
    followsReads |=
        area->followsReads || (pass_.checks().has(Check::Uninitialised) && !area->shadow->unwritten.isEmpty());
    followsWrites |= area->followsWrites;
  }
  const uint64_t size = object.base ? object.size : 0;
  bounds_[object.number] = {reinterpret_cast<uintptr_t>(object.base),
                            {followsReads ? 0 : size, followsWrites ? 0 : size}};
}

GroupScreen::Suspicions GroupScreen::screen(uint64_t group, const std::function<void()>& runCode) {
  beginGroup(group);
  // NOLINTNEXTLINE(*-err52-cpp): no exception can pass through generated code
  if (setjmp(exit_) == 0) {
    runCode();
    if (!haveConverged(group) || !copies_.isIdle()) suspect();
  }
  Suspicions raised{};
  std::ranges::transform(suspicions, raised.begin(), [](uint64_t bits) { return bits != 0; });
  return raised;
}

void GroupScreen::abandonGroup() {
  suspect();
  // Other groups may be waiting for this one.
  if (context_.tables.communicates) pass_.giveUp();
  std::longjmp(exit_, 1);  // NOLINT(*-err52-cpp)
}

void GroupScreen::beginGroup(uint64_t group) {
  suspicions = {};
  journal_.beginGroup(group);
  local_.beginGroup();
  copies_.beginGroup();
  for (const size_t scope : {0, 1}) {
    if (std::exchange(hasPaths_[scope], false)) std::ranges::fill(paths_[scope], 0);
  }
}

bool GroupScreen::haveConverged(uint64_t group) {
  if (!hasPaths_[0] && !hasPaths_[1]) return true;
  const uint32_t items = context_.itemsInGroup(group);
  for (const size_t scope : {0, 1}) {
    const uint32_t width = scope == 0 ? items : context_.subGroupWidth();
    for (uint32_t first = 0; hasPaths_[scope] && first < items; first += width) {
      const uint32_t* paths = paths_[scope].data() + first;
      if (!std::equal(paths + 1, paths + std::min(width, items - first), paths)) return false;
    }
  }
  return true;
}

void GroupScreen::onConverge(ScreenHooks* self, uint32_t site, uint32_t shared, uint32_t item, uint64_t mask) {
  GroupScreen& screen = *static_cast<GroupScreen*>(self);
  const SiteKind kind = screen.sites_[site].kind;
  const size_t scope = kind == SiteKind::SubGroupBarrier;
  if (!std::exchange(screen.hasPaths_[scope], true)) {
    screen.paths_[scope].resize(volumeOf(screen.context_.launch.groupSize) + kMostScreenedLanes);
  }
  uint32_t* paths = screen.paths_[scope].data() + item;
  const auto extend = [&](auto path) { return (path << 5) + path + (site + 1 + shared); };
  if ((mask & (mask + 1)) == 0 && std::countr_one(mask) % 4 == 0) {
    for (; mask != 0; mask >>= 4, paths += 4) {
      const auto extended = extend(stamps::load<stamps::Four>(paths));
      std::memcpy(paths, &extended, sizeof extended);
    }
  } else {
    for (; mask != 0; mask &= mask - 1) paths[firstLane(mask)] = extend(paths[firstLane(mask)]);
  }
  // The vector with the first work-item is the first to leave a barrier.
  if (item != 0) return;
  if (kind == SiteKind::CopyStart) return screen.copies_.announce(shared);
  if (kind == SiteKind::CopyWait) return screen.copies_.await(shared);
  if (shared & kLocalFence) screen.local_.passBarrier();
  if (shared & kGlobalFence) screen.journal_.passGlobalBarrier();
  if (!screen.copies_.isIdle()) screen.copies_.passBarrier();
}

uint32_t GroupScreen::onLocate(ScreenHooks* self, uintptr_t address, uint32_t mayBeUnknown) {
  return static_cast<GroupScreen*>(self)->objects_.locate(address, mayBeUnknown != 0);
}

[[gnu::always_inline]] inline TrackedObject* GroupScreen::objectFor(uint32_t number, const CheckSite& site) {
  TrackedObject* object = objects_.find(number);
  if (number == kIgnoredObject || (object && !object->base && object->variable)) return nullptr;
  if (!object || !object->base || site.bytes > object->size) abandonGroup();
  if (site.kind != SiteKind::Read || site.isVolatile) {
    // A loop may be waiting for a group that will never run.
    if (pass_.isGivenUp() || (object->isReadOnly && isWrite(modeOf(site)))) abandonGroup();
  }
  if (object->isUndeclared || (object->isWriteOnly && !isWrite(modeOf(site)))) suspect();
  return object;
}

/// Whether atomics of a narrow scope race depends on their groups, which the RaceDetector decides.
AccessMode GroupScreen::screenedMode(const Lanes& lanes) const {
  const AccessMode mode = modeOf(lanes.site);
  return mode == AccessMode::AtomicWrite && lanes.object.area && context_.tables.hasNarrowAtomics ? AccessMode::Write
                                                                                                  : mode;
}

/// The run's stamp is the number of its first work-item, and its offset counts from the start of the object.
template <AccessMode kMode>
[[gnu::always_inline]] inline Noticed GroupScreen::record(TrackedObject& object, LaneRun run) {
  if (object.area)
    return journal_.record<kMode>(*object.area,
                                  {object.start + run.begin, run.bytes, run.lanes, journal_.stampOf(run.stamp)});
  return object.space == MemorySpace::Local ? local_.record<kMode>(object, run) : Noticed();
}

void GroupScreen::noticeRace(const TrackedObject& object) {
  if (repeatedRace_ == &object) return;
  if (pass_.repeatsRaceOn(object)) {
    repeatedRace_ = &object;
  } else if (object.area) {
    pass_.giveUp();
  } else {
    suspect();
  }
}

/// The first work-item makes the copy for all.
void GroupScreen::screenGroupCopy(const Lanes& lanes, size_t offset) {
  std::array<uint64_t, 2> countAndStride{};
  std::memcpy(countAndStride.data(), values.data(), sizeof countAndStride);
  const auto [count, stride] = countAndStride;
  if (lanes.item != 0 || (lanes.mask & 1) == 0 || count == 0) return;
  const CopyScreen::Side side{&lanes.object, offset, lanes.site.bytes,
                              count,         stride, lanes.site.kind == SiteKind::Write};
  const std::optional<Range> extent = side.extent();
  if (!extent) abandonGroup();
  const Noticed noticed = copies_.start(side, *extent);
  if (noticed.readsUnwritten) suspect();
  if (noticed.races) noticeRace(lanes.object);
}

/// `noticed.overwrites` has a bit for each lane of the vector.
template <class OffsetOf>
[[gnu::noinline]] void GroupScreen::judge(const Lanes& lanes, const Noticed& noticed, OffsetOf offsetOf) {
  if (noticed.readsUnwritten && lanes.site.kind != SiteKind::AtomicWrite) suspect();
  bool races = noticed.races || (noticed.overwrites != 0 && !lanes.site.hasValue);
  const size_t bytes = lanes.site.bytes;
  for (uint64_t left = noticed.overwrites; left != 0 && !races; left &= left - 1) {
    const unsigned lane = firstLane(left);
    const std::byte* before = lanes.object.base + offsetOf(lane);
    // The earlier lanes have not stored their values yet.
    for (uint64_t earlier = lanes.mask & ((uint64_t{1} << lane) - 1); earlier != 0;
         earlier ^= uint64_t{1} << lastLane(earlier)) {
      const size_t distance = offsetOf(lastLane(earlier)) - offsetOf(lane);
      if (distance + bytes - 1 >= 2 * bytes - 1) continue;
      races = distance != 0;
      before = values.data() + lastLane(earlier) * bytes;
      break;
    }
    races |= !isSameAsStored(before, values.data() + lane * bytes, bytes);
  }
  if (races) noticeRace(lanes.object);
}

template <AccessMode kMode>
[[gnu::always_inline]] inline void GroupScreen::screenStrided(const Lanes& lanes, size_t offset, int64_t stride) {
  const uint32_t bytes = lanes.site.bytes;
  const auto offsetOf = [=](unsigned lane) { return offset + lane * stride; };
  const size_t last = lanes.object.size - bytes;
  if (offsetOf(firstLane(lanes.mask)) > last || offsetOf(lastLane(lanes.mask)) > last) abandonGroup();
  uint64_t left = lanes.mask;
  // Two work-items stand for any number that do the same.
  if (stride == 0 && kMode != AccessMode::Write) left = (left & -left) | uint64_t{1} << lastLane(left);
  Noticed all;
  while (left != 0) {
    const unsigned lane = firstLane(left);
    const uint32_t count = stride == bytes ? std::countr_one(left >> lane) : 1;
    left &= count == 1 ? left - 1 : left + (left & -left);
    all.add(record<kMode>(lanes.object, {offsetOf(lane), bytes, count, lanes.item + lane}), lane);
  }
  if (all.isAnything()) judge(lanes, all, offsetOf);
}

template <AccessMode kMode>
void GroupScreen::screenScattered(const Lanes& lanes) {
  const uint32_t bytes = lanes.site.bytes;
  const auto offsetOf = [this, base = reinterpret_cast<uintptr_t>(lanes.object.base)](unsigned lane) {
    return addresses[lane] - base;
  };
  Noticed all;
  for (uint64_t left = lanes.mask; left != 0; left &= left - 1) {
    const unsigned lane = firstLane(left);
    const size_t offset = offsetOf(lane);
    if (offset > lanes.object.size - bytes) abandonGroup();
    all.add(record<kMode>(lanes.object, {offset, bytes, 1, lanes.item + lane}), lane);
  }
  if (all.isAnything()) judge(lanes, all, offsetOf);
}

template <class AddressOf>
bool GroupScreen::isWithinLimit(uint32_t site, uint32_t object, uint64_t mask, AddressOf addressOf) const {
  const CheckSite& where = sites_[site];
  if (where.limit == ScreenLimit::None || object >= bounds_.size()) return false;
  const uint64_t limit = bounds_[object].limits[static_cast<size_t>(where.limit)];
  if (limit < where.bytes) return false;
  uint64_t furthest = 0;
  for (; mask != 0; mask &= mask - 1) furthest = std::max(furthest, addressOf(firstLane(mask)) - bounds_[object].base);
  return furthest <= limit - where.bytes;
}

void GroupScreen::onStrided(ScreenHooks* self, uint32_t site, uint32_t object, uint32_t item, uint64_t mask,
                            uintptr_t address, int64_t stride) {
  GroupScreen& screen = *static_cast<GroupScreen*>(self);
  const CheckSite& where = screen.sites_[site];
  if (stride != where.bytes || where.isGroupCopy ||
      !screen.local_.recordIfUndisputed(object, where, item, mask, address))
    onAnyStrided(self, site, object, item, mask, address, stride);
}

[[gnu::noinline]] void GroupScreen::onAnyStrided(ScreenHooks* self, uint32_t site, uint32_t object, uint32_t item,
                                                 uint64_t mask, uintptr_t address, int64_t stride) {
  GroupScreen& screen = *static_cast<GroupScreen*>(self);
  if (screen.isWithinLimit(site, object, mask, [=](unsigned lane) { return address + lane * stride; })) return;
  TrackedObject* tracked = screen.objectFor(object, screen.sites_[site]);
  if (!tracked) return;
  const Lanes lanes{screen.sites_[site], *tracked, item, mask};
  if (lanes.site.isGroupCopy)
    return screen.screenGroupCopy(lanes, address - reinterpret_cast<uintptr_t>(tracked->base));
  withMode(screen.screenedMode(lanes), [&]<AccessMode kMode>() {
    screen.screenStrided<kMode>(lanes, address - reinterpret_cast<uintptr_t>(tracked->base), stride);
  });
}

void GroupScreen::onScattered(ScreenHooks* self, uint32_t site, uint32_t object, uint32_t item, uint64_t mask) {
  GroupScreen& screen = *static_cast<GroupScreen*>(self);
  if (screen.isWithinLimit(site, object, mask, [&](unsigned lane) { return screen.addresses[lane]; })) return;
  while (mask != 0) {
    const uint32_t number = object == kObjectsDiffer ? screen.objects[firstLane(mask)] : object;
    uint64_t alike = mask;
    for (uint64_t left = object == kObjectsDiffer ? mask : 0; left != 0; left &= left - 1) {
      if (screen.objects[firstLane(left)] != number) alike ^= left & -left;
    }
    mask ^= alike;
    TrackedObject* tracked = screen.objectFor(number, screen.sites_[site]);
    if (!tracked) continue;
    const Lanes lanes{screen.sites_[site], *tracked, item, alike};
    if (lanes.site.isGroupCopy) {
      screen.screenGroupCopy(lanes, screen.addresses[0] - reinterpret_cast<uintptr_t>(tracked->base));
      continue;
    }
    withMode(screen.screenedMode(lanes), [&]<AccessMode kMode>() { screen.screenScattered<kMode>(lanes); });
  }
}

}  // namespace clarify::checker
