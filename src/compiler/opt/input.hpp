#pragma once

#include "compiler/opt/options.hpp"
#include "compiler/snapshot.hpp"

namespace clarify::compiler::opt {

/// The compilation that a command line asks for. OpenCL C, and IR with kernels in it, are built as clBuildProgram would
/// build them and start at the first stage. A snapshot goes on where it was taken.
class Input {
 public:
  /// Throws std::runtime_error if a file is missing or wrong, or does not go with the options.
  explicit Input(const Options& options);

  Compilation& compilation() { return *compilation_; }

 private:
  void start(const Options& options, const BuildRequest& request);
  void resume(const Options& options, const SnapshotHeader& header);

  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  Target target_;
  std::optional<Compilation> compilation_;
};

}  // namespace clarify::compiler::opt
