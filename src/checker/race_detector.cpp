#include "checker/race_detector.hpp"

namespace clarify::checker {
namespace {

constexpr bool isAtomic(AccessMode mode) { return mode == AccessMode::AtomicRead || mode == AccessMode::AtomicWrite; }

}  // namespace

RaceDetector::RaceDetector(const LaunchContext& context, Findings& findings)
    : context_(context),
      findings_(findings),
      ordering_(context.subGroupWidth()),
      slotsOfSite_(context.tables.sites.size()) {}

void RaceDetector::beginGroup(uint64_t group) {
  interval_ = 0;
  if (!ordering_.beginGroup(group, context_.itemsInGroup(group))) return;
  shadows_.clear();
  shadowsByNumber_.clear();
}

RaceShadow* RaceDetector::shadowOf(const TrackedObject& object, Unit unit) {
  if (object.number >= shadowsByNumber_.size()) shadowsByNumber_.resize(object.number + 1);
  RaceShadow*& shadow = shadowsByNumber_[object.number][unit];
  if (!shadow) {
    const void* key = object.area ? static_cast<const void*>(object.area) : &object;
    shadow = &shadows_.try_emplace({key, unit}, object.area ? object.shadow->size : object.size, object.granules)
                  .first->second;
  }
  return shadow->exists() ? shadow : nullptr;
}

uint32_t RaceDetector::slotOf(uint32_t site, MemoryScope scope) {
  // A scope that OpenCL C does not have counts as that of the device.
  if (static_cast<size_t>(scope) >= kMemoryScopes) scope = MemoryScope::Device;
  uint16_t& slot = slotsOfSite_[site][static_cast<size_t>(scope)];
  if (slot == 0) {
    if (slots_.size() == Stamp::kUnknownSlot) return Stamp::kUnknownSlot;
    slots_.push_back({site, scope});
    slot = slots_.size();
  }
  return slot - 1;
}

[[gnu::always_inline]] inline bool RaceDetector::isOwn(const Stamp& old, const Probe& probe) const {
  if (probe.unit == kWarp) return ordering_.isOfSameSubGroup(old, probe.now.item);
  return old.item == probe.now.item && ordering_.isOfThisGroup(old);
}

/// For two atomic operations.
bool RaceDetector::areInclusive(const Stamp& old, const Stamp& now) const {
  const auto includesBoth = [&](const Stamp& side) {
    return side.slot() >= slots_.size() || ordering_.includes(slots_[side.slot()].scope, old, now.item);
  };
  return includesBoth(old) && includesBoth(now);
}

[[gnu::always_inline]] inline bool RaceDetector::clashes(const Stamp& old, const Probe& probe) const {
  const auto& [now, use, isLocal, unit] = probe;
  if ((old.parts & now.parts) == 0 || (use.copyTime != 0 && old.time == use.copyTime)) return false;
  const bool isOfWarp = unit == kWarp && use.copyTime == 0 && isOwn(old, probe) && !ordering_.isCopy(old);
  if (!isOfWarp && !ordering_.isBefore(old, now.item, isLocal, use.copyTime != 0)) return true;
  // The stamp is the work-item's own, but it stands for others too.
  return old.hasMany && isOwn(old, probe) && !ordering_.isCopy(old) &&
         !ordering_.hasPassedFenceOver(old, now.item, isLocal) && !ordering_.hasSynchronisedSince(now.item, old.time);
}

/// Keeps the access that the most later ones would race with.
[[gnu::always_inline]] inline void RaceDetector::merge(Stamp& old, const Probe& probe) const {
  const Stamp& now = probe.now;
  const bool isRead = !isWrite(probe.use.mode);
  const bool isRepeat = old.time == now.time && old.item == now.item;
  if (isRepeat && (old.isMarked == now.isMarked || (old.parts & now.parts) != 0)) {
    if (isRead && old.isMarked && !now.isMarked) old = now;
    if (!old.hasMany) old.parts |= now.parts;
  } else if (!clashes(old, probe) || (isRead && old.isMarked && !now.isMarked)) {
    old = now;
  } else if (old.item != now.item && (!isRead || old.isMarked == now.isMarked)) {
    old.parts &= now.parts;
    old.hasMany = 1;
  }
}

[[gnu::always_inline]] inline const Stamp* RaceDetector::findRival(RaceShadow& shadow, size_t byte,
                                                                   const Probe& probe) const {
  const AccessMode mode = probe.use.mode;
  if (const Stamp& writer = shadow.at(RaceShadow::kWriter, byte); clashes(writer, probe)) {
    // A value that another work-item has stored already can make no difference to anyone.
    if (probe.use.keepsValue) return nullptr;
    // Each of those that stored the same value may read it back.
    if (isWrite(mode) || !writer.hasMany || !isOwn(writer, probe)) return &writer;
  }
  if (shadow.hasUpdaters) {
    const Stamp& updater = shadow.at(RaceShadow::kUpdater, byte);
    if ((!isAtomic(mode) || !areInclusive(updater, probe.now)) && clashes(updater, probe)) return &updater;
  }
  const Stamp& reader = shadow.at(RaceShadow::kReader, byte);
  const bool mayClash = mode == AccessMode::Write ||
                        (mode == AccessMode::AtomicWrite && (!reader.isMarked || !areInclusive(reader, probe.now)));
  return mayClash && clashes(reader, probe) ? &reader : nullptr;
}

[[gnu::always_inline]] inline std::optional<RaceDetector::Rival> RaceDetector::stamp(const KernelAccess& access,
                                                                                     const TrackedObject& object,
                                                                                     Probe probe) {
  RaceShadow* shadow = shadowOf(object, probe.unit);
  if (!shadow) return std::nullopt;
  Stamp& now = probe.now;
  const bool updates = probe.use.mode == AccessMode::AtomicWrite;
  shadow->hasUpdaters |= updates;
  std::optional<Rival> first;
  const size_t begin = object.start + access.offset;
  for (size_t at = begin, next = 0; at < begin + access.bytes; at = next) {
    next = std::min(shadow->granules.endOfGranuleAt(at), begin + access.bytes);
    now.parts = shadow->granules.partsOf({at, next});
    const Stamp* rival = findRival(*shadow, at, probe);
    // The last to arrive at a counter may set it back with a plain write.
    if (rival && !updates && rival == &shadow->at(RaceShadow::kUpdater, at) &&
        ordering_.hasReadSince(*rival, now.item, object.base + access.offset, probe.isLocal))
      rival = nullptr;
    if (rival && !first) first = {*rival, rival != &shadow->at(RaceShadow::kReader, at)};
    if (probe.use.mode != AccessMode::Write) {
      merge(shadow->at(updates ? RaceShadow::kUpdater : RaceShadow::kReader, at), probe);
      continue;
    }
    Stamp& writer = shadow->at(RaceShadow::kWriter, at);
    Stamp replacement = now;
    replacement.hasMany = probe.use.keepsValue && ordering_.isOfThisGroup(writer) && clashes(writer, probe);
    if (writer.time == now.time && writer.item == now.item && !writer.hasMany) replacement.parts |= writer.parts;
    writer = replacement;
  }
  return first;
}

void RaceDetector::record(const KernelAccess& access, const TrackedObject& object, const Use& use) {
  const uint32_t item = access.who.item;
  const MemoryScope scope = ordering_.scopeOfNextAtomic(item);
  const Stamp now(use.copyTime != 0 ? use.copyTime : ordering_.timeOf(item), item, slotOf(access.site, scope),
                  use.mode == AccessMode::AtomicRead || (use.mode == AccessMode::AtomicWrite && !spansGroups(scope)));
  const Probe ofItem{now, use, !object.area, kItem};
  const std::optional<Rival> rival = stamp(access, object, ofItem);
  if (context_.tables.isInLockstep) {
    const Probe ofWarp{now, use, !object.area, kWarp};
    if (const std::optional<Rival> far = stamp(access, object, ofWarp))
      return findings_.race(describe(access, ofWarp, *far));
    if (rival && isOrderedByLockstep(access, ofItem, *rival))
      return findings_.reliesOnLockstep(describe(access, ofItem, *rival));
  }
  if (rival) findings_.race(describe(access, ofItem, *rival));
}

bool RaceDetector::isOrderedByLockstep(const KernelAccess& access, const Probe& probe, const Rival& rival) const {
  if (!ordering_.isOfSameSubGroup(rival.stamp, probe.now.item) || probe.use.copyTime != 0 ||
      ordering_.isCopy(rival.stamp))
    return false;
  const auto isVolatile = [&](uint32_t site) { return site == kUnknownSite || context_.tables.sites[site].isVolatile; };
  // One of the lanes that store at once wins. Programs that mean to rely on that read it back as volatile.
  if (isVolatile(access.site) && isVolatile(siteOf(rival.stamp))) return true;
  const bool storeAtOnce = access.writes && rival.writes && rival.stamp.time == probe.now.time;
  return !storeAtOnce && !access.object->isImage;
}

Race RaceDetector::describe(const KernelAccess& access, const Probe& probe, const Rival& rival) const {
  const Stamp& other = rival.stamp;
  const uint32_t site = siteOf(other);
  const bool isCopy = ordering_.isCopy(other);
  const bool areAtomics =
      isAtomic(probe.use.mode) && site != kUnknownSite && isAtomic(modeOf(context_.tables.sites[site]));
  return {.access = access,
          .other = {site, {ordering_.groupOf(other), other.item}},
          .otherWrites = rival.writes,
          .isOtherKnown = !isOwn(other, probe) || probe.use.copyTime != 0,
          .isCopy = probe.use.copyTime != 0,
          .isOtherCopy = isCopy,
          .gap = areAtomics ? Ordering::Gap::NarrowScope
                 : isCopy   ? Ordering::Gap::None
                            : ordering_.gapAfter(other, probe.now.item, access.object->space == MemorySpace::Local),
          .interval = interval_};
}

}  // namespace clarify::checker
