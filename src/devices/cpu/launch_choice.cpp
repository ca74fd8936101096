#include "devices/cpu/launch_choice.hpp"

#include <algorithm>

#include "support/file.hpp"

namespace clarify::cpu {

bool LaunchChoice::takes(const std::string& kernel) {
  if (!kernels_.empty() && std::ranges::count(kernels_, kernel) == 0) return false;
  if (const std::lock_guard lock(mutex_); launch_ != 0 && ++launches_[kernel] != launch_) return false;
  std::call_once(isRaised_, [&] { raiseFlagFile(flagFile_, "1"); });
  return true;
}

}  // namespace clarify::cpu
