#include "devices/bridge/usm.hpp"

#include "rules/usm.hpp"

namespace clarify::bridge {
namespace {

class UsmInDriver final : public SessionMemory {
 public:
  UsmInDriver(std::shared_ptr<Session> session, AllocationKind kind, void* address)
      : SessionMemory(std::move(session), address), kind_(kind) {}

  ~UsmInDriver() override {
    if (Session::isExiting()) return;
    const auto held = session().lock();
    session().extensions().clMemFreeINTEL(session().context(), address());
  }

  bool isAlwaysOnHost() const override { return kind_ != AllocationKind::Device; }

  void copy(void* to, const void* from, size_t bytes) override {
    const auto held = session().lock();
    session().check("copying USM", session().extensions().clEnqueueMemcpyINTEL(session().transferQueue(), CL_TRUE, to,
                                                                               from, bytes, 0, nullptr, nullptr));
  }

 private:
  AllocationKind kind_;
};

}  // namespace

bool isOf(const Session& session, const std::shared_ptr<Allocation>& allocation) {
  return allocation && allocation->inDriver &&
         &static_cast<SessionMemory&>(*allocation->inDriver).session() == &session;
}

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

Enqueue preparePointerCopy(const Copy& copy, Session& session) {
  const auto isOwn = [&](const Location& side) { return isOf(session, side.allocation); };
  const auto isReachable = [&](const Location& side) { return isOwn(side) || !side.needsDriver(); };
  if (copy.region[0] == 0 || !(isOwn(copy.to) || isOwn(copy.from)) || !isReachable(copy.to) || !isReachable(copy.from))
    return {};
  const auto isOwnUsm = [&](const Location& side) { return isOwn(side) && side.allocation->facts.isUsm(); };
  const auto call = isOwnUsm(copy.to) || isOwnUsm(copy.from) ? session.extensions().clEnqueueMemcpyINTEL
                                                             : session.cl().clEnqueueSVMMemcpy;
  return [&copy, call](const EnqueueParameters& where) {
    return call(where.queue, CL_FALSE, copy.to.start, copy.from.start, copy.region[0], where.waitCount, where.waitList,
                where.event);
  };
}

Enqueue preparePointerFill(const Fill& fill, Session& session) {
  if (fill.region[0] == 0 || !isOf(session, fill.to.allocation)) return {};
  const auto call =
      fill.to.allocation->facts.isUsm() ? session.extensions().clEnqueueMemFillINTEL : session.cl().clEnqueueSVMMemFill;
  return [&fill, call](const EnqueueParameters& where) {
    return call(where.queue, fill.to.start, fill.pattern.data(), fill.pattern.size(), fill.region[0], where.waitCount,
                where.waitList, where.event);
  };
}

void IndirectAccess::declare(const Launch& launch, cl_kernel kernel, const Session& session) {
  if (launch.indirectKinds == kinds_ && launch.declaredAllocations.empty() && !hasSvm_ && !hasUsm_) return;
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
  for (const bool isUsm : {false, true}) {
    const cl_kernel_exec_info name = isUsm ? CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL : CL_KERNEL_EXEC_INFO_SVM_PTRS;
    bool& hadPointers = isUsm ? hasUsm_ : hasSvm_;
    std::vector<const void*> pointers;
    for (const std::shared_ptr<Allocation>& allocation : launch.declaredAllocations) {
      if (isOf(session, allocation) && allocation->facts.isUsm() == isUsm) pointers.push_back(allocation->data);
    }
    if (!pointers.empty()) {
      set(name, pointers.size() * sizeof(void*), static_cast<const void*>(pointers.data()));
    } else if (hadPointers) {
      // Some drivers refuse an empty list, and then keep the old one.
      session.cl().clSetKernelExecInfo(kernel, name, 0, nullptr);
    }
    hadPointers = !pointers.empty();
  }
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
