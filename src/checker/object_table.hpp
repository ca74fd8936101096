#pragma once

#include <map>

#include "checker/journal.hpp"
#include "checker/launch_context.hpp"

namespace clarify::checker {

struct TrackedObject : KernelObject {
  bool holds(int64_t offset, uint64_t bytes) const {
    return bytes <= size && static_cast<uint64_t>(offset) <= size - bytes;
  }

  JournalArea* area = nullptr;  ///< Null unless it is in global memory.
  size_t start = 0;             ///< Its offset in the area.
  Granules granules;
  const CheckedVariable* variable = nullptr;
};

/// The objects that checked code names by number, for one thread.
class ObjectTable {
 public:
  /// Tells the journal what this code may do to the launch's memory. It comes before any table is made.
  static void declareUses(const LaunchContext& context, Journal& journal);

  ObjectTable(const LaunchContext& context, Journal& journal);

  /// Null for kNoObject and the like. The address stays valid.
  TrackedObject* find(uint32_t number) { return number < objects_.size() ? objects_[number].get() : nullptr; }
  /// The number of the kernel's own parameters and variables.
  uint32_t namedCount() const { return context_.tables.uses.size(); }
  /// The object at an address. Where there is none, `mayBeUnknown` makes that kIgnoredObject instead of kNoObject.
  uint32_t locate(uintptr_t address, bool mayBeUnknown);

 private:
  TrackedObject& add(KernelObject object);
  std::optional<uint32_t> findNamed(uintptr_t address, size_t slack) const;

  const LaunchContext& context_;
  Journal& journal_;
  std::vector<std::unique_ptr<TrackedObject>> objects_;
  std::map<uintptr_t, uint32_t> located_;  ///< The other objects that pointers have led to, by their base.
};

}  // namespace clarify::checker
