#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "runtime/callbacks.hpp"

namespace clarify {

/// Calls its functions when it is destroyed, the latest first.
class DestructorCallbacks {
 public:
  DestructorCallbacks() = default;
  DestructorCallbacks(const DestructorCallbacks&) = delete;
  DestructorCallbacks& operator=(const DestructorCallbacks&) = delete;
  ~DestructorCallbacks() {
    for (; !callbacks_.empty(); callbacks_.pop_back())
      invokeCallback(CallbackKind::Destructor, std::move(callbacks_.back()));
  }

  /// For the owner's destructor, when no other thread can add one.
  bool isEmpty() const { return callbacks_.empty(); }

  void add(std::function<void()> callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

 private:
  std::mutex mutex_;
  std::vector<std::function<void()>> callbacks_;
};

}  // namespace clarify
