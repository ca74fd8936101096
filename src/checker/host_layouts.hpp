#pragma once

#include "protocol/module.hpp"

namespace clarify::checker {

/// How a host program might lay out the members of a kernel's type.
struct HostLayout {
  uint64_t size = 0;
  std::string_view cause;  ///< Completes "it takes that many bytes".
};

/// The usual layouts that are smaller than the kernel's, each size once.
std::vector<HostLayout> hostLayoutsOf(const Pointee& pointee);

/// For each byte of the kernel's type, whether it is padding. The fourth place of a vector of three is.
std::vector<bool> paddingOf(const Pointee& pointee);

/// A line for each member and each gap, with its offset.
std::vector<std::string> describeLayout(const Pointee& pointee);

}  // namespace clarify::checker
