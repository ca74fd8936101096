#include "rules/handles.hpp"

#include <array>

#include "report/newer_opencl.hpp"

namespace clarify::rules {
namespace {

struct KindInfo {
  std::string_view article;
  std::string_view noun;
  cl_int code;
};

const KindInfo& infoOf(ObjectKind kind) {
  static constexpr auto kKinds = std::to_array<KindInfo>({{"a", "platform", CL_INVALID_PLATFORM},
                                                          {"a", "device", CL_INVALID_DEVICE},
                                                          {"a", "context", CL_INVALID_CONTEXT},
                                                          {"a", "command queue", CL_INVALID_COMMAND_QUEUE},
                                                          {"a", "memory object", CL_INVALID_MEM_OBJECT},
                                                          {"a", "sampler", CL_INVALID_SAMPLER},
                                                          {"a", "program", CL_INVALID_PROGRAM},
                                                          {"a", "kernel", CL_INVALID_KERNEL},
                                                          {"an", "event", CL_INVALID_EVENT},
                                                          {"a", "command buffer", CL_INVALID_COMMAND_BUFFER_KHR}});
  return kKinds.at(static_cast<size_t>(kind));
}

std::string describe(ObjectKind kind) { return format("{} {}", infoOf(kind).article, infoOf(kind).noun); }

}  // namespace

cl_int invalidHandleCode(ObjectKind kind) { return infoOf(kind).code; }

Refusal badHandle(std::string_view parameter, ObjectKind expected, const HandleFacts& facts, cl_int code) {
  if (!facts.handle) {
    return Refusal(Rule::NullHandle, code, "{} is NULL, but must be {}", parameter, describe(expected))
        .help("check the error code of the call that was to create the {}", infoOf(expected).noun);
  }
  if (facts.state == HandleFacts::State::Unknown) {
    return Refusal(Rule::UnknownHandle, code, "{} is not {}", parameter, describe(expected))
        .note("its value is {}, which no OpenCL call has returned", facts.handle)
        .help("pass the handle itself, and check that the variable was set: it may be uninitialised or a host pointer");
  }
  if (facts.kind != expected) {
    return Refusal(Rule::WrongHandleKind, code, "{} is {}, but must be {}", parameter, describe(facts.kind),
                   describe(expected))
        .note("it was made by {}", facts.madeBy)
        .help("pass {} here", describe(expected));
  }
  return Refusal(Rule::ReleasedHandle, code, "{} is {} that was already released", parameter, describe(expected))
      .note("it was made by {}", facts.madeBy)
      .note("its last reference was released by {}", facts.releasedBy)
      .help("release it after its last use, and once for each creation or retain");
}

Refusal contextMismatch(const Membership& stranger, const Membership& owner) {
  Refusal refusal(Rule::ContextMismatch, CL_INVALID_CONTEXT, "{} belongs to another context than {}",
                  stranger.parameter, owner.parameter);
  for (const Membership* member : {&stranger, &owner}) {
    refusal.note("{} was made by {}, in context {} from {}", member->parameter, member->object.madeBy,
                 member->context.handle, member->context.madeBy);
  }
  refusal.help("create one context with all the devices, and make every object in it");
  if (stranger.object.kind == ObjectKind::Event)
    refusal.help("or wait for the event on the host, with clWaitForEvents");
  return refusal;
}

Refusal ambiguousDevice(size_t devices) {
  return Refusal(Rule::NullHandle, CL_INVALID_DEVICE, "device is NULL, but the kernel has {} devices", devices)
      .help("pass the device that the answer is for");
}

Refusal foreignDevice(std::string_view parameter, std::string_view device, std::string_view owner,
                      const std::vector<std::string>& ownDevices) {
  return Refusal(Rule::ForeignDevice, CL_INVALID_DEVICE, "{} is {}, which is not a device of the {}", parameter, device,
                 owner)
      .note("the {} has {}", owner, join(ownDevices, ", "))
      .help("pass one of those, or include this device when the {} is created", owner);
}

}  // namespace clarify::rules
