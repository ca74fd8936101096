#include "checker/launch_checker.hpp"

#include <cstring>
#include <set>

namespace clarify::checker {
namespace {

// Counted back from the end of the objects.
constexpr uint32_t kAllLocalMemory = 3;
constexpr uint32_t kAnythingElse = 2;
constexpr uint32_t kNothing = 1;

LaunchChecker& self(void* checker) { return *static_cast<LaunchChecker*>(checker); }

/// Lanes call their hooks before any of them stores, so the value is stored here for the next lane to compare with.
[[gnu::always_inline]] inline bool exchangeValue(std::byte* address, uint64_t bits, size_t bytes) {
  const auto exchange = [&](size_t count) {
    uint64_t before = 0;
    std::memcpy(&before, address, count);
    std::memcpy(address, &bits, count);
    return before == bits;
  };
  // The common sizes are constants, so that no call is left.
  switch (bytes) {
    case 1: return exchange(1);
    case 4: return exchange(4);
    case 8: return exchange(8);
    default: return bytes < sizeof bits && exchange(bytes);
  }
}

Range elementOf(Range bytes, uint32_t index, uint32_t elements) {
  const size_t size = bytes.size() / elements;
  return {bytes.begin + index * size, bytes.begin + (index + 1) * size};
}

}  // namespace

LaunchChecker::LaunchChecker(LaunchContext context, bool recordsAccesses)
    : context_(std::move(context)),
      local_(std::make_shared<Shadow>(context_.localMemory, context_.launch.localBytes, false)),
      unwrittenReads_(context_.tables.sites.size()) {
  addObjects();
  chooseTracking(recordsAccesses);
  hooks_ = {this, table_.data(), onAccess, onCopy, onLocate, onNotify};
}

void LaunchChecker::addObjects() {
  for (const KernelObject& parameter : context_.parameters) {
    TrackedObject& object = objects_.emplace_back(TrackedObject{parameter});
    if (object.space == MemorySpace::Local) object.shadow = local_;
  }
  for (const auto& [name, space, size] : context_.tables.variables) {
    TrackedObject& object =
        objects_.emplace_back(TrackedObject{{name, space, nullptr, size, false, space == MemorySpace::Constant}});
    // A debugger needs local variables at fixed addresses, so there they lie outside the group's block.
    object.isShadowedByOffset = space == MemorySpace::Global || (space == MemorySpace::Local && context_.isForDebugger);
    if (space == MemorySpace::Local) object.shadow = local_;
    if (object.isShadowedByOffset) object.shadow = std::make_shared<Shadow>(nullptr, size, true);
  }
  for (const std::shared_ptr<Shadow>& allocation : context_.sharedVirtualMemory)
    objects_.push_back({{.base = allocation->base, .size = allocation->size, .shadow = allocation}});
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (!objects_[i].base || objects_[i].isImage) continue;
    const auto [entry, isNew] = byAddress_.emplace(reinterpret_cast<uintptr_t>(objects_[i].base), i);
    if (objects_[entry->second].size < objects_[i].size || objects_[entry->second].isReadOnly) entry->second = i;
  }
  objects_.push_back({{.space = MemorySpace::Local, .base = local_->base, .size = local_->size, .shadow = local_}});
  objects_.push_back({{.space = MemorySpace::Private, .size = INT64_MAX}});
  objects_.emplace_back();
}

void LaunchChecker::chooseTracking(bool recordsAccesses) {
  std::set<Shadow*> written;
  for (size_t i = 0; i < objects_.size(); ++i) {
    const TrackedObject& object = objects_[i];
    const bool isWritten = !object.isParameter || context_.tables.isWritten[i];
    if (!object.shadow || object.isReadOnly || !isWritten) continue;
    if (object.isImage) {
      object.shadow->unwritten.assign({0, object.shadow->size}, false);
    } else if (written.insert(object.shadow.get()).second) {
      races_.addShadowed(*object.shadow);
    }
  }
  for (TrackedObject& object : objects_) {
    uint64_t flags = object.isReadOnly ? kIsReadOnly : 0;
    if (object.shadow && !object.isImage) {
      object.mayRace = written.contains(object.shadow.get());
      const bool isKnownToHost = object.space != MemorySpace::Local && !object.isShadowedByOffset;
      if (isKnownToHost && (recordsAccesses || object.shadow->isMapped()))
        object.accessed.fill(ByteSet(object.shadow->size));
      if (object.mayRace || object.accessed[0] || !object.shadow->unwritten.isEmpty())
        flags |= kTracksReads | kTracksWrites;
    }
    table_.push_back({object.base, object.size, flags});
  }
}

void LaunchChecker::beginGroup(uint64_t group) {
  local_->unwritten.assign({0, local_->size}, true);
  races_.beginGroup(group);
}

void LaunchChecker::finish(LaunchRecord& record) {
  std::ranges::move(findings_.take(), std::back_inserter(record.findings));
  for (size_t i = 0; i < objects_.size(); ++i) {
    const TrackedObject& object = objects_[i];
    for (const bool writes : {false, true}) {
      Ranges ranges;
      if (object.isImage && (writes ? context_.tables.isWritten : context_.tables.isRead)[i]) {
        const size_t begin = object.base - object.shadow->base;
        ranges = {{begin, begin + object.size}};
      } else if (object.accessed[writes]) {
        ranges = object.accessed[writes]->rangesIn({0, object.shadow->size});
      }
      if (!ranges.empty()) record.accesses.push_back({object.shadow, std::move(ranges), writes, object.name});
    }
  }
}

[[gnu::noinline]] KernelAccess LaunchChecker::describe(Target target, bool writes) const {
  const KernelObject* object = target.object < objects_.size() - kNothing ? &objects_[target.object] : nullptr;
  return {{target.site, {races_.group(), target.item}}, object, target.offset, target.bytes, writes};
}

[[gnu::always_inline]] inline bool LaunchChecker::isInside(const Target& target, bool writes) const {
  if (target.object >= table_.size()) return false;
  const CheckedObject& object = table_[target.object];
  return target.bytes <= object.size && static_cast<uint64_t>(target.offset) <= object.size - target.bytes &&
         !(writes && object.flags & kIsReadOnly);
}

[[gnu::noinline]] void LaunchChecker::reportRefused(Target target, bool writes) {
  const KernelAccess access = describe(target, writes);
  if (!access.object || (access.object->isParameter && !access.object->base)) {
    findings_.invalidPointer(access, target.offset);
  } else if (isInside(target, false)) {
    findings_.readOnly(access);
  } else {
    findings_.outOfBounds(access);
  }
}

template <bool kWrites>
[[gnu::always_inline]] inline Range LaunchChecker::follow(const Target& target, bool isAtomic, bool keepsValue) {
  TrackedObject& object = objects_[target.object];
  const size_t begin = object.isShadowedByOffset ? target.offset : target.address - object.shadow->base;
  const Range bytes{begin, begin + target.bytes};
  if (object.accessed[kWrites]) object.accessed[kWrites]->assign(bytes, true);
  if (object.mayRace) {
    races_.record<kWrites>(object.shadow->races,
                           {bytes, target.item, target.site, object.space == MemorySpace::Local, isAtomic, keepsValue},
                           [&]() __attribute__((always_inline)) { return describe(target, kWrites); });
  }
  return bytes;
}

[[gnu::always_inline]] inline uint32_t LaunchChecker::read(const Target& target, const CheckSite& site) {
  const Range bytes = follow<false>(target, site.kind == SiteKind::AtomicRead, false);
  const ByteSet& unwritten = objects_[target.object].shadow->unwritten;
  if (unwritten.isEmpty() || !unwritten.intersects(bytes)) return 0;
  uint32_t elements = 0;
  for (uint32_t i = 0; i < site.elements; ++i)
    elements |= unwritten.intersects(elementOf(bytes, i, site.elements)) << i;
  if (!unwrittenReads_[target.site]) unwrittenReads_[target.site] = describe(target, false);
  return elements;
}

[[gnu::always_inline]] inline void LaunchChecker::write(const Target& target, const CheckSite& site, uint64_t bits,
                                                        uint32_t unwrittenElements) {
  const bool isAtomic = site.kind == SiteKind::AtomicUpdate;
  const Range bytes = follow<true>(target, isAtomic, !isAtomic && exchangeValue(target.address, bits, target.bytes));
  ByteSet& unwritten = objects_[target.object].shadow->unwritten;
  if (!unwritten.isEmpty()) unwritten.assign(bytes, false);
  for (uint32_t i = 0; unwrittenElements >> i != 0; ++i)
    unwritten.assign(elementOf(bytes, i, site.elements), (unwrittenElements >> i & 1) != 0);
}

uint32_t LaunchChecker::onAccess(void* checker, uint32_t item, uint32_t site, uint32_t object, int64_t offset,
                                 std::byte* address, uint64_t bits, uint32_t unwritten) {
  LaunchChecker& launch = self(checker);
  const CheckSite& where = launch.context_.tables.sites[site];
  const Target target{item, site, object, offset, address, where.bytes};
  const bool writes = where.kind == SiteKind::Write || where.kind == SiteKind::AtomicUpdate;
  if (!launch.isInside(target, writes)) [[unlikely]] {
    launch.reportRefused(target, writes);
    return 0;
  }
  if (offset & (where.alignment - 1)) [[unlikely]]
    launch.findings_.misaligned(launch.describe(target, writes));
  if (!(launch.table_[object].flags & kTracksReads)) return 0;
  if (!writes) return launch.read(target, where);
  launch.write(target, where, bits, unwritten);
  return 0;
}

void LaunchChecker::copyPiece(const Target& to, uint8_t* toShadow, const Target* from, const uint8_t* fromShadow) {
  Ranges gaps;
  if (from && table_[from->object].flags & kTracksReads) {
    const Range bytes = follow<false>(*from, false, false);
    gaps = objects_[from->object].shadow->unwritten.rangesIn(bytes);
    for (Range& gap : gaps) gap = {gap.begin - bytes.begin, gap.end - bytes.begin};
  }
  for (size_t i = 0; fromShadow && i < to.bytes; ++i) {
    if (fromShadow[i] != 0) gaps.push_back({i, i + 1});
  }
  if (toShadow) {
    std::memset(toShadow, 0, to.bytes);
    for (const Range& gap : gaps) std::memset(toShadow + gap.begin, 0xff, gap.size());
  }
  if (!(table_[to.object].flags & kTracksWrites)) return;
  const Range bytes = follow<true>(to, false, false);
  ByteSet& unwritten = objects_[to.object].shadow->unwritten;
  unwritten.assign(bytes, false);
  for (const Range& gap : gaps) unwritten.assign({bytes.begin + gap.begin, bytes.begin + gap.end}, true);
}

uint32_t LaunchChecker::onCopy(void* checker, uint32_t item, uint32_t site, uint32_t to, int64_t toOffset,
                               std::byte* toAddress, uint8_t* toShadow, uint32_t from, int64_t fromOffset,
                               std::byte* fromAddress, uint8_t* fromShadow, uint64_t bytes, uint64_t count,
                               uint64_t toStride, uint64_t fromStride) {
  LaunchChecker& launch = self(checker);
  const auto piece = [&](Target first, uint64_t index) {
    first.offset += static_cast<int64_t>(index * bytes);
    if (first.address) first.address += index * bytes;
    return first;
  };
  const bool hasSource = fromOffset != kNoSource;
  for (uint64_t i = 0; i < count && bytes != 0; ++i) {
    const Target target = piece({item, site, to, toOffset, toAddress, bytes}, i * toStride);
    const Target source = piece({item, site + 1, from, fromOffset, fromAddress, bytes}, i * fromStride);
    const bool mayWrite = launch.isInside(target, true);
    const bool mayRead = !hasSource || launch.isInside(source, false);
    if (!mayWrite) launch.reportRefused(target, true);
    if (!mayRead) launch.reportRefused(source, false);
    if (mayWrite)
      launch.copyPiece(target, toShadow, hasSource && mayRead ? &source : nullptr, mayRead ? fromShadow : nullptr);
    if (!mayWrite || !mayRead) return 0;
  }
  return 1;
}

uint32_t LaunchChecker::onLocate(void* checker, uint32_t /*item*/, uintptr_t address, uint32_t mayBeUnknown) {
  const LaunchChecker& launch = self(checker);
  const auto holds = [&](uint32_t index) {
    return address - reinterpret_cast<uintptr_t>(launch.table_[index].base) <= launch.table_[index].size;
  };
  const auto end = static_cast<uint32_t>(launch.table_.size());
  // A sub-buffer may lie between the address and the start of the buffer that holds it.
  for (auto entry = std::make_reverse_iterator(launch.byAddress_.upper_bound(address));
       entry != launch.byAddress_.rend(); ++entry) {
    if (holds(entry->second)) return entry->second;
  }
  if (holds(end - kAllLocalMemory)) return end - kAllLocalMemory;
  const bool isVariable =
      address - reinterpret_cast<uintptr_t>(launch.context_.launch.variables) < launch.context_.module.variableBytes;
  return end - (address != 0 && (mayBeUnknown || isVariable) ? kAnythingElse : kNothing);
}

void LaunchChecker::onNotify(void* checker, uint32_t item, uint32_t site, uint64_t detail, int32_t x, int32_t y,
                             int32_t z) {
  LaunchChecker& launch = self(checker);
  const LaunchContext& context = launch.context_;
  const Occurrence occurrence{site, {launch.races_.group(), item}};
  const SiteKind kind = context.tables.sites[site].kind;
  if (kind == SiteKind::Barrier) return launch.races_.passBarrier(item, site, detail);
  if (kind == SiteKind::Division) return launch.findings_.divisionByZero(occurrence);
  if (kind == SiteKind::ImageRead || kind == SiteKind::ImageWrite) {
    const auto& parameters = context.kernel.parameters;
    const auto parameter = std::ranges::find(parameters, detail - reinterpret_cast<uintptr_t>(context.launch.arguments),
                                             &Parameter::offset);
    const KernelObject& object =
        parameter == parameters.end() ? launch.objects_.back() : launch.objects_[parameter - parameters.begin()];
    return launch.findings_.outsideImage(occurrence, object, *reinterpret_cast<const ImageArgument*>(detail),
                                         {x, y, z});
  }
  const uint32_t origin = (detail & ~kComputedTaint) - 1;
  const std::optional<KernelAccess>& read = launch.unwrittenReads_.at(origin);
  launch.findings_.uninitialised(occurrence, origin, read ? &*read : nullptr);
}

}  // namespace clarify::checker
