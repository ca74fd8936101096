#include "devices/bridge/guarded_kernel.hpp"

#include <CL/cl_ext.h>

#include "checker/guard_findings.hpp"
#include "devices/bridge/nvidia_buffers.hpp"
#include "devices/bridge/stand_ins.hpp"
#include "devices/cpu/kernel_objects.hpp"

namespace clarify::bridge {
namespace {

Shared<cl_program> load(Session& session, const std::string& ptx) {
  const vendor::OpenCl& cl = session.cl();
  cl_device_id device = session.device();
  const size_t size = ptx.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(ptx.c_str());
  Shared<cl_program> program =
      session.create("clCreateProgramWithBinary", cl.clCreateProgramWithBinary, cl.clReleaseProgram, session.context(),
                     1, &device, &size, &bytes, nullptr);
  if (const cl_int code = cl.clBuildProgram(program.get(), 1, &device, "", nullptr, nullptr)) {
    session.failure("clBuildProgram", code)
        .excerpt(vendor::askText(cl.clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG))
        .raise();
  }
  return program;
}

Shared<cl_mem> createRecords(Session& session, size_t count) {
  std::vector<std::byte> zeros(kSinkBytes + count * sizeof(FaultRecord));
  return session.create("clCreateBuffer", session.cl().clCreateBuffer, session.cl().clReleaseMemObject,
                        session.context(), CL_MEM_COPY_HOST_PTR, zeros.size(), zeros.data());
}

std::shared_ptr<std::atomic<uint64_t>> mapFlag(Session& session, cl_mem buffer) {
  const auto held = session.lock();
  cl_int code = CL_SUCCESS;
  void* address = session.cl().clEnqueueMapBuffer(session.transferQueue(), buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                  0, sizeof(uint64_t), 0, nullptr, nullptr, &code);
  session.check("clEnqueueMapBuffer", code);
  return {new (address) std::atomic<uint64_t>(), [&session, buffer](void* mapped) {
            if (Session::isExiting()) return;
            const auto locked = session.lock();
            session.cl().clEnqueueUnmapMemObject(session.transferQueue(), buffer, mapped, 0, nullptr, nullptr);
          }};
}

ArgumentBounds boundsOf(const Argument& argument) {
  if (argument.memory) return {0, argument.memory->facts().size};
  if (!argument.svm) return {0, argument.localBytes};
  return {offsetInAllocation(argument), argument.svm->size};
}

LaunchBlock blockOf(const NDRange& range, const FaultRecord& record) {
  LaunchBlock block{.globalOffset = range.offset, .globalSize = range.global, .dimensions = range.dimensions};
  for (unsigned d = 0; d < 3; ++d) {
    block.groupSize[d] = std::max<uint64_t>(record.groupSizeIn(d), 1);
    block.groupCount[d] = divideRoundingUp(range.global[d], block.groupSize[d]);
  }
  return block;
}

}  // namespace

uint32_t computeCapabilityForGuards(const Session& session) {
  const auto ask = [&](cl_device_info query) {
    return vendor::ask<cl_uint>(session.cl().clGetDeviceInfo, session.device(), query);
  };
  if (ask(CL_DEVICE_VENDOR_ID) != kNvidiaVendorId || ask(CL_DEVICE_ADDRESS_BITS) != 64 ||
      !session.find<CreateBufferNv>("clCreateBufferNV"))
    return 0;
  return 10 * ask(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) + ask(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
}

GuardedKernel::GuardedKernel(Session& session, const KernelInfo& kernel, CodeReply code)
    : session_(session),
      tables_(std::move(code.checks)),
      kernel_(session, load(session, code.ptx).get(), kernel),
      records_(createRecords(session, tables_.faults.size())),
      flagBuffer_(session.create("clCreateBufferNV", session.find<CreateBufferNv>("clCreateBufferNV"),
                                 session.cl().clReleaseMemObject, session.context(), CL_MEM_READ_WRITE, kLocatedOnHost,
                                 sizeof(uint64_t), nullptr)),
      flag_(mapFlag(session, flagBuffer_.get())) {
  const auto held = session.lock();
  cl_uint index = kernel.parameters.size();
  for (cl_mem buffer : {records_.get(), flagBuffer_.get()})
    kernel_.setAddedArgument(index++, {reinterpret_cast<const char*>(&buffer), sizeof(cl_mem)});
}

std::string_view GuardedKernel::obstacleTo(const Launch& launch) const {
  // Beyond these, the driver divides a launch, and tells the parts apart in registers that are not documented.
  constexpr Size3 kMostGroups = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  const NDRange& range = launch.range;
  for (size_t d = 0; d < 3; ++d) {
    if (range.global[d] / (range.local ? (*range.local)[d] : 1) > kMostGroups[d] ||
        volumeOf(range.global) > FaultRecord::kMostItems)
      return "it has too many groups";
  }
  if (tables_.followsUnknownPointers && !launch.svm->isUnused()) return "it may follow pointers into SVM";
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const cl_mem_flags flags = launch.arguments[i].memory ? launch.arguments[i].memory->facts().flags : 0;
    if ((tables_.uses[i].isWritten && (flags & CL_MEM_READ_ONLY)) ||
        (tables_.uses[i].isRead && (flags & CL_MEM_WRITE_ONLY)))
      return "it may use a buffer in a way that the buffer's flags forbid";
  }
  return {};
}

Enqueue GuardedKernel::prepare(const Launch& launch, uint64_t serial) {
  return
      [this, &launch, serial, enqueue = kernel_.prepare(launch, /*keepsGroups=*/true)](const EnqueueParameters& where) {
        const GuardedLaunch header{launch.range.offset, launch.range.dimensions, serial};
        std::string block(reinterpret_cast<const char*>(&header), sizeof header);
        for (const Argument& argument : launch.arguments) {
          const ArgumentBounds bounds = boundsOf(argument);
          block.append(reinterpret_cast<const char*>(&bounds), sizeof bounds);
        }
        kernel_.setAddedArgument(launch.arguments.size() + 2, block);
        return enqueue(where);
      };
}

std::vector<FaultRecord> GuardedKernel::readRecords() {
  std::vector<FaultRecord> records(tables_.faults.size());
  session_.check(
      "reading the records of faults",
      session_.cl().clEnqueueReadBuffer(session_.transferQueue(), records_.get(), CL_TRUE, kSinkBytes,
                                        std::span(records).size_bytes(), records.data(), 0, nullptr, nullptr));
  return records;
}

/// A later launch may be running, and may claim the record as soon as its serial is zero.
void GuardedKernel::clearRecord(size_t index) {
  const FaultRecord zeros{};
  cl_command_queue queue = session_.transferQueue();
  for (const Range part : {Range{sizeof zeros.serial, sizeof zeros}, Range{0, sizeof zeros.serial}}) {
    session_.check("clearing the record of a fault",
                   session_.cl().clEnqueueWriteBuffer(queue, records_.get(), CL_TRUE,
                                                      kSinkBytes + index * sizeof zeros + part.begin, part.size(),
                                                      &zeros, 0, nullptr, nullptr));
  }
  session_.check("clearing the record of a fault", session_.cl().clFinish(queue));
}

Reports GuardedKernel::takeFindings(const Launch& launch, uint64_t serial) {
  std::vector<checker::RecordedFault> faults;
  {
    const auto held = session_.lock();
    if (*flag_ == 0) return {};
    *flag_ = 0;
    const std::vector<FaultRecord> records = readRecords();
    for (size_t i = 0; i < records.size(); ++i) {
      if (records[i].serial == serial) {
        faults.push_back({tables_.faults[i], records[i]});
        clearRecord(i);
      } else if (records[i].serial != 0) {
        *flag_ = 1;
      }
    }
  }
  if (faults.empty()) return {};
  const LaunchBlock block = blockOf(launch.range, faults.front().record);
  const std::vector<checker::KernelObject> parameters = cpu::describeArguments(launch);
  return checker::describeFaults({*launch.module, launch.kernel, tables_, block, nullptr, parameters, nullptr,
                                  [](const void* /*address*/) { return checker::KernelObject(); }},
                                 std::move(faults));
}

}  // namespace clarify::bridge
