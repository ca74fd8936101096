#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// The preprocessor's file system: the source, the embedded headers and Clang's OpenCL header, laid over the disk.
/// Files that are read from the disk are recorded in `unit`, and paths that are not found in `missing`. Both must
/// outlive the result.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createSourceFiles(SourceUnit& unit, const std::string& workingDirectory,
                                                                  std::vector<std::string>& missing);

}  // namespace clarify::compiler
