#include "devices/bridge/driver_kernel.hpp"

#include <utility>

#include "devices/bridge/offer.hpp"
#include "devices/bridge/replicas.hpp"
#include "runtime/argument_kind.hpp"

namespace clarify::bridge {
namespace {

Shared<cl_kernel> createKernel(Session& session, cl_program program, const KernelInfo& info) {
  return session.create("clCreateKernel", session.cl().clCreateKernel, session.cl().clReleaseKernel, program,
                        info.name.c_str());
}

}  // namespace

DriverKernel::DriverKernel(Session& session, cl_program program, const KernelInfo& info)
    : session_(session),
      program_(program),
      handle_(createKernel(session, program, info)),
      reportedLimit_(std::max<size_t>(vendor::ask<size_t>(session.cl().clGetKernelWorkGroupInfo, handle_.get(),
                                                          session.device(), CL_KERNEL_WORK_GROUP_SIZE),
                                      1)),
      ownLocalBytes_(
          askBytes(session.cl().clGetKernelWorkGroupInfo, handle_.get(), session.device(), CL_KERNEL_LOCAL_MEM_SIZE)),
      arguments_(info.parameters.size()) {}

std::optional<std::string> DriverKernel::askAboutGroups(cl_uint query) {
  if (query == CL_KERNEL_LOCAL_MEM_SIZE) return ownLocalBytes_;
  const auto held = session_.lock();
  return askBytes(session_.cl().clGetKernelWorkGroupInfo, handle_.get(), session_.device(), query);
}

Size3 DriverKernel::askAboutSubGroups(cl_uint query, const Size3& given) {
  const auto held = session_.lock();
  const vendor::OpenCl& cl = session_.cl();
  if (!cl.clGetKernelSubGroupInfo) session_.check("clGetKernelSubGroupInfo", CL_INVALID_OPERATION);
  const bool givesGroup = query == CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT;
  Size3 answer{};
  session_.check(
      "clGetKernelSubGroupInfo",
      cl.clGetKernelSubGroupInfo(handle_.get(), session_.device(), query, givesGroup ? sizeof(size_t) : sizeof given,
                                 given.data(), givesGroup ? sizeof answer : sizeof(size_t), answer.data(), nullptr));
  return answer;
}

bool DriverKernel::Remembered::equals(const Argument& argument) const {
  // Memory is compared by its control block, since a new object may get the address of a freed one.
  const auto isSame = [](const auto& old, const auto& now) { return !old.owner_before(now) && !now.owner_before(old); };
  return isSet && bytes == argument.bytes && localBytes == argument.localBytes && samplerBits == argument.samplerBits &&
         isSame(memory, argument.memory) && isSame(allocation, argument.svm);
}

/// A pointer into no allocation is system SVM or USM, or one that the kernel does not read through.
cl_int DriverKernel::setPointer(cl_uint index, const void* pointer, const Allocation* allocation) {
  const auto setUsm = session_.extensions().clSetKernelArgMemPointerINTEL;
  const auto setSvm = session_.cl().clSetKernelArgSVMPointer;
  if (allocation) return (allocation->facts.isUsm() ? setUsm : setSvm)(handle_.get(), index, pointer);
  const cl_int code = setUsm ? setUsm(handle_.get(), index, pointer) : CL_INVALID_ARG_VALUE;
  return code != CL_SUCCESS && setSvm ? setSvm(handle_.get(), index, pointer) : code;
}

cl_int DriverKernel::setArgument(cl_uint index, ParameterKind kind, const Argument& argument) {
  kind = kindOf(kind, argument);
  const auto set = [&](size_t size, const void* value) {
    return session_.cl().clSetKernelArg(handle_.get(), index, size, value);
  };
  if (kind == ParameterKind::Value) return set(argument.bytes.size(), argument.bytes.data());
  // Only OpenCL 3.1 takes a size of 0.
  if (kind == ParameterKind::LocalPointer) return set(std::max<size_t>(argument.localBytes, 1), nullptr);
  const void* handle = nullptr;
  if (argument.bytes.copy(reinterpret_cast<char*>(&handle), sizeof handle) != 0)
    return setPointer(index, handle, argument.svm.get());
  if (kind == ParameterKind::Sampler) handle = session_.sampler(argument.samplerBits);
  if (argument.memory) handle = BridgedMemory::of(*argument.memory, session_).handle();
  return set(sizeof handle, static_cast<const void*>(&handle));
}

void DriverKernel::setAddedArgument(cl_uint index, std::string_view bytes) {
  session_.check("clSetKernelArg", session_.cl().clSetKernelArg(handle_.get(), index, bytes.size(), bytes.data()));
  addedArguments_[index] = bytes;
}

void DriverKernel::renew(const KernelInfo& info) {
  handle_ = createKernel(session_, program_, info);
  std::ranges::fill(arguments_, Remembered());
  indirectAccess_ = {};
  for (const auto& [index, bytes] : std::exchange(addedArguments_, {})) setAddedArgument(index, bytes);
}

void DriverKernel::setArguments(const Launch& launch) {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    Remembered& last = arguments_[i];
    if (last.equals(argument)) continue;
    // NVIDIA's driver refuses a buffer for a parameter that has ever had SVM, which another kernel object may have set.
    if (last.hasHadAllocation && argument.memory) {
      renew(launch.kernel);
      return setArguments(launch);
    }
    last.hasHadAllocation |= argument.svm != nullptr;
    last.isSet = false;
    session_.check("clSetKernelArg", setArgument(i, launch.kernel.parameters[i].kind, argument));
    last.bytes = argument.bytes;
    last.memory = argument.memory;
    last.allocation = argument.svm;
    last.localBytes = argument.localBytes;
    last.samplerBits = argument.samplerBits;
    last.isSet = true;
  }
  indirectAccess_.declare(launch, handle_.get(), session_);
}

/// Making a replica takes a lock that comes before the session's, so all are made before the session is locked.
void DriverKernel::makeReplicas(const Launch& launch) {
  for (const Argument& argument : launch.arguments) {
    if (argument.memory) BridgedMemory::of(*argument.memory, session_);
  }
}

Size3 DriverKernel::suggestGroupSize(const Launch& launch) {
  makeReplicas(launch);
  const auto held = session_.lock();
  setArguments(launch);
  const NDRange& range = launch.range;
  Size3 size = {1, 1, 1};
  session_.check("clGetKernelSuggestedLocalWorkSizeKHR", session_.extensions().clGetKernelSuggestedLocalWorkSizeKHR(
                                                             session_.transferQueue(), handle_.get(), range.dimensions,
                                                             range.offset.data(), range.global.data(), size.data()));
  return size;
}

cl_int DriverKernel::enqueue(const Launch& launch, bool keepsGroups, const EnqueueParameters& where) {
  setArguments(launch);
  const NDRange& range = launch.range;
  return session_.cl().clEnqueueNDRangeKernel(
      where.queue, handle_.get(), range.dimensions, range.offset == Size3{} ? nullptr : range.offset.data(),
      range.global.data(), range.local && keepsGroups ? range.local->data() : nullptr, where.waitCount, where.waitList,
      where.event);
}

Enqueue DriverKernel::prepare(const Launch& launch, bool keepsGroups) {
  makeReplicas(launch);
  // A function that captures only two pointers needs no allocation.
  if (keepsGroups) return [this, &launch](const EnqueueParameters& where) { return enqueue(launch, true, where); };
  return [this, &launch](const EnqueueParameters& where) { return enqueue(launch, false, where); };
}

}  // namespace clarify::bridge
