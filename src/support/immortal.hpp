#pragma once

#include <utility>

namespace clarify {

/// A static object that is never destroyed. Applications call the driver from exit handlers, and its threads may
/// still be running then.
template <class Value>
class Immortal {
 public:
  template <class... Arguments>
  explicit Immortal(Arguments&&... arguments) : value_(new Value(std::forward<Arguments>(arguments)...)) {}

  Value& operator*() const { return *value_; }
  Value* operator->() const { return value_; }

 private:
  Value* value_;
};

}  // namespace clarify
