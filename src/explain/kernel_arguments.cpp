#include "explain/kernel_arguments.hpp"

#include "explain/attached.hpp"
#include "explain/stand_ins.hpp"
#include "rewrite/tokens.hpp"
#include "runtime/kernel.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify::explain {
namespace {

enum class Slot : uint8_t { Argument, ExecutionInfo };
using Setter = std::function<cl_int(cl_kernel)>;
using Setters = std::map<std::pair<Slot, cl_uint>, Setter>;

class Setups {
 public:
  void change(cl_kernel handle, const std::function<void(Setters&)>& change) {
    const std::shared_ptr<Kernel> kernel = standInFor<Kernel>(handle);
    const std::lock_guard lock(mutex_);
    if (kernel) change(kernels_[kernel]);
  }

  Setters of(cl_kernel handle) {
    Setters copy;
    change(handle, [&](const Setters& setters) { copy = setters; });
    return copy;
  }

 private:
  std::mutex mutex_;
  Attached<Setters> kernels_;
};

Setups& setups() {
  static const Immortal<Setups> instance;
  return *instance;
}

std::atomic<bool> mayMissArguments;

void keep(cl_kernel kernel, Slot slot, cl_uint index, Setter setter) {
  setups().change(kernel, [&](Setters& setters) { setters[{slot, index}] = std::move(setter); });
}

/// For a call that ends with a size and a value, which may be null.
void keepBytes(cl_kernel kernel, Slot slot, cl_uint index, size_t size, const void* value,
               cl_int (*call)(cl_kernel, cl_uint, size_t, const void*)) {
  const auto* start = static_cast<const std::byte*>(value);
  keep(kernel, slot, index, [=, bytes = std::vector(start, start + (value ? size : 0))](cl_kernel copy) {
    return call(copy, index, size, bytes.empty() ? nullptr : bytes.data());
  });
}

}  // namespace

void keepArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (settings().explainRepairs) keepBytes(kernel, Slot::Argument, index, size, value, real().clSetKernelArg);
}

void keepSvmArgument(cl_kernel kernel, cl_uint index, const void* pointer) {
  if (!settings().explainRepairs) return;
  keep(kernel, Slot::Argument, index,
       [=](cl_kernel copy) { return real().clSetKernelArgSVMPointer(copy, index, pointer); });
}

void keepExecutionInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  if (settings().explainRepairs) keepBytes(kernel, Slot::ExecutionInfo, name, size, value, real().clSetKernelExecInfo);
}

void keepForClone(cl_kernel original, cl_kernel clone) {
  if (!settings().explainRepairs) return;
  Setters known = setups().of(original);
  setups().change(clone, [&](Setters& setters) { setters = std::move(known); });
}

void noteSetterLookUp(std::string_view name) {
  if (name.starts_with("clSetKernel")) mayMissArguments = true;
}

cl_int copyArguments(cl_kernel original, cl_kernel copy) {
  if (mayMissArguments) throw rewrite::Declined("the program may set arguments through an extension");
  for (const auto& [slot, setter] : setups().of(original)) {
    if (const cl_int code = setter(copy)) return code;
  }
  return CL_SUCCESS;
}

}  // namespace clarify::explain
