#include "checker/group_checker.hpp"

namespace clarify::checker {

GroupChecker::GroupChecker(const LaunchContext& context, PassState& pass)
    : ExactHooks{},
      context_(context),
      sites_(context.tables.sites.data()),
      pass_(pass),
      objects_(context, pass.journal),
      journal_(pass.journal, context.launch, context.tables.hasGlobalBarriers),
      findings_(context, pass.checks()),
      races_(context, findings_),
      convergence_(context, findings_),
      values_(context, findings_, journal_) {
  access = onAccess;
  copy = onCopy;
  notify = [](ExactHooks* self, uint32_t item, uint32_t site, uint64_t first, uint64_t second, uint64_t third) {
    auto& checker = *static_cast<GroupChecker*>(self);
    return checker.dispatch({site, {checker.group_, item}}, {first, second, third});
  };
  locate = [](ExactHooks* self, uint32_t /*item*/, uintptr_t address, uint32_t mayBeUnknown) {
    return static_cast<GroupChecker*>(self)->objects_.locate(address, mayBeUnknown != 0);
  };
  encoder = {value.data(), 0, 0, 1, 1, 1, 1};
}

void GroupChecker::beginGroup(uint64_t group) {
  group_ = group;
  followedAccesses_ = 0;
  journal_.beginGroup(group);
  races_.beginGroup(group);
  convergence_.beginGroup(group);
  values_.beginGroup(group);
}

[[gnu::always_inline]] inline GroupChecker::Target GroupChecker::targetOf(uint32_t item, uint32_t site,
                                                                          const Side& side, uint64_t bytes) {
  TrackedObject* object = objects_.find(side.object);
  int64_t offset = side.offset;
  if (object && (!object->variable || (object->base && offset > kUnknownOffset / 2)))
    offset =
        static_cast<int64_t>(reinterpret_cast<uintptr_t>(side.address) - reinterpret_cast<uintptr_t>(object->base));
  return {{{site, {group_, item}}, object, offset, bytes, isWrite(modeOf(sites_[site]))}, object, side.address};
}

[[gnu::always_inline]] inline bool GroupChecker::permits(const Target& target, uint32_t number, bool isQuiet) {
  const KernelAccess& access = target.access;
  const TrackedObject* object = target.object;
  if (number == kIgnoredObject) return true;
  const bool isValid = object && (object->base || object->variable);
  if (isValid && object->holds(access.offset, access.bytes) && !(access.writes && object->isReadOnly)) [[likely]] {
    if (access.offset & (sites_[access.site].alignment - 1) && !object->isImage) findings_.misaligned(access);
    if (object->isWriteOnly && !access.writes) findings_.readOfWriteOnly(access);
    if (object->isUndeclared) findings_.undeclaredSvm(access);
    return true;
  }
  if (isQuiet) return false;
  if (!isValid) {
    findings_.invalidPointer(access, reinterpret_cast<uintptr_t>(target.address));
  } else if (object->holds(access.offset, access.bytes)) {
    findings_.readOnly(access);
  } else {
    findings_.outOfBounds(access);
  }
  return false;
}

[[gnu::always_inline]] inline bool GroupChecker::follow(const Target& target, const CheckSite& site,
                                                        const std::byte* stored) {
  const KernelAccess& access = target.access;
  TrackedObject& object = *target.object;
  if (!object.area && object.space != MemorySpace::Local) return false;
  RaceDetector::Use use{modeOf(site), stored && isSameAsStored(target.address, stored, access.bytes),
                        site.isGroupCopy ? copyTime_ : 0};
  Noticed noticed;
  ++followedAccesses_;
  if (object.area) {
    const uint32_t stamp = journal_.stampOf(site.isGroupCopy ? volumeOf(context_.launch.groupSize) : access.who.item);
    const bool isNarrow = use.mode == AccessMode::AtomicWrite && context_.tables.hasNarrowAtomics && !pass_.isInOrder();
    noticed =
        journal_.record(*object.area, {object.start + access.offset, static_cast<uint32_t>(access.bytes), 1, stamp},
                        isNarrow ? AccessMode::Write : use.mode);
    if ((noticed.races || (noticed.overwrites != 0 && !use.keepsValue)) && !pass_.repeatsRaceOn(object)) pass_.giveUp();
  }
  const bool mayRace = !object.area || (pass_.isInOrder() && object.area->use.isWritten);
  if (mayRace && pass_.checks().has(Check::Races)) races_.record(access, object, use);
  return noticed.readsUnwritten;
}

/// An atomic operation uses the old value at once, unless it only replaces it.
void GroupChecker::checkAtomic(const Target& target, const CheckSite& site) {
  const ValueTracker::Place place{target.access, *target.object, target.address};
  std::array<std::byte, sizeof(uint64_t)> bits{};
  Taint taint = 0;
  const ValueTracker::States states{bits.data(), &taint, site.bytes};
  if (site.kind != SiteKind::AtomicWrite && !context_.isForDebugger) {
    const bool followsBytes = target.object->area && pass_.checks().has(Check::Uninitialised);
    values_.load(place, followsBytes, states);
    if (taint & kUninitialised) values_.use(target.access, taint);
  }
  follow(target, site, nullptr);
  bits = {};
  taint = 0;
  if (target.access.writes) values_.store(place, states, nullptr);
  races_.ordering().passAtomic(target.access.who.item, target.address, !target.object->area,
                               site.kind != SiteKind::AtomicWrite, target.access.writes);
}

std::byte* GroupChecker::onAccess(ExactHooks* self, uint32_t item, uint32_t site, uint32_t object, int64_t offset,
                                  std::byte* address, Taint taint) {
  GroupChecker& checker = *static_cast<GroupChecker*>(self);
  const CheckSite& where = checker.sites_[site];
  const Target target = checker.targetOf(item, site, {object, offset, address}, where.bytes);
  if (taint != 0) checker.values_.useAsAddress(target.access, taint);
  const bool isPermitted = checker.permits(target, object, /*isQuiet=*/taint & kUninitialised);
  if (!isPermitted || !target.object) {
    checker.uninitialisedBits = {};
    checker.taints = {};
    if (isPermitted) return address;
    checker.spare_.assign(where.bytes, {});
    return checker.spare_.data();
  }
  if (where.kind != SiteKind::Read && where.kind != SiteKind::Write) {
    checker.checkAtomic(target, where);
  } else if (!where.hasValue) {
    target.access.writes ? checker.copyPiece(target, {}) : static_cast<void>(checker.follow(target, where, nullptr));
  } else {
    const ValueTracker::Place place{target.access, *target.object, address};
    const ValueTracker::States states{checker.uninitialisedBits.data(), checker.taints.data(),
                                      where.bytes / where.elements};
    const bool isUnwritten = checker.follow(target, where, target.access.writes ? checker.value.data() : nullptr);
    target.access.writes ? checker.values_.store(place, states, checker.value.data())
                         : checker.values_.load(place, isUnwritten, states);
  }
  return address;
}

/// Without a source, the target is about to get bytes that are all initialised.
void GroupChecker::copyPiece(const Target& to, const Target& from) {
  const size_t bytes = to.access.bytes;
  copiedBits_.assign(bytes, {});
  copiedTaints_.assign(bytes / sizeof(Taint) + 1, 0);
  const ValueTracker::States states{copiedBits_.data(), copiedTaints_.data(), sizeof(Taint)};
  if (from.object) {
    const bool isUnwritten = follow(from, sites_[from.access.site], nullptr);
    if (!context_.isForDebugger) values_.load({from.access, *from.object, from.address}, isUnwritten, states);
  }
  if (!to.object) return;
  follow(to, sites_[to.access.site], from.address);
  values_.store({to.access, *to.object, to.address}, states, nullptr);
}

void GroupChecker::onCopy(ExactHooks* self, uint32_t item, uint32_t site, uint64_t bytes, uint64_t count) {
  GroupChecker& checker = *static_cast<GroupChecker*>(self);
  if (bytes == 0 || (checker.sites_[site].isGroupCopy && item != 0)) return;
  auto [to, from] = checker.sides;
  const bool isFill = from.object == kIgnoredObject && !from.address;
  for (uint64_t piece = 0; piece < count; ++piece) {
    const Target target = checker.targetOf(item, site, to, bytes);
    const Target source = checker.targetOf(item, site + 1, from, bytes);
    const bool mayWrite = checker.permits(target, to.object, false);
    const bool mayRead = checker.permits(source, from.object, false);
    if (!mayWrite) return;
    const bool hasSource = mayRead && !isFill;
    checker.copyPiece(target, hasSource ? source : Target{});
    hasSource ? std::memmove(to.address, from.address, bytes)
              : std::memset(to.address, isFill ? static_cast<int>(from.offset) : 0, bytes);
    for (Side* side : {&to, &from}) {
      side->offset += static_cast<int64_t>(side->stride * bytes);
      side->address = reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(side->address) + side->stride * bytes);
    }
  }
}

void GroupChecker::awaitCopies(uint64_t count, uint64_t address) {
  // A wrong count must not make the checker read far beyond the list.
  constexpr uint64_t kMostEvents = 256;
  for (const uint64_t event :
       std::span(reinterpret_cast<const uint64_t*>(address), address == 0 ? 0 : std::min(count, kMostEvents))) {
    convergence_.awaitCopies(event);
    races_.ordering().awaitCopies(event);
  }
}

const KernelObject& GroupChecker::imageAt(uint64_t argument) {
  const auto& parameters = context_.kernel.parameters;
  const uint64_t offset = argument - reinterpret_cast<uintptr_t>(context_.launch.arguments);
  const auto index =
      static_cast<size_t>(std::ranges::find(parameters, offset, &Parameter::offset) - parameters.begin());
  return *objects_.find(std::min(index, parameters.size() - 1));
}

uint32_t GroupChecker::dispatch(const Occurrence& where, const std::array<uint64_t, 3>& details) {
  const auto [first, second, third] = details;
  const uint32_t item = where.who.item;
  Ordering& ordering = races_.ordering();
  switch (sites_[where.site].kind) {
    case SiteKind::Declaration:
      values_.declare(where.site, *objects_.find(second), reinterpret_cast<std::byte*>(first));
      break;
    case SiteKind::Branch:
    case SiteKind::Address: values_.use(where, first); break;
    // As with a store, a value that is only copied there may never be looked at.
    case SiteKind::Result:
      if ((first & (kUninitialised | kComputed)) != kUninitialised) values_.use(where, first);
      break;
    case SiteKind::Division: findings_.divisionByZero(where); break;
    case SiteKind::Barrier:
      convergence_.arrive(item, where.site);
      if (!ordering.passBarrier(item, first, static_cast<MemoryScope>(second))) break;
      races_.enterInterval(where.site);
      if (first & kGlobalFence) journal_.passGlobalBarrier();
      break;
    case SiteKind::SubGroupBarrier:
      convergence_.arrive(item, where.site);
      ordering.passSubGroupBarrier(item, first);
      break;
    case SiteKind::Meeting: ordering.passMeeting(item, first); break;
    case SiteKind::SubGroupFunction:
      if (std::cmp_equal(item % context_.subGroupWidth(), std::countr_zero(first)))
        findings_.divergentCall(where, std::popcount(first), second);
      break;
    case SiteKind::UniformOperand:
      findings_.operandDiffers(where, static_cast<int64_t>(first), static_cast<int64_t>(second), third);
      break;
    case SiteKind::ClusterSize: findings_.badClusterSize(where, first); break;
    case SiteKind::PartialBlock: findings_.partialBlock(where, first); break;
    case SiteKind::BlockAlignment: findings_.misalignedBlock(where, first); break;
    case SiteKind::GroupFunction: convergence_.offer(item, where.site, first); break;
    case SiteKind::SharedResult: return convergence_.resultOf(item, where.site, details);
    case SiteKind::CopyStart: {
      convergence_.arrive(item, where.site, first);
      const uint32_t event = convergence_.startCopy(item, where.site, second);
      if (item == 0) copyTime_ = ordering.startCopy(event);
      return event;
    }
    case SiteKind::CopyWait:
      convergence_.arrive(item, where.site);
      if (item == 0) awaitCopies(first, second);
      break;
    case SiteKind::Fence:
      ordering.fence(item, first, static_cast<MemoryScope>(second), static_cast<MemoryOrder>(third));
      break;
    case SiteKind::AtomicOrder:
      ordering.setAtomicOrder(item, static_cast<MemoryOrder>(first), static_cast<MemoryScope>(second));
      break;
    case SiteKind::ImageRead:
    case SiteKind::ImageWrite:
      findings_.outsideImage(
          where, imageAt(first), *reinterpret_cast<const ImageArgument*>(first),
          {static_cast<int32_t>(second), static_cast<int32_t>(second >> 32), static_cast<int32_t>(third)});
      break;
    case SiteKind::ImageFormat: findings_.wrongImageFunction(where, imageAt(first), second & 0xffff); break;
    case SiteKind::Sampler:
      findings_.wrongSampler(where, imageAt(first), second, static_cast<SamplerFault>(third));
      break;
    case SiteKind::MemberArray: findings_.leavesMemberArray(where, static_cast<int64_t>(first), second, third); break;
    default: values_.noteBadNumber(where, details);
  }
  return 0;
}

}  // namespace clarify::checker
