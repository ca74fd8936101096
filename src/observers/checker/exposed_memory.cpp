#include "observers/checker/exposed_memory.hpp"

#include <cstring>

#include "observers/checker/host_findings.hpp"
#include "runtime/memory.hpp"

namespace clarify::checker {
namespace {

// These bound what one command costs.
constexpr size_t kMostHashed = size_t{64} << 10;
constexpr size_t kMostComparedBlocks = 16;
constexpr size_t kMostOverlapping = 8;

ExposedState* stateOf(const ShadowAccess& access) {
  return access.shadow && access.shadow->history ? access.shadow->history->exposed.get() : nullptr;
}

bool isArray(const Shadow& shadow) { return shadow.history->exposure == Exposure::HostArray; }
Ranges sampleIn(const Shadow& shadow) { return sampleOf({addressesOf(shadow)}, kMostHashed); }

/// Many programs fill an array after making its buffer, and drivers let them. But an allocator that gets the array back
/// changes only its start, and perhaps its last word.
std::optional<std::pair<std::string, std::string>> digestsOfStartAndBody(const Shadow& shadow) {
  constexpr size_t kStart = 4 * sizeof(void*);
  const auto [begin, end] = addressesOf(shadow);
  if (shadow.size < 2 * kStart) return std::nullopt;
  return std::pair(digestOf({{begin, begin + kStart}}),
                   digestOf(sampleOf({{begin + kStart, end - sizeof(void*)}}, kMostHashed)));
}

/// The C library keeps the size of a block in the word before it, and changes that when it splits or joins free blocks.
std::optional<size_t> allocatedSizeOf(const Shadow& shadow) {
  constexpr size_t kFlags = 7;
  constexpr size_t kMostSlack = 3 * sizeof(size_t);
  size_t word = 0;
  const size_t begin = addressOf(shadow.base);
  if (!copyGuarded({{addressOf(&word), addressOf(&word + 1)}}, {{begin - sizeof word, begin}})) return std::nullopt;
  word &= ~kFlags;
  return word > shadow.size && word - shadow.size <= kMostSlack ? std::optional(word) : std::nullopt;
}

/// A launch is taken to need the old contents, unless the program has promised otherwise.
bool needsContents(const Operation& operation, const ShadowAccess& access) {
  return !discardsContents(operation, access) && !(operation.as<Launch>() && stateOf(access)->isWriteOnly);
}

bool mayWriteAnyDeviceUsm(const Operation& operation) {
  const auto* launch = operation.as<Launch>();
  return launch && launch->indirectKinds.has(AllocationKind::Device);
}

Report hostHasWritten(const CommandTrace& command, const ShadowAccess& access) {
  const Origin& madeBy = stateOf(access)->madeBy;
  if (isArray(*access.shadow)) return hostArrayChanged(command, access, madeBy);
  return stateOf(access)->isUsm ? hostWritesDeviceMemory(command, access, madeBy)
                                : svmNotMapped(command, access, madeBy);
}

void checkNotOverwritten(const CommandTrace& command, const Operation& operation, const Accesses& possible,
                         Reports& reports) {
  for (const ShadowAccess& access : possible) {
    ExposedState* state = stateOf(access);
    if (!state || !state->overwrite || isUnmap(operation)) continue;
    const ExposedState::Overwrite overwrite = *std::exchange(state->overwrite, std::nullopt);
    if (!needsContents(operation, access)) continue;
    reports.push_back(overlappingHostArrays(command, access, state->madeBy, overwrite));
    state->isOverlapReported = true;
  }
}

}  // namespace

void ExposedMemory::addArray(const Storage& storage, cl_mem_flags flags, size_t usedBytes) {
  const Shadow& shadow = *storage.shadow;
  const bool isImage = storage.kind == Storage::Kind::Image;
  // Other data may lie between the rows of an image, so its array is only tested for being there.
  shadow.history->exposed = std::make_unique<ExposedState>(
      ExposedState{.madeBy = {isImage ? "clCreateImage" : "clCreateBuffer", CallSite::capture()},
                   .usedBytes = usedBytes,
                   .isImage = isImage,
                   .isWriteOnly = (flags & CL_MEM_WRITE_ONLY) != 0,
                   .isCompared = !isImage,
                   .digestEpoch = epoch_});
  if (isImage) return;
  // A program may make any number of buffers over one array and never release them.
  const std::vector<RangeKey> others = arrays_.overlapping(addressesOf(shadow), kMostOverlapping);
  if (others.size() == kMostOverlapping) {
    const RangeKey oldest = std::ranges::min(others, {}, &RangeKey::serial);
    (*arrays_.find(oldest))->history->exposed->isCompared = false;
    arrays_.erase(oldest);
  }
  shadow.history->exposed->place = arrays_.insert(addressesOf(shadow), storage.shadow);
  shadow.history->exposed->digestsWhenMade = digestsOfStartAndBody(shadow);
  shadow.history->exposed->allocatedSize = allocatedSizeOf(shadow);
}

void ExposedMemory::removeArray(const Storage& storage) {
  if (const auto& state = storage.shadow->history->exposed) arrays_.erase(state->place);
}

void ExposedMemory::addAllocation(const Allocation& allocation) {
  const Shadow& shadow = *allocation.shadow;
  const bool isCompared = shadow.history->exposure != Exposure::FreeSvm && !allocation.needsDriver();
  shadow.history->exposed = std::make_unique<ExposedState>(
      ExposedState{.madeBy = allocation.facts.madeBy, .isUsm = allocation.facts.isUsm(), .isCompared = isCompared});
  if (!isCompared) return;
  // The host's first writes would not show if they wrote what happened to be there, such as zeros.
  constexpr int kUnlikelyByte = 0xA5;
  for (const Range& piece : sampleIn(shadow))
    std::memset(shadow.base + (piece.begin - addressOf(shadow.base)), kUnlikelyByte, piece.size());
  takeDigest(shadow);
}

void ExposedMemory::noteEnqueued(const TracePointer& command, const Operation& operation, const Accesses& possible) {
  constexpr size_t kMostUsers = 16;
  // Programs often free right after an unmap, which needs no memory.
  if (isMap(operation) || isUnmap(operation)) return;
  for (const ShadowAccess& access : possible) {
    ExposedState* state = stateOf(access);
    if (!state || isArray(*access.shadow)) continue;
    auto& users = state->svmUsers;
    // An argument comes before the same allocation among the declared ones, and has a name.
    if (!users.empty() && users.back().first == command) continue;
    std::erase_if(users, [&](const auto& user) {
      return user.first->isSeen() || user.first->position.sequence == command->position.sequence;
    });
    if (users.size() == kMostUsers) users.erase(users.begin());
    users.emplace_back(command, access.parameter);
  }
}

void ExposedMemory::checkFree(const Allocation& allocation, const Origin& call, Reports& reports) {
  ExposedState& state = *allocation.shadow->history->exposed;
  state.isCompared = false;
  for (const auto& [command, parameter] : std::exchange(state.svmUsers, {})) {
    if (!command->isSeen()) return reports.push_back(freedInUse(call, *command, parameter, allocation.facts));
  }
}

bool ExposedMemory::hasChanged(const Shadow& shadow) const {
  const ExposedState& state = *shadow.history->exposed;
  if (state.allocatedSize && allocatedSizeOf(shadow) != state.allocatedSize) return true;
  if (state.digestEpoch != epoch_) return false;
  if (!state.digestsWhenMade) return !state.digest.empty() && digestOf(sampleIn(shadow)) != state.digest;
  const auto now = digestsOfStartAndBody(shadow);
  return now && now->first != state.digestsWhenMade->first && now->second == state.digestsWhenMade->second;
}

void ExposedMemory::takeDigest(const Shadow& shadow) const {
  ExposedState& state = *shadow.history->exposed;
  state.digest = digestOf(sampleIn(shadow));
  state.digestEpoch = epoch_;
}

bool ExposedMemory::start(const CommandTrace& command, const Operation& operation, const Accesses& possible,
                          Shadows& written, Reports& reports) {
  bool isSafe = true;
  size_t compared = 0;
  for (const ShadowAccess& access : possible) {
    ExposedState* state = stateOf(access);
    if (!state) continue;
    const Shadow& shadow = *access.shadow;
    const bool isIdle =
        state->runningCommands++ == 0 && shadow.history->mappings.empty() && (!state->isUsm || runningIndirectly_ == 0);
    if (isArray(shadow) && !isUnmap(operation)) {
      if (!state->isGone && firstUnreadable({addressOf(shadow.base), addressOf(shadow.base) + state->usedBytes})) {
        state->isGone = true;
        reports.push_back(hostArrayGone(command, access, state->madeBy));
      }
      isSafe &= !state->isGone;
    }
    if (isIdle && state->isCompared && !state->isGone && ++compared <= kMostComparedBlocks &&
        (needsContents(operation, access) || !isArray(shadow)) && hasChanged(shadow)) {
      reports.push_back(hostHasWritten(command, access));
      // What the host wrote has arrived here, so no second report should call it unwritten.
      written.push_back(access.shadow);
      state->isCompared = false;
    }
    state->digestsWhenMade.reset();
  }
  for (const ShadowAccess& access : possible) {
    if (access.writes) forgetDigestsUnder(access);
  }
  if (mayWriteAnyDeviceUsm(operation)) ++runningIndirectly_;
  return isSafe;
}

void ExposedMemory::forgetDigestsUnder(const ShadowAccess& written) {
  if (ExposedState* state = stateOf(written)) state->forgetDigests();
  for (const RangeKey& key : arrays_.overlapping(addressBoundsOf(written)))
    (*arrays_.find(key))->history->exposed->forgetDigests();
}

void ExposedMemory::markOverwritten(const CommandTrace& command, const ShadowAccess& written) {
  const ExposedState* writer = stateOf(written);
  if (!writer || !isArray(*written.shadow) || writer->isImage || writer->isOverlapReported) return;
  for (const RangeKey& key : arrays_.overlapping(addressBoundsOf(written))) {
    ExposedState& other = *(*arrays_.find(key))->history->exposed;
    if (&other == writer) continue;
    other.overwrite = {command, writer->madeBy};
    other.isCompared = false;
    arrays_.erase(key);
  }
}

void ExposedMemory::finish(const CommandTrace& command, const FinishedCommand& finished, const Accesses& possible,
                           Reports& reports) {
  const Operation& operation = finished.operation;
  if (mayWriteAnyDeviceUsm(operation)) {
    --runningIndirectly_;
    if (!finished.record) forgetDigests();
  }
  checkNotOverwritten(command, operation, possible, reports);
  for (const ShadowAccess& access : possible) {
    if (access.writes) forgetDigestsUnder(access);
  }
  for (const ShadowAccess& access : exactAccessesOf(finished, possible)) {
    if (!access.writes) continue;
    forgetDigestsUnder(access);
    markOverwritten(command, access);
  }
  // One launch may write through one of two such buffers and read through the other.
  checkNotOverwritten(command, operation, possible, reports);
  const bool mayHaveMoved = !finished.record || std::ranges::any_of(operation.accesses, [](const MemoryAccess& access) {
    return access.root && access.root->residency();
  });
  size_t hashed = 0;
  for (const ShadowAccess& access : possible) {
    ExposedState* state = stateOf(access);
    if (!state) continue;
    // The command may have brought the bytes back from another driver's device, or have ended a mapping.
    if (mayHaveMoved || state->digestEpoch != epoch_) state->forgetDigests();
    const bool isIdle = --state->runningCommands == 0 && access.shadow->history->mappings.empty();
    if (isIdle && state->isCompared && state->digest.empty() && ++hashed <= kMostComparedBlocks)
      takeDigest(*access.shadow);
  }
}

}  // namespace clarify::checker
