#pragma once

#include <atomic>

#include "protocol/launch_abi.hpp"
#include "report/report.hpp"

namespace clarify::cpu {

/// Takes the printf calls of one launch, from any thread, to the standard output.
class Printer {
 public:
  /// With `held`, the text is added to that and not printed.
  explicit Printer(std::string* held = nullptr) : held_(held) {}

  /// Its `sink` is a Printer. Each call makes one write, so the output of different work-items does not mix.
  static PrintFunction print;
  void flush() const;
  /// Call it once the kernel has ended.
  std::optional<Refusal> failedAssertion(const std::string& kernel) const;

 private:
  std::string* held_;
  std::atomic<bool> hasPrinted_ = false;
  std::atomic<uint64_t> failedAssertions_ = 0;
  std::string firstAssertion_;  ///< In kAssertionFormat.
};

}  // namespace clarify::cpu
