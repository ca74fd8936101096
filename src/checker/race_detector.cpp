#include "checker/race_detector.hpp"

namespace clarify::checker {

RaceDetector::RaceDetector(const LaunchContext& context, Findings& findings)
    : context_(context),
      findings_(findings),
      ordering_(context.subGroupWidth()),
      slotOfSite_(context.tables.sites.size()) {}

void RaceDetector::beginGroup(uint64_t group) {
  group_ = group;
  interval_ = 0;
  if (!ordering_.beginGroup(group, context_.itemsInGroup(group))) return;
  shadows_.clear();
  shadowByNumber_.clear();
}

RaceShadow* RaceDetector::shadowOf(const TrackedObject& object) {
  if (object.number >= shadowByNumber_.size()) shadowByNumber_.resize(object.number + 1);
  RaceShadow*& shadow = shadowByNumber_[object.number];
  if (!shadow) {
    const void* key = object.area ? static_cast<const void*>(object.area) : &object;
    shadow = &shadows_.try_emplace(key, object.area ? object.shadow->size : object.size, object.granules).first->second;
  }
  return shadow->exists() ? shadow : nullptr;
}

uint32_t RaceDetector::slotOf(uint32_t site) {
  if (slotOfSite_[site] == 0) {
    if (siteOfSlot_.size() == Stamp::kUnknownSlot) return Stamp::kUnknownSlot;
    siteOfSlot_.push_back(site);
    slotOfSite_[site] = siteOfSlot_.size();
  }
  return slotOfSite_[site] - 1;
}

[[gnu::always_inline]] inline bool RaceDetector::clashes(const Stamp& old, const Stamp& now, bool isLocal,
                                                         const Use& use) const {
  if ((old.parts & now.parts) == 0 || (use.copyTime != 0 && old.time == use.copyTime)) return false;
  if (!ordering_.isBefore(old, now.item, isLocal, use.copyTime != 0)) return true;
  // The stamp is the work-item's own, but it stands for others too.
  return old.hasMany && old.item == now.item && ordering_.isOfThisGroup(old) && !ordering_.isCopy(old) &&
         !ordering_.hasPassedFenceOver(old, now.item, isLocal) && !ordering_.hasSynchronisedSince(now.item, old.time);
}

/// Keeps the access that the most later ones would race with.
[[gnu::always_inline]] inline void RaceDetector::merge(Stamp& old, const Stamp& now, bool isLocal,
                                                       const Use& use) const {
  const bool isRead = !isWrite(use.mode);
  const bool isOwn = old.time == now.time && old.item == now.item;
  if (isOwn && (old.isMarked == now.isMarked || (old.parts & now.parts) != 0)) {
    if (isRead && old.isMarked && !now.isMarked) old = now;
    if (!old.hasMany) old.parts |= now.parts;
  } else if (!clashes(old, now, isLocal, use) || (isRead && old.isMarked && !now.isMarked)) {
    old = now;
  } else if (old.item != now.item && (!isRead || old.isMarked == now.isMarked)) {
    old.parts &= now.parts;
    old.hasMany = 1;
  }
}

[[gnu::always_inline]] inline const Stamp* RaceDetector::findRival(RaceShadow& shadow, size_t byte, const Stamp& now,
                                                                   bool isLocal, const Use& use) const {
  if (const Stamp& writer = shadow.at(RaceShadow::kWriter, byte); clashes(writer, now, isLocal, use)) {
    // A value that another work-item has stored already can make no difference to anyone.
    if (use.keepsValue) return nullptr;
    // Each of those that stored the same value may read it back.
    if (isWrite(use.mode) || writer.item != now.item || !writer.hasMany || !ordering_.isOfThisGroup(writer))
      return &writer;
  }
  if (shadow.hasUpdaters) {
    const Stamp& updater = shadow.at(RaceShadow::kUpdater, byte);
    const bool isAtomic = use.mode == AccessMode::AtomicRead || use.mode == AccessMode::AtomicWrite;
    const bool lacksScope = use.mode == AccessMode::AtomicWrite && !isLocal && !ordering_.isOfThisGroup(updater) &&
                            (updater.isMarked || now.isMarked);
    if ((!isAtomic || lacksScope) && clashes(updater, now, isLocal, use)) return &updater;
  }
  const Stamp& reader = shadow.at(RaceShadow::kReader, byte);
  const bool mayClash = use.mode == AccessMode::Write || (use.mode == AccessMode::AtomicWrite && !reader.isMarked);
  return mayClash && clashes(reader, now, isLocal, use) ? &reader : nullptr;
}

void RaceDetector::record(const KernelAccess& access, const TrackedObject& object, const Use& use) {
  RaceShadow* shadow = shadowOf(object);
  if (!shadow) return;
  const bool isLocal = !object.area;
  const uint32_t item = access.who.item;
  const bool updates = use.mode == AccessMode::AtomicWrite;
  shadow->hasUpdaters |= updates;
  Stamp now(use.copyTime != 0 ? use.copyTime : ordering_.timeOf(item), item, slotOf(access.site),
            use.mode == AccessMode::AtomicRead || (updates && ordering_.isNextAtomicNarrow(item)));
  bool hasRaced = false;
  const size_t begin = object.start + access.offset;
  for (size_t at = begin, next = 0; at < begin + access.bytes; at = next) {
    next = std::min(shadow->granules.endOfGranuleAt(at), begin + access.bytes);
    now.parts = shadow->granules.partsOf({at, next});
    const Stamp* rival = findRival(*shadow, at, now, isLocal, use);
    // The last to arrive at a counter may set it back with a plain write.
    if (rival && !updates && rival == &shadow->at(RaceShadow::kUpdater, at) &&
        ordering_.hasReadSince(*rival, item, object.base + access.offset, isLocal))
      rival = nullptr;
    if (rival && !std::exchange(hasRaced, true))
      report(access, use, *rival, rival != &shadow->at(RaceShadow::kReader, at));
    if (use.mode != AccessMode::Write) {
      merge(shadow->at(updates ? RaceShadow::kUpdater : RaceShadow::kReader, at), now, isLocal, use);
      continue;
    }
    Stamp& writer = shadow->at(RaceShadow::kWriter, at);
    Stamp replacement = now;
    replacement.hasMany = use.keepsValue && ordering_.isOfThisGroup(writer) && clashes(writer, now, isLocal, use);
    if (writer.time == now.time && writer.item == now.item && !writer.hasMany) replacement.parts |= writer.parts;
    writer = replacement;
  }
}

void RaceDetector::report(const KernelAccess& access, const Use& use, const Stamp& other, bool otherWrites) {
  const uint32_t item = access.who.item;
  const uint64_t group = ordering_.groupOf(other);
  const bool isCopy = ordering_.isCopy(other);
  const bool areAtomics = use.mode == AccessMode::AtomicWrite && other.slot() < siteOfSlot_.size() &&
                          modeOf(context_.tables.sites[siteOfSlot_[other.slot()]]) == AccessMode::AtomicWrite;
  findings_.race(
      {.access = access,
       .other = {other.slot() < siteOfSlot_.size() ? siteOfSlot_[other.slot()] : kUnknownSite, {group, other.item}},
       .otherWrites = otherWrites,
       .isOtherKnown = group != group_ || other.item != item || use.copyTime != 0,
       .isCopy = use.copyTime != 0,
       .isOtherCopy = isCopy,
       .gap = areAtomics ? Ordering::Gap::NarrowScope
              : isCopy   ? Ordering::Gap::None
                         : ordering_.gapAfter(other, item, access.object->space == MemorySpace::Local),
       .interval = interval_});
}

}  // namespace clarify::checker
