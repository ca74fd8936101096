#pragma once

#include <atomic>
#include <mutex>
#include <optional>

namespace clarify {

/// A value that is made at its first use. Threads that need it meanwhile wait, and no other thread is held up. If
/// making it throws, the next use tries again.
template <class Value>
class Lazy {
 public:
  template <class Make>
  Value& get(Make make) {
    if (!isMade_.load(std::memory_order_acquire)) {
      const std::lock_guard lock(mutex_);
      if (!value_) value_.emplace(make());
      isMade_.store(true, std::memory_order_release);
    }
    return *value_;
  }

 private:
  std::atomic<bool> isMade_ = false;
  std::mutex mutex_;
  std::optional<Value> value_;
};

}  // namespace clarify
