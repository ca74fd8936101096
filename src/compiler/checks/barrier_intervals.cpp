#include "compiler/checks/barrier_intervals.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/builtin_calls.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// A bit for each object. Beyond 64, objects share bits.
using Objects = uint64_t;

struct LocalAccess {
  const Instruction* instruction;
  Objects objects;
};

/// A part of a block that has no barrier inside it, and no start of an asynchronous copy but at its end.
struct Segment {
  SmallVector<unsigned, 2> before;
  SmallVector<unsigned, 2> after;
  Objects written = 0;
  Objects plainlyUsed = 0;
  Objects copiedLater = 0;  ///< The targets of the asynchronous copies that start here or before the next barrier.
  std::vector<LocalAccess> accesses;
};

Objects localObjectsOf(const Roots& roots) {
  if (!roots.mayBeLocal) return 0;
  Objects objects = roots.hasUnknown ? ~Objects{0} : 0;
  for (const uint32_t object : roots.objects) objects |= Objects{1} << object % 64;
  return objects;
}

bool fencesLocalMemory(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call || convergentKind(builtinName(*call)) != SiteKind::Barrier) return false;
  const auto* flags = dyn_cast<ConstantInt>(call->getArgOperand(0));
  return flags && (flags->getZExtValue() & kLocalFence) != 0;
}

/// Gives each segment the uses of all from which it is reached along `edges`.
void spreadUses(std::vector<Segment>& segments, SmallVector<unsigned, 2> Segment::* edges) {
  auto pending = to_vector(seq<unsigned>(segments.size()));
  while (!pending.empty()) {
    const Segment& from = segments[pending.pop_back_val()];
    for (const unsigned next : from.*edges) {
      Segment& to = segments[next];
      const Objects copiedLater = edges == &Segment::before ? from.copiedLater : 0;
      if (((from.written & ~to.written) | (from.plainlyUsed & ~to.plainlyUsed) | (copiedLater & ~to.copiedLater)) == 0)
        continue;
      to.copiedLater |= copiedLater;
      to.written |= from.written;
      to.plainlyUsed |= from.plainlyUsed;
      pending.push_back(next);
    }
  }
}

}  // namespace

DenseSet<const Instruction*> findRaceFreeAccesses(Function& function, const AccessDescriber& accesses,
                                                  ProvenanceBuilder& provenance, bool readsMarks) {
  std::vector<Segment> segments;
  Objects copyTargets = 0;
  Objects copied = 0;
  DenseMap<const BasicBlock*, std::pair<unsigned, unsigned>> firstAndLast;
  for (BasicBlock& block : function) {
    const unsigned first = segments.size();
    segments.emplace_back();
    for (Instruction& instruction : block) {
      if (fencesLocalMemory(instruction)) segments.emplace_back();
      if (auto* call = dyn_cast<CallInst>(&instruction); call && builtinName(*call) == kGroupCopy) {
        segments.back().copiedLater = localObjectsOf(provenance.rootsOf(call->getArgOperand(0)));
        copyTargets |= segments.back().copiedLater;
        copied |= copyTargets | localObjectsOf(provenance.rootsOf(call->getArgOperand(1)));
        segments.back().after.push_back(segments.size());
        segments.push_back({.before = {static_cast<unsigned>(segments.size() - 1)}});
      }
      Segment& segment = segments.back();
      if (auto* copy = dyn_cast<MemIntrinsic>(&instruction)) {
        segment.written |= localObjectsOf(provenance.rootsOf(copy->getRawDest()));
        segment.plainlyUsed |= localObjectsOf(provenance.rootsOf(copy->getRawDest()));
        if (isa<MemTransferInst>(copy))
          segment.plainlyUsed |= localObjectsOf(provenance.rootsOf(copy->getArgOperand(1)));
      }
      const std::optional<CheckedAccess> access = accesses.describe(instruction);
      const Objects objects = access ? localObjectsOf(provenance.rootsOf(access->address())) : 0;
      if (objects == 0) continue;
      if (access->writes()) segment.written |= objects;
      if (!instruction.isAtomic()) segment.plainlyUsed |= objects;
      segment.accesses.push_back({&instruction, objects});
    }
    firstAndLast[&block] = {first, segments.size() - 1};
  }
  for (const BasicBlock& block : function) {
    for (const BasicBlock* successor : successors(&block)) {
      segments[firstAndLast[&block].second].after.push_back(firstAndLast[successor].first);
      segments[firstAndLast[successor].first].before.push_back(firstAndLast[&block].second);
    }
  }
  // Two work-items may take different paths from one barrier. So a use goes back to the barriers, and on from there.
  spreadUses(segments, &Segment::before);
  spreadUses(segments, &Segment::after);
  DenseSet<const Instruction*> raceFree;
  for (const Segment& segment : segments) {
    for (const auto& [access, objects] : segment.accesses) {
      const Objects rivals = access->isAtomic() ? segment.plainlyUsed | copied
                                                : segment.written | (readsMarks ? segment.copiedLater : copyTargets);
      if ((objects & rivals) == 0) raceFree.insert(access);
    }
  }
  return raceFree;
}

}  // namespace clarify::compiler
