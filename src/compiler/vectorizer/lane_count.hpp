#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

struct FunctionEraser {
  void operator()(llvm::Function* function) const { function->eraseFromParent(); }
};

struct LaneChoice {
  LaneLayout layout;
  /// The copy to widen. Remarks are made from it at width 1 too.
  std::unique_ptr<llvm::Function, FunctionEraser> copy;
  std::string_view obstacle;  ///< The reason for width 1.
};

/// The layout that a simple cost model expects to be fastest, within what the request fixes. Its width may be 1.
LaneChoice chooseLanes(llvm::Function& item, const CodeRequest& request, const Target& target, Optimizer& optimizer);

}  // namespace clarify::compiler
