#pragma once

#include <atomic>

#include "protocol/launch_abi.hpp"

namespace clarify::cpu {

/// Takes the printf calls of one launch, from any thread, to the standard output.
class Printer {
 public:
  /// Its `sink` is a Printer. Each call makes one write, so the output of different work-items does not mix.
  static PrintFunction print;
  void flush() const;

 private:
  std::atomic<bool> hasPrinted_ = false;
};

}  // namespace clarify::cpu
