#pragma once

#include "observers/checker/memory_history.hpp"

// Turning what an operation may use into accesses to shadows.

namespace clarify::checker {

using Accesses = std::vector<ShadowAccess>;

/// The SVM and USM of all contexts. Those that a context still has when it is destroyed go without notice.
class SvmAllocations {
 public:
  void add(const std::shared_ptr<Storage>& allocation);
  void remove(const Storage& allocation) { byAddress_.erase(addressOf(allocation.data)); }
  /// The allocation that holds all of the addresses, or null.
  std::shared_ptr<Storage> find(Range addresses) const;

 private:
  std::map<size_t, std::weak_ptr<Storage>> byAddress_;
};

/// The bytes that the operation may use. Those of a copy are the target and then the source. A launch may use the whole
/// of its memory objects, of its SVM arguments and of the SVM that was declared for it.
Accesses possibleAccessesOf(const Operation& operation, const SvmAllocations& allocations);

/// The bytes that a command has certainly used. For code that ran without checks, none are certain.
std::span<const ShadowAccess> exactAccessesOf(const FinishedCommand& command, const Accesses& possible);

inline bool isTransfer(const Operation& operation) { return operation.as<Copy>() || operation.as<Fill>(); }
inline bool isMap(const Operation& operation) { return operation.as<Map>() || operation.as<SvmMap>(); }
inline bool isUnmap(const Operation& operation) { return operation.as<Unmap>() || operation.as<SvmUnmap>(); }

/// Whether the old contents of those bytes do not matter to the operation.
bool discardsContents(const Operation& operation, const ShadowAccess& access);

}  // namespace clarify::checker
