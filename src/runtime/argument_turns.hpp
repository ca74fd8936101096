#pragma once

#include "runtime/operation.hpp"

namespace clarify {

/// Notices threads that share a kernel without taking turns: one replaces an argument that the other has set and not
/// yet launched with, and then both launch. Handing a kernel from one thread to another is not such a case.
class ArgumentTurns {
 public:
  void noteSet(size_t index, int thread, bool changesValue);
  std::optional<ContestedArgument> noteLaunch(int thread);

 private:
  struct Replacement {
    ContestedArgument argument;
    bool firstHasLaunched = false;
    bool secondHasLaunched = false;
  };

  /// For each argument, the thread that has set it since the last launch, or zero.
  std::vector<int> setters_;
  std::vector<Replacement> replacements_;
};

}  // namespace clarify
