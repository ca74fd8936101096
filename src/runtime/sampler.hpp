#pragma once

#include <vector>

#include "runtime/object.hpp"

namespace clarify {

class Sampler final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Sampler;

  struct Description {
    cl_bool normalized;
    cl_addressing_mode addressing;
    cl_filter_mode filter;
    std::vector<cl_sampler_properties> properties;
  };
  Sampler(std::shared_ptr<Context> context, Description description)
      : Object(kKind, std::move(context)), description_(std::move(description)) {}

  const Description& description() const { return description_; }

  /// The value that the same sampler has as a literal in OpenCL C.
  uint32_t bits() const {
    return description_.normalized | (description_.addressing - CL_ADDRESS_NONE) << 1 |
           (description_.filter == CL_FILTER_LINEAR ? 0x20 : 0x10);
  }
  static Description describe(uint32_t bits) {
    return {bits & 1, CL_ADDRESS_NONE + (bits >> 1 & 7),
            static_cast<cl_filter_mode>(bits & 0x20 ? CL_FILTER_LINEAR : CL_FILTER_NEAREST)};
  }

 private:
  Description description_;
};

}  // namespace clarify
