#pragma once

#include <map>

#include "runtime/object.hpp"

namespace clarify::explain {

/// A value for each of some stand-ins, which goes some time after the stand-in does.
template <class Value>
class Attached {
 public:
  Value& operator[](const std::shared_ptr<Object>& object) {
    if (values_.size() > 2 * afterPruning_) {
      std::erase_if(values_, [](const auto& entry) { return entry.first.expired(); });
      afterPruning_ = values_.size();
    }
    return values_[object];
  }

 private:
  std::map<std::weak_ptr<Object>, Value, std::owner_less<>> values_;
  size_t afterPruning_ = 0;
};

}  // namespace clarify::explain
