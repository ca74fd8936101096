#pragma once

#include <span>

#include "checker/launch_context.hpp"

// Signs that the host filled a buffer with another type than the kernel reads from it.

namespace clarify::checker {

/// A warning about the contents of one argument.
struct LayoutHint {
  std::string argument;
  Report report;
};

/// Judges a bounded sample of the written bytes of one argument, before the kernel runs. Only the first few launches
/// that read a buffer as that argument are judged, since a simulation may well decay to denormals later.
std::optional<LayoutHint> findLayoutHint(const KernelInfo& kernel, size_t parameter, std::span<const std::byte> bytes,
                                         const std::shared_ptr<Shadow>& shadow, uint64_t workItems);

/// The same for all arguments of a launch.
std::vector<LayoutHint> findLayoutHints(const KernelInfo& kernel, std::span<const KernelObject> arguments,
                                        uint64_t workItems);

/// Adds each hint to the findings of its launch: to the report of an overrun of that argument, or else as a report.
void addLayoutHints(std::vector<LayoutHint> hints, std::vector<Report>& findings);

/// If the host's padding explains why an argument has fewer bytes than the launch needs, this gives the report of that
/// overrun the kernel's layout and a help, and returns true.
bool addLayoutAdvice(Report& overrun, const KernelInfo& kernel, std::string_view argument, uint64_t bufferBytes,
                     uint64_t neededBytes);

}  // namespace clarify::checker
