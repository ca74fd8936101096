#include "api/boundary.hpp"

namespace clarify::api {

Validation::Validation() = default;
Validation::Validation(Validation&& other) noexcept = default;
Validation::~Validation() = default;

void Validation::refuse(const Call& call) noexcept {
  try {
    refusal = std::make_unique<Report>(call.describeFailure());
    throw;
  } catch (const UnsafeHandle& unsafe) {
    unsafeHandle = unsafe.handle;
  } catch (const std::exception&) {
    return;
  }
}

const cl_icd_dispatch& dispatchTable() {
  static const DispatchTable kTable = [] {
    DispatchTable table{};
    for (const auto add : {addPlatformCalls, addDeviceCalls, addContextCalls, addQueueCalls, addEventCalls,
                           addMemoryCalls, addBufferCommands, addImageCalls, addImageCommands, addSamplerCalls,
                           addSvmCalls, addUsmCalls, addCommandBufferCalls, addProgramCalls, addBuildCalls,
                           addKernelCalls, addKernelQueries, addLaunchCommands, addUnsupportedCalls}) {
      add(table);
    }
    table.setEntryOf31(extensionTable.clGetKernelSuggestedLocalWorkSize);
    return table;
  }();
  return kTable;
}

}  // namespace clarify::api
