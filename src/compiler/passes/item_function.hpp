#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/plan.hpp"

namespace clarify::compiler {

/// An item function runs the kernel for one work-item. These are its first parameters, and the kernel's own follow
/// them. Those up to GlobalOffset stand for three parameters each, one for each dimension.
enum class Context : uint8_t {
  LocalId = 0,  ///< In a flat variant, the first is the linear id and the others are 0.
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

/// The end of the Context::LocalId in one dimension. It is a constant if the layout fixes it.
llvm::Value* endOfLocalIds(Builder& builder, const LaneLayout& layout, unsigned dimension);
/// These two give an `i32`.
llvm::Value* linearLocalId(Builder& builder, const Variant& variant);
llvm::Value* groupItems(Builder& builder, const Variant& variant);

/// Creates the item function, which calls the kernel. It takes an image as the address of its ImageArgument.
llvm::Function& createItemFunction(llvm::Function& kernel, const KernelInfo& info, const Variant& variant);

/// Replaces the primitives behind get_global_id and the other work-item queries by the function's parameters.
void bindWorkItemQueries(llvm::Function& item, const Variant& variant);

/// The work-item's position in its vector.
llvm::Value* createLaneIndex(Builder& builder);

/// Reads a member of the LaunchBlock or an argument, which never change while a kernel runs.
llvm::Value* loadInvariant(Builder& builder, llvm::Type* type, llvm::Value* block, size_t offset);

}  // namespace clarify::compiler
