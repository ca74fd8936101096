#pragma once

#include <cstdint>
#include <string>

namespace clarify::host {

struct Processor {
  std::string model;  ///< Empty if it is not known.
  uint32_t vendorId;  ///< Its maker's number on the PCI bus.
  unsigned megahertz;
  uint64_t largestCache;  ///< In bytes, or 0 if it is not known.
};

Processor describeProcessor();

/// The size of the SIMD registers that kernels use. `chosen` is an LLVM processor name that limits them, or empty.
unsigned vectorBytes(const std::string& chosen);

/// Differs between processors that the compiler would make different code for.
std::string processorIdentity();

}  // namespace clarify::host
