#pragma once

#include <string>

namespace clarify::toolchain {

/// The build id of the compiler's executable, which covers LLVM and the built-in library. Reading it starts nothing.
const std::string& compilerIdentity();

/// Sends an encoded request to a compiler process, and gives its reply. One is started when none is idle, and kept.
/// Throws a Refusal if it cannot be started or dies.
std::string askCompiler(const std::string& request);

}  // namespace clarify::toolchain
