#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {

/// The leading parameters of an item function. The kernel's own follow them. Those up to GlobalOffset come in threes.
enum class Context : uint8_t {
  LocalId = 0,
  LocalSize = 3,
  EnqueuedSize = 6,
  GroupOrigin = 9,  ///< The global id of the group's first work-item.
  GroupId = 12,
  GroupCount = 15,
  GlobalSize = 18,
  GlobalOffset = 21,
  Launch = 24,  ///< The LaunchBlock.
  LocalMemory,
  AllFrames,
  Frame,  ///< Private memory of this vector of work-items.
  Count,
};

inline llvm::Argument* contextArgument(const llvm::Function& function, Context which, unsigned dimension = 0) {
  return function.getArg(static_cast<unsigned>(which) + dimension);
}

/// How work-items are spread over the lanes of a vector.
struct LaneLayout {
  unsigned lanes = 1;
  unsigned dimension = 0;               ///< Neighbouring lanes are neighbours in this dimension.
  std::array<uint32_t, 3> groupSize{};  ///< Zeros when only the launch knows.
  bool largeRange = false;
  bool packsVectors = false;  ///< Values of vector types stay whole, and are not split into their elements.

  bool fillsAllVectors() const { return groupSize[dimension] != 0 && groupSize[dimension] % lanes == 0; }
  /// The group's size in one dimension, as a constant where it is one.
  llvm::Value* localSize(const llvm::Function& function, unsigned dimension) const;
};

/// A function that runs the kernel for one work-item, whose context it gets as parameters. An image is passed as the
/// address of its ImageArgument.
llvm::Function& createItemFunction(llvm::Function& kernel, const KernelInfo& info, const Variant& variant);

/// Replaces the primitives behind get_global_id and its kin by the function's context.
void bindWorkItemQueries(llvm::Function& item, const Variant& variant);

/// Reads a member of the LaunchBlock or an argument, which never change while a kernel runs.
llvm::Value* loadInvariant(Builder& builder, llvm::Type* type, llvm::Value* block, size_t offset);

}  // namespace clarify::compiler
