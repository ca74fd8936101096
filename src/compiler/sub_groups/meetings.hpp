#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/passes/optimizer.hpp"

// A meeting is a call of Primitive::SubGroupBarrier or of an exchange. The work-items of a sub-group go through their
// meetings as the lanes of a vector do: of those that wait, the ones at the earliest block of the Schedule go on first.
// So all that take a branch, or are in one round of a loop, are active together.

namespace clarify::compiler {

llvm::CallInst* emitMeeting(Builder& builder);

/// Adds the meetings that keep the active work-items of each exchange as the source has them, whatever the optimiser
/// does. If the device is in lockstep, it also adds one before each access through which work-items may communicate.
void addMeetings(llvm::Function& item, bool isInLockstep, Optimizer& optimizer);

/// Tells what `addMeetings` has decided. A kernel is not in lockstep if it could not tell, or if it may wait in a loop
/// and so hang.
bool movesInLockstep(const llvm::Function& item);
/// Whether the reason is such a loop.
bool avoidsLockstep(const llvm::Function& item);

/// Numbers the meetings of a kernel that is not inlined, in the order in which they go on. A call of a function that
/// has meetings gets a number too, which is to be added to the numbers in that function.
std::vector<std::pair<llvm::CallInst*, uint32_t>> numberMeetings(llvm::Function& item);

}  // namespace clarify::compiler
