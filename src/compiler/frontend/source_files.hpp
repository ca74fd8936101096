#pragma once

#include <llvm/Support/VirtualFileSystem.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// What the preprocessor sees: the source, the embedded headers and the OpenCL header, over the disk. What it reads
/// from the disk is added to `unit`, and what it fails to find to `missing`. Both must outlive the result.
llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> createSourceFiles(SourceUnit& unit, const std::string& workingDirectory,
                                                                  std::vector<std::string>& missing);

}  // namespace clarify::compiler
