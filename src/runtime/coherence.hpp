#pragma once

#include "runtime/operation.hpp"
#include "runtime/residency.hpp"

// Keeps the copies of memory objects on the host and on other drivers' devices in step. In a context without such a
// device, these functions do nothing.

namespace clarify {

/// Gives an object's replica on the device that runs the operation, or null if the host runs it.
using ReplicaFinder = std::function<Replica*(Memory& root)>;

/// The bytes that must move together for this access. An image always moves as a whole.
Ranges rangesToMove(const MemoryAccess& access);

/// Before an operation runs, this copies the bytes that it reads to where it runs.
void fetchInputs(const Operation& operation, const ReplicaFinder& replicaOf);
/// After it has run or been handed over, this marks all other copies of the bytes that it writes as stale.
void invalidateOtherCopies(const Operation& operation, const ReplicaFinder& replicaOf);

}  // namespace clarify
