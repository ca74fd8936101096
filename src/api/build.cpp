// Building, compiling and linking. Each is done before the call returns, and the callback is called then.

#include <filesystem>
#include <numeric>

#include "api/handles.hpp"
#include "api/source_warnings.hpp"
#include "report/own_files.hpp"
#include "rules/programs.hpp"
#include "runtime/program.hpp"
#include "runtime/timekeeper.hpp"
#include "support/file.hpp"

namespace clarify::api {
namespace {

using Notify = void(cl_program program, void* userData);

/// The parameters that the three calls share.
class BuildCall {
 public:
  BuildCall(BuildStep step, const char* options, Notify* notify, void* userData)
      : step_(step), text_(options ? options : ""), notify_(notify), userData_(userData) {
    rules::checkCallback(notify != nullptr, userData);
  }

  rules::BuildOptions options(const DeviceList& all, const std::vector<size_t>& chosen) const {
    std::vector<const DeviceFacts*> devices;
    devices.reserve(chosen.size());
    for (const size_t index : chosen) devices.push_back(&all[index]->facts());
    return rules::parseBuildOptions(text_, step_, devices);
  }

  /// The commit for a program that exists. It must not be in use, or be building already.
  auto commit(std::shared_ptr<Program> program, std::vector<size_t> devices, Program::Recipe recipe) const {
    program->checkMayBuild(devices);
    return [call = *this, program = std::move(program), devices = std::move(devices), recipe = std::move(recipe)] {
      call.run(program, devices, recipe);
    };
  }

  void run(const std::shared_ptr<Program>& program, const std::vector<size_t>& devices,
           const Program::Recipe& recipe) const {
    noteProgramMade();
    const std::optional<Refusal> failure = build(*program, devices, recipe);
    if (!failure) reportSourceWarnings(*program, devices);
    if (notify_) {
      invokeCallback(CallbackKind::Build, [program, notify = notify_, data = userData_] {
        notify(static_cast<cl_program>(program->handle()), data);
      });
    }
    if (failure) failure->raise();
  }

 private:
  std::optional<Refusal> build(Program& program, const std::vector<size_t>& devices,
                               const Program::Recipe& recipe) const {
    const char* call = Call::current().name();
    const TimedSpan span(timekeeperOf(*program.context()), &Timekeeper::workBegan, HostWork::Build, call, "", 0);
    std::optional<Refusal> failure = program.build(step_, devices, text_, recipe);
    const std::shared_ptr<const Module> module = span && !failure ? program.builds()[devices.front()].module : nullptr;
    if (module) {
      const std::string kernels = join(module->kernels, ";", [](const KernelInfo& kernel) { return kernel.name; });
      span->programBuilt(span.ticket(), {call, program, devices, text_, kernels});
    }
    return failure;
  }

  BuildStep step_;
  std::string text_;
  Notify* notify_;
  void* userData_;
};

/// Gives the position in `all` of each listed device. An empty list stands for all of them.
std::vector<size_t> chooseDevices(const DeviceList& all, std::string_view owner, cl_uint count,
                                  const cl_device_id* handles) {
  rules::checkOptionalList("device_list", static_cast<const void*>(handles), "num_devices", count);
  std::vector<size_t> chosen(count == 0 ? all.size() : 0);
  std::iota(chosen.begin(), chosen.end(), 0);
  for (size_t i = 0; i < count; ++i) {
    const size_t index = resolveDeviceIn(all, owner, handles[i], {"device_list", i});
    if (std::ranges::count(chosen, index) == 0) chosen.push_back(index);
  }
  return chosen;
}

const std::string& sourceOf(const Program& program, ParameterName parameter) {
  if (!program.source()) rules::lacksSource(parameter.text(), factsOf(program).madeBy).raise();
  return *program.source();
}

SourceUnit unitOf(const Program& program, rules::BuildOptions options) {
  SourceUnit unit{.options = std::move(options.standard), .vendorOptions = std::move(options.vendor)};
  if (program.spirv()) {
    unit.spirv = program.spirv()->bytes;
    unit.specialisations = program.specialisations();
  } else {
    unit.source = sourceOf(program, "program");
  }
  return unit;
}

Program::Recipe fromSource(ModuleKind output, SourceUnit unit) {
  return [request = BuildRequest{.output = output, .units = {std::move(unit)}, .workingDirectory = workingDirectory()}](
             size_t) { return request; };
}

Program::Recipe fromBinaries(const Program& program) {
  return [builds = program.builds()](size_t device) -> std::optional<BuildRequest> {
    const Module& module = *builds[device].module;
    if (module.kind == ModuleKind::Executable) return std::nullopt;
    return BuildRequest{.inputs = {module}};
  };
}

auto buildProgram(cl_program handle, cl_uint count, const cl_device_id* handles, const char* options, Notify* notify,
                  void* userData) {
  const auto program = resolve<Program>(handle, "program");
  const std::vector<size_t> devices = chooseDevices(program->devices(), "program", count, handles);
  const BuildCall call(BuildStep::Build, options, notify, userData);
  rules::BuildOptions words = call.options(program->devices(), devices);
  if (program->isFromBinaries()) return call.commit(program, devices, fromBinaries(*program));
  return call.commit(program, devices, fromSource(ModuleKind::Executable, unitOf(*program, std::move(words))));
}

auto compileProgram(cl_program handle, cl_uint count, const cl_device_id* handles, const char* options,
                    cl_uint headerCount, const cl_program* headers, const char** headerNames, Notify* notify,
                    void* userData) {
  const auto program = resolve<Program>(handle, "program");
  const std::vector<size_t> devices = chooseDevices(program->devices(), "program", count, handles);
  const BuildCall call(BuildStep::Compile, options, notify, userData);
  SourceUnit unit = unitOf(*program, call.options(program->devices(), devices));
  // The specification says that SPIR-V ignores the headers.
  if (program->spirv()) return call.commit(program, devices, fromSource(ModuleKind::Object, std::move(unit)));
  rules::checkOptionalList("input_headers", static_cast<const void*>(headers), "num_input_headers", headerCount);
  rules::checkOptionalList("header_include_names", static_cast<const void*>(headerNames), "num_input_headers",
                           headerCount);
  for (size_t i = 0; i < headerCount; ++i) {
    const auto header = resolve<Program>(headers[i], {"input_headers", i});
    requireSameContext(*header, {"input_headers", i}, *program, "program");
    rules::requirePointer(ParameterName("header_include_names", i).text(), headerNames[i] != nullptr);
    unit.embeddedHeaders.emplace(headerNames[i], sourceOf(*header, {"input_headers", i}));
  }
  return call.commit(program, devices, fromSource(ModuleKind::Object, std::move(unit)));
}

/// Gives nothing if no input is compiled for the device, which is then left out. Refuses the call if only some are.
std::vector<Module> modulesToLink(const std::vector<std::shared_ptr<Program>>& inputs, const Device& device,
                                  bool mayBeLeftOut) {
  std::vector<Module> modules;
  std::optional<size_t> lacking;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<size_t> index = indexOfDevice(inputs[i]->devices(), device);
    const std::shared_ptr<const Module> module = index ? inputs[i]->builds()[*index].module : nullptr;
    if (module && module->kind != ModuleKind::Executable) {
      modules.push_back(*module);
    } else if (!lacking) {
      lacking = i;
    }
  }
  if (lacking && !(modules.empty() && mayBeLeftOut)) rules::linkInputNotCompiled(*lacking, device.facts().name).raise();
  return modules;
}

struct Link : CreateObject {
  void* operator()() {
    const auto program = std::static_pointer_cast<Program>(make());
    Call::current().setResultOnFailure(handOut(program));
    call.run(program, devices,
             [&](size_t device) { return BuildRequest{.output = output, .inputs = std::move(modules[device])}; });
    return program->handle();
  }

  BuildCall call;
  ModuleKind output;
  std::vector<size_t> devices;
  std::vector<std::vector<Module>> modules;  ///< For each of the program's devices.
};

Link linkProgram(cl_context handle, cl_uint count, const cl_device_id* handles, const char* options, cl_uint inputCount,
                 const cl_program* inputHandles, Notify* notify, void* userData) {
  const auto context = resolve<Context>(handle, "context");
  DeviceList devices;
  const std::vector<size_t> chosen = chooseDevices(context->devices(), "context", count, handles);
  devices.reserve(chosen.size());
  for (const size_t index : chosen) devices.push_back(context->devices()[index]);
  rules::checkRequiredList("input_programs", static_cast<const void*>(inputHandles), "num_input_programs", inputCount);
  const BuildCall call(BuildStep::Link, options, notify, userData);
  std::vector<std::shared_ptr<Program>> inputs;
  for (size_t i = 0; i < inputCount; ++i) {
    inputs.push_back(resolve<Program>(inputHandles[i], {"input_programs", i}));
    requireSameContext(*inputs.back(), {"input_programs", i}, *context, "context");
  }
  const ModuleKind output = std::ranges::count(call.options(context->devices(), chosen).standard, "-create-library")
                                ? ModuleKind::Library
                                : ModuleKind::Executable;
  std::vector<std::vector<Module>> modules;
  std::vector<size_t> linked;
  for (size_t i = 0; i < devices.size(); ++i) {
    modules.push_back(modulesToLink(inputs, *devices[i], i + 1 < devices.size() || !linked.empty()));
    if (!modules.back().empty()) linked.push_back(i);
  }
  return {{[context, devices] { return std::make_shared<Program>(context, devices, std::nullopt); }},
          call,
          output,
          std::move(linked),
          std::move(modules)};
}

}  // namespace

void addBuildCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clBuildProgram, buildProgram);
  CLARIFY_ENTRY(clCompileProgram, compileProgram);
  CLARIFY_ENTRY(clLinkProgram, linkProgram);
}

}  // namespace clarify::api
