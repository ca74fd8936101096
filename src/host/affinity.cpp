#include "host/affinity.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "host/openmp.hpp"
#include "host/topology.hpp"
#include "support/arithmetic.hpp"
#include "support/immortal.hpp"
#include "support/thread_id.hpp"

namespace clarify::host {
namespace {

constexpr unsigned kMostCores = 16 * CPU_SETSIZE;
using CoreMask = std::array<cpu_set_t, kMostCores / CPU_SETSIZE>;

/// The thread 0 is the calling one.
Cores coresOf(pid_t thread) {
  CoreMask mask{};
  if (sched_getaffinity(thread, sizeof mask, mask.data()) != 0) return {0};
  const size_t count = CPU_COUNT_S(sizeof mask, mask.data());
  Cores cores;
  for (unsigned core = 0; cores.size() < count; ++core) {
    if (CPU_ISSET_S(core, sizeof mask, mask.data())) cores.push_back(core);
  }
  return cores;
}

/// A thread that asks for every core gets those that its control group allows.
Cores machineCores() {
  Cores all(kMostCores);
  std::iota(all.begin(), all.end(), 0);
  const ScopedAffinity everywhere(all);
  return coresOf(0);
}

/// The main thread's cores before OpenMP bound it. The system keeps no record of them, but the OpenMP runtime knows
/// their number, and its places (the sets of cores that it binds threads to) usually cover them all.
Cores coresAtStart() {
  Cores cores = coresOf(getpid());
  if (!isOpenMpBindingRequested()) return cores;
  const Cores machine = machineCores();
  if (cores == machine) return cores;
  // LLVM's runtime binds any thread that calls it. For the main thread the user has asked for that, but not for others.
  std::optional<ScopedAffinity> restored;
  if (threadId() != getpid()) restored.emplace(coresOf(0));
  const Cores mainThread = cores;
  for (const OpenMpBinding& runtime : openMpBindings()) {
    // With other cores than a place's, the main thread was moved by the application itself.
    if (std::ranges::count(runtime.places, mainThread) == 0) continue;
    Cores covered;
    for (const Cores& place : runtime.places) covered.insert(covered.end(), place.begin(), place.end());
    std::ranges::sort(covered);
    covered.erase(std::unique(covered.begin(), covered.end()), covered.end());
    for (const Cores& guess : {coresOf(getppid()), machine}) {
      if (guess.size() == runtime.processorCount && std::ranges::includes(guess, covered)) covered = guess;
    }
    if (covered.size() > cores.size() && covered.size() <= runtime.processorCount) cores = covered;
  }
  return cores;
}

/// Numbers the set of cores that the launcher binds each rank to. The machine has `sets` of them.
std::vector<size_t> setOfEachRank(size_t sets, size_t parts, const RankPlacement& placement) {
  const size_t run = placement.runLength != 0 ? placement.runLength : divideRoundingUp(placement.count, parts);
  std::vector<size_t> ranksInPart(parts);
  std::vector<size_t> result;
  for (size_t rank = 0; rank < placement.count; ++rank) {
    const size_t part = rank / run % parts;
    // Where a part holds several sets, its ranks take turns among them.
    result.push_back(part * sets / parts + ranksInPart[part]++ % std::max<size_t>(sets / parts, 1));
  }
  return result;
}

const CoreShare& ownShare() {
  static const Immortal<CoreShare> share([]() -> CoreShare {
    const Cores bound = coresAtStart();
    const RankPlacement placement = rankPlacement();
    if (placement.count == 1 || bound.size() == 1) return {bound, static_cast<unsigned>(bound.size())};
    const size_t parts = placement.partKind.empty() ? 1 : countParts(placement.partKind);
    return shareOfRank(bound, machineCores().size(), parts, placement);
  }());
  return *share;
}

}  // namespace

CoreShare shareOfRank(const Cores& bound, size_t machineCores, size_t parts, const RankPlacement& placement) {
  using Policy = RankPlacement::Policy;
  const size_t sets = placement.policy == Policy::Unbound ? 1 : std::max<size_t>(machineCores / bound.size(), 1);
  if (sets > 1 && (placement.policy == Policy::Unknown || parts == 0)) {
    // Guessing wrongly which ranks share these cores would put two on one half and none on the other. So the ranks
    // are taken to be spread evenly, and the system chooses among the cores.
    return {bound, static_cast<unsigned>(std::max<size_t>(bound.size() / divideRoundingUp(placement.count, sets), 1))};
  }
  const std::vector<size_t> setOf = setOfEachRank(sets, std::max<size_t>(parts, 1), placement);
  const size_t sharers = std::ranges::count(setOf, setOf[placement.own]);
  const size_t turn = std::count(setOf.begin(), setOf.begin() + placement.own, setOf[placement.own]);
  const size_t first = bound.size() * turn / sharers;
  const size_t end = std::max(bound.size() * (turn + 1) / sharers, first + 1);
  return {{bound.begin() + first, bound.begin() + end}, static_cast<unsigned>(end - first)};
}

const Cores& allowedCores() { return ownShare().cores; }
unsigned ownCoreCount() { return ownShare().count; }

void moveThisThread(const Cores& cores) {
  CoreMask mask{};
  for (const unsigned core : cores) CPU_SET_S(core, sizeof mask, mask.data());
  sched_setaffinity(0, sizeof mask, mask.data());
}

ScopedAffinity::ScopedAffinity(const Cores& cores) : before_(coresOf(0)) {
  if (cores != before_) moveThisThread(cores);
}

ScopedAffinity::~ScopedAffinity() {
  if (coresOf(0) != before_) moveThisThread(before_);
}

}  // namespace clarify::host
