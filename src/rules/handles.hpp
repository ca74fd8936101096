#pragma once

#include "report/report.hpp"

namespace clarify {

enum class ObjectKind : uint8_t {
  Platform,
  Device,
  Context,
  Queue,
  Memory,
  Sampler,
  Program,
  Kernel,
  Event,
  CommandBuffer
};

/// What is known of a value that was passed as a handle.
struct HandleFacts {
  enum class State : uint8_t { Unknown, Live, Released };

  const void* handle = nullptr;
  State state = State::Unknown;
  ObjectKind kind = ObjectKind::Platform;
  Origin madeBy;
  Origin releasedBy;
  std::string kernelName;  ///< Empty unless it is or was a kernel.
};

namespace rules {

/// The code with which most calls refuse a bad handle of this kind.
cl_int invalidHandleCode(ObjectKind kind);

/// Why the handle is no live object of the expected kind.
Refusal badHandle(std::string_view parameter, ObjectKind expected, const HandleFacts& facts, cl_int code);

/// An object, and the context that it belongs to.
struct Membership {
  std::string_view parameter;
  HandleFacts object;
  HandleFacts context;
};
Refusal contextMismatch(const Membership& stranger, const Membership& owner);

Refusal ambiguousDevice(size_t devices);
Refusal foreignDevice(std::string_view parameter, std::string_view device, std::string_view owner,
                      const std::vector<std::string>& ownDevices);

}  // namespace rules
}  // namespace clarify
