#include "devices/cpu/launch_choice.hpp"

#include <algorithm>

namespace clarify::cpu {

bool LaunchChoice::takes(const std::string& kernel) {
  if (!kernels_.empty() && std::ranges::count(kernels_, kernel) == 0) return false;
  if (launch_ == 0) return true;
  const std::lock_guard lock(mutex_);
  return ++launches_[kernel] == launch_;
}

}  // namespace clarify::cpu
