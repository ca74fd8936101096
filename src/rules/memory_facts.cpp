#include "rules/memory_facts.hpp"

#include "support/arithmetic.hpp"

namespace clarify {

size_t Box::end(const Size3& region) const {
  const size_t lastRow =
      saturatingAdd(saturatingMultiply(region[2] - 1, slicePitch), saturatingMultiply(region[1] - 1, rowPitch));
  return saturatingAdd(saturatingAdd(offset, lastRow), region[0]);
}

}  // namespace clarify
