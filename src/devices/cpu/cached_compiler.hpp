#pragma once

#include "protocol/messages.hpp"
#include "support/disk_cache.hpp"

// The compiler behind the disk cache. A key covers the whole request and the compiler's identity.

namespace clarify::cpu {

DiskCache cache();

/// A cached build is used only while each file that it included is unchanged, and each that it missed is missing.
BuildReply buildProgram(BuildRequest request);

/// Completes the request from the module and the settings. Throws a Refusal if no code can be made. `moduleDigest`
/// stands for the module's bitcode.
CodeReply generateKernel(const Module& module, const std::string& moduleDigest, CodeRequest request);

}  // namespace clarify::cpu
