#include "checker/value_tracker.hpp"

namespace clarify::checker {
namespace {

constexpr size_t kWord = sizeof(Taint);
constexpr std::byte kAllBits{0xff};

uint32_t siteOf(Taint taint) { return (taint & ((1U << kTaintOffsetShift) - 1)) - 1; }
uint32_t offsetOf(Taint taint) { return taint >> kTaintOffsetShift & kLargestTaintOffset; }

bool hasAny(const std::byte* bits, size_t bytes) {
  return std::any_of(bits, bits + bytes, [](std::byte byte) { return byte != std::byte(); });
}

/// Empty if the bytes are those of a finite half, float or double.
std::string_view kindOfNumber(std::span<const std::byte> value) {
  if (value.empty()) return "a NaN or an infinity";
  const unsigned bits = 8 * value.size();
  const unsigned fractionBits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  uint64_t magnitude = 0;
  std::memcpy(&magnitude, value.data(), std::min(value.size(), sizeof magnitude));
  if (bits < 16 || bits > 64) return "";
  magnitude &= ~uint64_t{0} >> (65 - bits);
  const uint64_t infinity = ~uint64_t{0} >> (65 - bits) >> fractionBits << fractionBits;
  return magnitude < infinity ? "" : magnitude == infinity ? "an infinity" : "a NaN";
}

}  // namespace

void ValueTracker::declare(uint32_t site, const TrackedObject& variable, std::byte* address) {
  const CheckedVariable& layout = *(declared_[site] = variable.variable);
  std::byte* bits = address + layout.offset;
  auto* taints = reinterpret_cast<Taint*>(bits + layout.offset);
  // Temporaries and padding count as written.
  const bool isPartly = layout.name.empty() || layout.structBytes != 0;
  std::fill_n(bits, layout.size, isPartly ? std::byte() : kAllBits);
  for (uint64_t start = 0; layout.structBytes != 0 && start + layout.structBytes <= layout.size;
       start += layout.structBytes) {
    for (const Field& member : layout.members) std::fill_n(bits + start + member.offset, member.size, kAllBits);
  }
  for (uint64_t at = 0; at < layout.size; at += kWord)
    taints[at / kWord] = layout.name.empty() ? 0 : taintOfDeclaration(site, at);
}

void ValueTracker::noteBadNumber(const Occurrence& where, const std::array<uint64_t, 3>& operands) {
  const BadNumber& number = badNumbers_[where.site] = {where, operands};
  if (context_.tables.sites[where.site].kind == SiteKind::NotFiniteInFastMath) findings_.notFiniteInFastMath(number);
}

std::optional<ValueTracker::Cells> ValueTracker::cellsOf(const Place& place) {
  const TrackedObject& object = place.object;
  if (object.space == MemorySpace::Local && !context_.isForDebugger) {
    if (object.number >= locals_.size()) locals_.resize(object.number + 1);
    LocalCells& local = locals_[object.number];
    if (std::exchange(local.group, group_) != group_) {
      local.bits.assign(object.size + kWord, kAllBits);
      local.taints.assign(object.size / kWord + 1, 0);
    }
    return Cells{local.bits.data(), local.taints.data()};
  }
  if (object.space != MemorySpace::Private || !object.variable || object.variable->offset == 0) return std::nullopt;
  std::byte* bits = place.address - place.access.offset + object.variable->offset;
  return Cells{bits, reinterpret_cast<Taint*>(bits + object.variable->offset)};
}

Taint ValueTracker::taintOfRead(const Place& place, size_t offsetInAccess) {
  constexpr size_t kMostReads = size_t{1} << 16;
  const std::pair key(place.access.site, place.object.number);
  const auto known = readIndices_.find(key);
  if (known == readIndices_.end() && reads_.size() < kMostReads) {
    readIndices_.emplace(key, reads_.size());
    reads_.emplace_back();
  }
  const size_t index = known == readIndices_.end() ? reads_.size() - 1 : known->second;
  reads_[index] = place.access;
  return taintOfDeclaration(context_.tables.sites.size() + index, offsetInAccess);
}

void ValueTracker::load(const Place& place, bool isUnwritten, const States& states) {
  const size_t bytes = place.access.bytes;
  const auto offset = static_cast<size_t>(place.access.offset);
  const std::optional<Cells> cells = cellsOf(place);
  if (cells) {
    std::memcpy(states.bits, cells->bits + offset, bytes);
  } else {
    std::memset(states.bits, 0, bytes);
    for (size_t i = 0; isUnwritten && i < bytes; ++i) {
      if (journal_.isUnwritten(*place.object.area, place.object.start + offset + i)) states.bits[i] = kAllBits;
    }
  }
  Taint* taint = states.taints;
  for (size_t at = 0; at < bytes; at += states.elementBytes, ++taint) {
    const size_t end = std::min(at + states.elementBytes, bytes);
    const size_t first = cells || isUnwritten ? std::find_if(states.bits + at, states.bits + end,
                                                             [](std::byte byte) { return byte != std::byte(); }) -
                                                    states.bits
                                              : end;
    // Narrow elements share a word's taint, so the bits decide.
    *taint = cells ? cells->taints[(offset + (first == end ? at : first)) / kWord] : 0;
    if (first == end && *taint & kUninitialised) *taint = 0;
    if (first != end && !(*taint & kUninitialised)) *taint = taintOfRead(place, first);
  }
}

void ValueTracker::store(const Place& place, const States& states, const std::byte* value) {
  if (place.object.area) return storeGlobal(place, states, value);
  const std::optional<Cells> cells = cellsOf(place);
  if (!cells) return;
  const auto offset = static_cast<size_t>(place.access.offset);
  std::memcpy(cells->bits + offset, states.bits, place.access.bytes);
  const Taint* taint = states.taints;
  for (size_t at = 0; at < place.access.bytes; at += states.elementBytes, ++taint) {
    const size_t last = offset + std::min<size_t>(at + states.elementBytes, place.access.bytes) - 1;
    for (size_t word = (offset + at) / kWord; word <= last / kWord; ++word) {
      if (*taint & kUninitialised || !hasAny(cells->bits + word * kWord, kWord)) cells->taints[word] = *taint;
    }
  }
}

void ValueTracker::storeGlobal(const Place& place, const States& states, const std::byte* value) {
  const Taint* taint = states.taints;
  for (size_t at = 0; at < place.access.bytes; at += states.elementBytes, ++taint) {
    if (*taint == 0) continue;
    const size_t end = std::min<size_t>(at + states.elementBytes, place.access.bytes);
    // A result that is reported counts as written, so that its readers are not reported too.
    if ((*taint & (kUninitialised | kComputed)) != kUninitialised) {
      use(place.access, *taint, value ? std::span(value + at, end - at) : std::span<const std::byte>());
      continue;
    }
    const size_t start = place.object.start + place.access.offset;
    for (size_t i = at; i < end; ++i) {
      if (states.bits[i] != std::byte()) journal_.markUnwritten(*place.object.area, start + i);
    }
    auto& ofObject = inheritances_[place.object.shadow];
    if (!ofObject.contains(siteOf(*taint))) {
      Inheritance inheritance{
          {start + at, start + end}, findings_.originOf(sourceOf(*taint)), format("kernel '{}'", context_.kernel.name)};
      ofObject.emplace(siteOf(*taint), std::move(inheritance));
    }
    Range& bytes = ofObject.at(siteOf(*taint)).bytes;
    bytes = {std::min(bytes.begin, start + at), std::max(bytes.end, start + end)};
  }
}

std::string ValueTracker::partOfVariable(uint32_t site, uint64_t offset) const {
  const CheckSite& declaration = context_.tables.sites[site];
  if (offset == kLargestTaintOffset) return "";
  if (declaration.elements > 1) {
    const size_t index = offset / (declaration.bytes / std::bit_ceil(declaration.elements));
    return declaration.elements <= 4 ? format("the component .{}", "xyzw"[index % 4])
                                     : format("the component .s{:x}", index);
  }
  const auto variable = declared_.find(site);
  if (variable == declared_.end() || declaration.bytes <= sizeof(uint64_t) / 2) return "";
  const CheckedVariable& layout = *variable->second;
  for (const Field& member : layout.members) {
    if (offset % layout.structBytes - member.offset >= member.size) continue;
    return format("the member {}{}",
                  layout.size == layout.structBytes ? "" : format("[{}]", offset / layout.structBytes), member.name);
  }
  return format("the part at byte {}", offset);
}

UnwrittenSource ValueTracker::sourceOf(Taint taint) const {
  const uint32_t site = siteOf(taint);
  const size_t sites = context_.tables.sites.size();
  if (site < sites) return {.site = site, .part = partOfVariable(site, offsetOf(taint))};
  const KernelAccess& read = reads_.at(site - sites);
  UnwrittenSource source{.site = read.site, .read = &read};
  if (const CheckSite& where = context_.tables.sites[read.site]; where.elements > 1 && where.elements <= 4)
    source.part = format("the component .{}", "xyzw"[offsetOf(taint) / (where.bytes / where.elements) % 4]);
  if (const std::shared_ptr<Shadow>& shadow = read.object->shadow)
    source.inheritance =
        findInheritance(shadow->inheritances, read.object->base - shadow->base + read.offset + offsetOf(taint));
  return source;
}

void ValueTracker::use(const ValueUse& where, Taint taint, std::span<const std::byte> value) {
  if (taint & kUninitialised) {
    const uint32_t site = siteOf(taint);
    const size_t sites = context_.tables.sites.size();
    if (site < sites && context_.tables.sites[site].kind == SiteKind::Shuffle) {
      const int lane = static_cast<int>(offsetOf(taint) - kLaneZeroInTaint);
      return findings_.undefinedShuffle(where, site,
                                        offsetOf(taint) == kLargestTaintOffset ? std::nullopt : std::optional(lane));
    }
    return findings_.uninitialised(where, site < sites ? nullptr : reads_.at(site - sites).object, site,
                                   [&] { return sourceOf(taint); });
  }
  const auto made = badNumbers_.find(siteOf(taint));
  if (made == badNumbers_.end()) return;
  const SiteKind origin = context_.tables.sites[siteOf(taint)].kind;
  const SiteKind kind = where.kind;
  // A program may well test a number that it has converted, and a wrong address is reported by itself.
  if (kind == SiteKind::Branch && origin != SiteKind::Overflow && origin != SiteKind::WideOperand) return;
  if (kind == SiteKind::Address && origin != SiteKind::WideOperand) return;
  if (origin == SiteKind::NotFinite) {
    if (const std::string_view stored = kindOfNumber(value); !stored.empty())
      findings_.notFinite(made->second, where, stored);
  } else if (origin != SiteKind::NotFiniteInFastMath) {
    findings_.badInteger(made->second, where);
  }
}

void ValueTracker::commit() {
  for (auto& [shadow, ofObject] : inheritances_) {
    for (auto& [origin, inheritance] : ofObject) shadow->inherit(std::move(inheritance));
  }
}

}  // namespace clarify::checker
