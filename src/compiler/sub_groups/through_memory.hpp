#pragma once

#include <map>

#include "compiler/sub_groups/exchange.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Makes exchanges in code that runs one work-item at a time. Each work-item leaves its value in memory with a tag, and
/// waits. The first to go on finds the active ones by their tags, and replaces all their values by the results.
class MemoryExchanges {
 public:
  /// What a work-item needs for one exchange.
  struct Seat {
    llvm::Value* area;  ///< The group's memory for exchanges, with kExchangeBytes for each lane of each sub-group.
    llvm::Value* linearId;
    llvm::Value* tag;  ///< Not zero, and another for each exchange of the kernel.
  };

  MemoryExchanges(unsigned subGroupSize, const Target& target)
      : lanes_(llvm::bit_ceil(subGroupSize)), target_(target) {}

  /// The tags must start as zeros. This emits the code for that, which must run before the group's first exchange.
  void clearTags(Builder& builder, const Seat& seat) const;
  /// Replaces the call of an exchange. `wait` emits a wait for the sub-group.
  void lower(Builder& builder, llvm::CallInst& call, const Seat& seat, llvm::function_ref<void()> wait);

 private:
  /// The arrays of one sub-group.
  struct Arrays {
    llvm::Value* values;
    llvm::Value* operands;
    llvm::Value* tags;
    llvm::Value* lane;
  };

  Arrays arraysOf(Builder& builder, llvm::Value* area, llvm::Value* linearId) const;
  void resolve(Builder& builder, Exchange exchange, const Arrays& arrays, llvm::Value* tag) const;
  /// The function that takes the area and the linear id, and returns the bits of the work-item's result.
  llvm::Function& collectorFor(const Exchange& exchange, llvm::Module& module, llvm::Type* areaType);

  unsigned lanes_;
  const Target& target_;
  std::map<std::tuple<Exchange::Pattern, Exchange::Operation, llvm::Type*>, llvm::Function*> collectors_;
};

}  // namespace clarify::compiler
