#include "devices/bridge/usm.hpp"

#include "rules/usm.hpp"

namespace clarify::bridge {
namespace {

class UsmInDriver final : public DriverMemory {
 public:
  UsmInDriver(std::shared_ptr<Session> session, AllocationKind kind, void* address)
      : session_(std::move(session)), kind_(kind), address_(address) {}

  ~UsmInDriver() override {
    if (Session::isExiting()) return;
    const auto held = session_->lock();
    session_->extensions().clMemFreeINTEL(session_->context(), address_);
  }

  void* address() const override { return address_; }
  bool isAlwaysOnHost() const override { return kind_ != AllocationKind::Device; }

  bool belongsTo(const Session& session) const { return session_.get() == &session; }

  void copy(void* to, const void* from, size_t bytes) override {
    const auto held = session_->lock();
    session_->check("copying USM", session_->extensions().clEnqueueMemcpyINTEL(session_->transferQueue(), CL_TRUE, to,
                                                                               from, bytes, 0, nullptr, nullptr));
  }

 private:
  std::shared_ptr<Session> session_;
  AllocationKind kind_;
  void* address_;
};

bool isOf(const Session& session, const std::shared_ptr<Allocation>& allocation) {
  return allocation && allocation->inDriver && static_cast<UsmInDriver&>(*allocation->inDriver).belongsTo(session);
}

}  // namespace

UsmCapabilities bridgedUsm(const FoundDevice& device, UsmCapabilities own) {
  const ExtensionCalls& calls = device.extensions;
  const bool hasCalls = calls.clHostMemAllocINTEL && calls.clDeviceMemAllocINTEL && calls.clSharedMemAllocINTEL &&
                        calls.clMemFreeINTEL && calls.clSetKernelArgMemPointerINTEL && calls.clEnqueueMemcpyINTEL &&
                        calls.clEnqueueMemFillINTEL && device.cl.clSetKernelExecInfo;
  if (!hasCalls || own.device == 0) return {};
  // No other device is in the same context of the driver.
  return {.host = own.host, .device = own.device, .shared = own.shared | own.crossDevice};
}

std::unique_ptr<DriverMemory> allocateUsm(std::shared_ptr<Session> session, AllocationKind kind, size_t size,
                                          size_t alignment, cl_bitfield flags) {
  const ExtensionCalls& calls = session->extensions();
  const std::array<cl_properties, 3> properties = {CL_MEM_ALLOC_FLAGS_INTEL, flags, 0};
  const auto forDevice = kind == AllocationKind::Device ? calls.clDeviceMemAllocINTEL : calls.clSharedMemAllocINTEL;
  const auto held = session->lock();
  cl_int code = CL_SUCCESS;
  const auto allocate = [&](const cl_properties* list) {
    return kind == AllocationKind::Host
               ? calls.clHostMemAllocINTEL(session->context(), list, size, alignment, &code)
               : forDevice(session->context(), session->device(), list, size, alignment, &code);
  };
  void* address = flags != 0 ? allocate(properties.data()) : nullptr;
  // The flags are only hints, and not every driver knows them.
  if (!address) address = allocate(nullptr);
  session->check("allocating USM", address || code != CL_SUCCESS ? code : CL_OUT_OF_RESOURCES);
  return std::make_unique<UsmInDriver>(session, kind, address);
}

Enqueue prepareUsmCopy(const Copy& copy, Session& session) {
  const auto isOwn = [&](const Location& side) { return isOf(session, side.allocation); };
  const auto isReachable = [&](const Location& side) { return isOwn(side) || !side.needsDriver(); };
  if (copy.region[0] == 0 || !(isOwn(copy.to) || isOwn(copy.from)) || !isReachable(copy.to) || !isReachable(copy.from))
    return {};
  return [&copy, &calls = session.extensions()](const EnqueueParameters& where) {
    return calls.clEnqueueMemcpyINTEL(where.queue, CL_FALSE, copy.to.start, copy.from.start, copy.region[0],
                                      where.waitCount, where.waitList, where.event);
  };
}

Enqueue prepareUsmFill(const Fill& fill, Session& session) {
  if (fill.region[0] == 0 || !isOf(session, fill.to.allocation)) return {};
  return [&fill, &calls = session.extensions()](const EnqueueParameters& where) {
    return calls.clEnqueueMemFillINTEL(where.queue, fill.to.start, fill.pattern.data(), fill.pattern.size(),
                                       fill.region[0], where.waitCount, where.waitList, where.event);
  };
}

void IndirectAccess::declare(const Launch& launch, cl_kernel kernel, const Session& session) {
  const auto set = [&](cl_kernel_exec_info name, size_t size, const void* value) {
    session.check("clSetKernelExecInfo", session.cl().clSetKernelExecInfo(kernel, name, size, value));
  };
  for (const cl_kernel_exec_info name :
       {CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
        CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL}) {
    const AllocationKind kind = *rules::indirectKindOf(name);
    const bool isWanted = launch.indirectKinds.has(kind);
    if (isWanted == kinds_.has(kind)) continue;
    const cl_bool value = isWanted ? CL_TRUE : CL_FALSE;
    set(name, sizeof value, &value);
    kinds_.set(kind, isWanted);
  }
  std::vector<const void*> pointers;
  for (const std::shared_ptr<Allocation>& allocation : launch.declaredAllocations) {
    if (isOf(session, allocation)) pointers.push_back(allocation->data);
  }
  if (!pointers.empty()) {
    set(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, pointers.size() * sizeof(void*), static_cast<const void*>(pointers.data()));
  } else if (hasPointers_) {
    // Some drivers refuse an empty list, and then keep the old one.
    session.cl().clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 0, nullptr);
  }
  hasPointers_ = !pointers.empty();
}

bool mayNeedDriver(const Launch& launch) {
  const auto needsDriver = [](const std::shared_ptr<Allocation>& allocation) {
    return allocation && allocation->needsDriver();
  };
  return launch.indirectKinds.has(AllocationKind::Device) ||
         std::ranges::any_of(launch.arguments, needsDriver, &Argument::svm) ||
         std::ranges::any_of(launch.declaredAllocations, needsDriver);
}

}  // namespace clarify::bridge
