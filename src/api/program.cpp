// Creating programs, and asking about them.

#include "api/info.hpp"
#include "api/spirv.hpp"
#include "report/own_files.hpp"
#include "rules/programs.hpp"
#include "runtime/kernel.hpp"

namespace clarify::api {
namespace {

CreateObject createWithSource(cl_context handle, cl_uint count, const char** strings, const size_t* lengths) {
  const auto context = resolve<Context>(handle, "context");
  rules::checkRequiredList("strings", static_cast<const void*>(strings), "count", count);
  noteProgramMade();
  rules::JoinedSource source;
  for (size_t i = 0; i < count; ++i) {
    if (!strings[i]) rules::requirePointer(ParameterName("strings", i).text(), false);
    source.append(strings[i], lengths ? lengths[i] : 0);
  }
  return CreateObject::of(std::make_shared<Program>(context, context->devices(), std::move(source)));
}

DeviceList resolveDevices(const Context& context, cl_uint count, const cl_device_id* handles) {
  rules::checkRequiredList("device_list", static_cast<const void*>(handles), "num_devices", count);
  DeviceList devices;
  for (size_t i = 0; i < count; ++i) {
    resolveDeviceIn(context.devices(), "context", handles[i], {"device_list", i});
    devices.push_back(resolve<Device>(handles[i], {"device_list", i}));
  }
  return devices;
}

/// Reading the binaries is what validates them. `statuses` says which one is refused, as `errcode_ret` says why.
CreateObject createWithBinary(cl_context handle, cl_uint count, const cl_device_id* deviceHandles,
                              const size_t* lengths, const unsigned char** binaries, cl_int* statuses) {
  const auto context = resolve<Context>(handle, "context");
  const DeviceList devices = resolveDevices(*context, count, deviceHandles);
  rules::requirePointer("lengths", lengths != nullptr);
  rules::requirePointer("binaries", binaries != nullptr);
  std::vector<Module> modules;
  std::optional<Refusal> failure;
  for (size_t i = 0; i < count; ++i) {
    cl_int status = CL_SUCCESS;
    try {
      rules::requirePointer(ParameterName("binaries", i).text(), binaries[i] != nullptr);
      rules::checkNotZero(ParameterName("lengths", i).text(), lengths[i]);
      modules.push_back(devices[i]->fromBinary({reinterpret_cast<const char*>(binaries[i]), lengths[i]}));
    } catch (const Refusal& refusal) {
      status = refusal.report().code;
      if (!failure) failure = refusal;
    }
    if (statuses) statuses[i] = status;
  }
  if (failure) failure->raise();
  return CreateObject::of(std::make_shared<Program>(context, devices, std::nullopt, std::move(modules)));
}

CreateObject createWithBuiltInKernels(cl_context context, cl_uint count, const cl_device_id* devices,
                                      const char* names) {
  resolveDevices(*resolve<Context>(context, "context"), count, devices);
  rules::requirePointer("kernel_names", names != nullptr);
  rules::kernelNotFound(names, {}, CL_INVALID_VALUE)
      .help("CL_DEVICE_BUILT_IN_KERNELS lists the built-in kernels")
      .raise();
}

std::vector<std::string> binariesOf(const Program& program) {
  std::vector<std::string> binaries;
  for (const Program::Build& build : program.builds()) {
    binaries.push_back(build.module ? program.devices()[binaries.size()]->toBinary(*build.module) : "");
  }
  return binaries;
}

Info binarySizes(const Program& program) {
  std::vector<size_t> sizes;
  for (const std::string& binary : binariesOf(program)) sizes.push_back(binary.size());
  return Info::list(sizes);
}

bool hasConstructors(const Program& program) {
  return std::ranges::any_of(program.builds(),
                             [](const Program::Build& build) { return build.module && build.module->hasConstructors; });
}

std::optional<Info> programInfo(const Program& program, cl_uint query) {
  switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(program));
    case CL_PROGRAM_CONTEXT: return Info::handle(program.context().get());
    case CL_PROGRAM_NUM_DEVICES: return Info::of<cl_uint>(program.devices().size());
    case CL_PROGRAM_DEVICES: return Info::handles(program.devices());
    case CL_PROGRAM_SOURCE: return Info::text(program.source().value_or(""));
    case CL_PROGRAM_IL: return Info::list(program.spirv() ? program.spirv()->bytes : std::string_view());
    case CL_PROGRAM_BINARY_SIZES: return binarySizes(program);
    case CL_PROGRAM_NUM_KERNELS: return Info::of<size_t>(Kernel::namesIn(program).size());
    case CL_PROGRAM_KERNEL_NAMES: return Info::text(join(Kernel::namesIn(program), ";"));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      Kernel::namesIn(program);  // Refuses a program that is not built.
      return Info::flag(query == CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT && hasConstructors(program));
    default: return std::nullopt;
  }
}

std::function<void()> getProgramInfo(cl_program handle, cl_uint query, size_t capacity, void* value, size_t* size) {
  if (query != CL_PROGRAM_BINARIES)
    return getInfo<Program, "program", programInfo>(handle, query, capacity, value, size);
  // This is the one query whose value is an input: an array of places to write to.
  const auto program = resolve<Program>(handle, "program");
  const size_t needed = program->devices().size() * sizeof(char*);
  if (value) rules::checkQuerySize(query, capacity, needed);
  return [=] {
    if (size) *size = needed;
    if (!value) return;
    auto* const* destination = static_cast<char**>(value);
    for (const std::string& binary : binariesOf(*program)) {
      if (char* place = *destination++) binary.copy(place, binary.size());
    }
  };
}

cl_program_binary_type binaryTypeOf(const Module* module) {
  if (!module) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (module->kind == ModuleKind::Executable) return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return module->kind == ModuleKind::Library ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
}

Info buildInfo(const Program::Build& build, cl_uint query) {
  switch (query) {
    case CL_PROGRAM_BUILD_STATUS: return Info::of<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return Info::text(build.options);
    case CL_PROGRAM_BUILD_LOG: return Info::text(build.log);
    case CL_PROGRAM_BINARY_TYPE: return Info::of<cl_program_binary_type>(binaryTypeOf(build.module.get()));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return Info::of<size_t>(build.module ? build.module->globalVariableBytes : 0);
    default: rules::unknownQuery(query).raise();
  }
}

Answer getBuildInfo(cl_program handle, cl_device_id device, cl_uint query, size_t capacity, void* value, size_t* size) {
  const auto program = resolve<Program>(handle, "program");
  const size_t index = resolveDeviceIn(program->devices(), "program", device, "device");
  return {buildInfo(program->builds()[index], query), query, capacity, value, size};
}

}  // namespace

void addProgramCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateProgramWithSource, createWithSource);
  CLARIFY_ENTRY(clCreateProgramWithBinary, createWithBinary);
  CLARIFY_ENTRY(clCreateProgramWithBuiltInKernels, createWithBuiltInKernels);
  CLARIFY_ENTRY(clRetainProgram, retain<Program, "program">);
  CLARIFY_ENTRY(clReleaseProgram, release<Program, "program">);
  CLARIFY_ENTRY(clGetProgramInfo, getProgramInfo);
  CLARIFY_ENTRY(clGetProgramBuildInfo, getBuildInfo);
  addSpirvCalls(table);
}

}  // namespace clarify::api
