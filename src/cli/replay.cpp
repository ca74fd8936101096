#include <unistd.h>

#include <iostream>
#include <sstream>

#include "cli/capture.hpp"
#include "protocol/launch_abi.hpp"
#include "replay/comparison.hpp"
#include "replay/sources.hpp"
#include "report/names.hpp"
#include "support/symbols.hpp"
#include "toolchain/program_binary.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;
using capture::CaptureReader;
using capture::Description;

#ifdef CLARIFY_EXPLAIN_ONLY
constexpr bool kHasDriver = false;
#else
constexpr bool kHasDriver = true;
#endif

constexpr std::string_view kNoProfile = "none";
constexpr int kDiffers = 1;

/// The kernel may crash the process, so nothing waits in a buffer.
void say(const std::string& text) { std::cout << text << std::flush; }

std::string describeCapture(const CaptureReader& file) {
  const Description& description = file.description();
  const NDRange& range = description.range;
  const auto sizes = [&](const Size3& all) { return join(std::span(all).first(range.dimensions), "x"); };
  std::string text = format("launch {} of kernel '{}': global size {}{}, {}\n", description.number,
                            printable(readableKernelName(description.kernel)), sizes(range.global),
                            range.offset == Size3() ? "" : " at offset " + sizes(range.offset),
                            range.local ? "group size " + sizes(*range.local) : "in groups that the device chooses");
  text += format("  captured on {}, from {}\n", printable(description.deviceName), printable(description.origin));
  for (const std::string& caveat : description.caveats) text += format("  note: {}\n", printable(caveat));
  const std::optional<capture::Ending>& ending = file.ending();
  if (!ending) return text + "  there it was not seen to end, as after a crash or a hang\n";
  if (ending->status != CL_COMPLETE)
    text += format("  there it {} with {}\n", ending->wasRefused ? "was refused" : "failed", errorName(ending->status));
  for (const std::string& finding : ending->findings) text += format("  found there: {}\n", printable(finding));
  return text;
}

/// A profile does not know each kernel's limit, which is what such a refusal is usually about.
std::string profileOf(const CaptureReader& file) {
  const Description& description = file.description();
  const bool isPlainName =
      std::ranges::all_of(description.kernel, [](unsigned char one) { return std::isalnum(one) || one == '_'; });
  if (!file.ending() || !file.ending()->wasRefused || description.groupLimit == 0 || !isPlainName)
    return description.profile;
  return format("{}\n[kernel_limits]\n{} = {}\n", description.profile, description.kernel,
                std::min<uint64_t>(description.groupLimit, kMaxGroupSize));
}

class DeviceChoice {
 public:
  DeviceChoice(const CaptureReader& file, DeviceOptions options, const fs::path& folder)
      : capturedName_(file.description().deviceName) {
    const bool hasOptions = !options.profiles.empty() || options.usesGpus || !options.drivers.empty();
    isOnClarify_ = kHasDriver && (hasOptions || variable("CLARIFY_LOADER").empty());
    if (!isOnClarify_) return;
    wantsDriver_ = options.usesGpus || !options.drivers.empty() || variable("CLARIFY_GPUS") == "1" ||
                   !variable("CLARIFY_DRIVERS").empty();
    if (std::erase(options.profiles, kNoProfile) != 0 || wantsDriver_) unsetenv("CLARIFY_AS");
    imitatesCaptured_ =
        !hasOptions && !wantsDriver_ && variable("CLARIFY_AS").empty() && !file.description().isPlainCpu;
    if (imitatesCaptured_) writeFile(options.profiles.emplace_back(folder / "captured.toml"), profileOf(file));
    options.repairs = file.description().wasRepaired;
    selectClarify(options);
    loadDriver();
  }

  bool imitatesCaptured() const { return imitatesCaptured_; }

  /// The one that made the capture, if it is here.
  cl_device_id find(const vendor::OpenCl& cl) const {
    std::vector<cl_device_id> devices = vendor::allDevices(cl);
    // Clarify's own device comes last.
    if (wantsDriver_ && !devices.empty()) devices.pop_back();
    if (devices.empty())
      throw std::runtime_error(wantsDriver_ ? "no other driver has a device to replay on"
                                            : "there is no OpenCL device");
    return std::ranges::max(devices, {}, [&](cl_device_id device) {
      return std::pair(vendor::askText(cl.clGetDeviceInfo, device, CL_DEVICE_NAME) == capturedName_,
                       !isOnClarify_ && (vendor::ask<cl_device_type>(cl.clGetDeviceInfo, device, CL_DEVICE_TYPE) &
                                         CL_DEVICE_TYPE_GPU));
    });
  }

 private:
  std::string capturedName_;
  bool isOnClarify_;
  bool wantsDriver_ = false;
  bool imitatesCaptured_ = false;
};

/// Gives the launch's status, and its nanoseconds by the device's clock.
std::pair<cl_int, cl_ulong> launch(const replay::Target& target, cl_kernel kernel, const NDRange& range) {
  const vendor::OpenCl& cl = target.cl;
  cl_event event = nullptr;
  const cl_int code = cl.clEnqueueNDRangeKernel(
      target.queue.get(), kernel, range.dimensions, range.offset == Size3() ? nullptr : range.offset.data(),
      range.global.data(), range.local ? range.local->data() : nullptr, 0, nullptr, &event);
  if (code != CL_SUCCESS) return {code, 0};
  const vendor::Owned<cl_event> owner(event, cl.clReleaseEvent);
  const cl_int waitCode = cl.clWaitForEvents(1, &event);
  const auto status = vendor::ask<cl_int>(cl.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  const auto time = [&](cl_profiling_info moment) {
    return vendor::ask<cl_ulong>(cl.clGetEventProfilingInfo, event, moment);
  };
  if (status < 0 || waitCode != CL_SUCCESS) return {status < 0 ? status : waitCode, 0};
  return {CL_COMPLETE, time(CL_PROFILING_COMMAND_END) - time(CL_PROFILING_COMMAND_START)};
}

std::string describeTimes(std::vector<cl_ulong> times) {
  const auto milliseconds = [](cl_ulong time) { return format("{:.3f} ms", static_cast<double>(time) / 1e6); };
  std::ranges::sort(times);
  if (times.size() == 1) return format("the launch took {}\n", milliseconds(times.front()));
  return format("{} launches took {} at least, and {} in the median\n", times.size(), milliseconds(times.front()),
                milliseconds(times[times.size() / 2]));
}

void checkParameterCount(const vendor::OpenCl& cl, cl_kernel kernel, const Description& description,
                         const std::string& source) {
  const auto count = vendor::ask<cl_uint>(cl.clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
  if (count == description.arguments.size()) return;
  throw std::runtime_error(
      format("kernel '{}'{} has {} parameter{}, but the captured launch has arguments for {}; a replay cannot add or "
             "remove one",
             printable(readableKernelName(description.kernel)), source.empty() ? "" : " in " + printable(source), count,
             count == 1 ? "" : "s", description.arguments.size()));
}

/// Other drivers do not resolve typedefs, and tell nothing of a binary's parameters. Clarify's own build knows more.
void learnTypes([[maybe_unused]] const replay::Target& target, [[maybe_unused]] cl_program program,
                [[maybe_unused]] Description& description) {
#ifndef CLARIFY_EXPLAIN_ONLY
  std::string binary(vendor::ask<size_t>(target.cl.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  vendor::checkCall("clGetProgramInfo", target.cl.clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place,
                                                                   static_cast<void*>(&place), nullptr));
  const std::vector<KernelInfo> kernels = toolchain::readStoredModule(binary).kernels;
  const auto kernel = std::ranges::find(kernels, description.kernel, &KernelInfo::name);
  if (kernel == kernels.end() || kernel->parameters.size() != description.arguments.size()) return;
  for (size_t i = 0; i < description.arguments.size(); ++i) {
    const Parameter& parameter = kernel->parameters[i];
    capture::Argument& argument = description.arguments[i];
    if (!parameter.name.empty()) argument.name = parameter.name;
    if (argument.element.size == 1 && parameter.kind != ParameterKind::Image)
      argument.element = rules::layoutOf(parameter);
  }
#endif
}

int runAndCompare(const replay::Target& target, const CaptureReader& file, const Description& description,
                  cl_kernel kernel, const ReplayRequest& request) {
  const bool isChecked =
      target.isClarify && (variable("CLARIFY_CHECK") == "1" || !variable("CLARIFY_DEBUG_DIR").empty());
  replay::ReplayedMemory memory(target, file, /*leavesGaps=*/isChecked);
  memory.setArguments(kernel);
  std::vector<cl_ulong> times;
  std::string differences;
  while (times.size() < request.repeats) {
    memory.loadInputs();
    const auto [status, time] = launch(target, kernel, description.range);
    if (status != CL_COMPLETE) return say(format("the launch failed with {}\n", errorName(status))), kDiffers;
    if (times.empty() && file.hasOutputs())
      differences =
          describeDifferences(description, memory, {.relative = request.tolerance, .absolute = request.tolerance});
    times.push_back(time);
  }
  say(describeTimes(times));
  if (!differences.empty()) return say(differences), kDiffers;
  say(!file.hasOutputs()       ? "the capture has no outputs to compare with\n"
      : request.tolerance == 0 ? "all outputs equal the captured ones\n"
                               : format("all outputs agree with the captured ones within {}\n", request.tolerance));
  return 0;
}

int printSource(Description description, const std::string& name) {
  const capture::Unit* unit = replay::findUnitOfKernel(description);
  if (!unit || unit->source.empty())
    throw std::runtime_error(
        format("{} has {}, and no source", printable(name), unit ? "SPIR-V" : "a driver's binary"));
  if (isatty(STDOUT_FILENO) == 0) return std::cout << unit->source << std::flush ? 0 : 1;
  std::istringstream lines(unit->source);
  for (std::string line; std::getline(lines, line);) say(printable(line) + '\n');
  return 0;
}

}  // namespace

bool isWatched() { return !variable("CLARIFY_RECORD_DIR").empty(); }

int superviseReplay(Session& session, const ReplayRequest& request) {
  session.folder();
  if (!kHasDriver) selectExplain();
  Words command = {fs::read_symlink("/proc/self/exe"), "replay",
                   request.file.starts_with('-') ? "./" + request.file : request.file};
  if (!request.source.empty()) command.push_back("--source=" + request.source);
  for (const std::string& profile : request.devices.profiles) command.push_back("--as=" + profile);
  if (request.devices.usesGpus) command.emplace_back("--gpus");
  for (const std::string& driver : request.devices.drivers) command.push_back("--driver=" + driver);
  if (request.tolerance != 0) command.push_back(format("--tolerance={}", request.tolerance));
  if (request.repeats != 1) command.push_back(format("--repeat={}", request.repeats));
  return session.run({"run", {}, command});
}

int replayHere(const ReplayRequest& request) {
  const CaptureReader file(request.file);
  Description description = file.description();
  if (request.printsSource) return printSource(description, request.file);
  if (!request.source.empty()) replay::replaceSource(description, request.source);
  say(describeCapture(file));

  // The command that watches this process removes its folder, even after a crash.
  const fs::path folder = fs::absolute(variable("CLARIFY_RECORD_DIR")) / format("replay-{}", getpid());
  fs::create_directories(folder);
  if (const std::string forGdb = variable("CLARIFY_DEBUG_DIR"); !forGdb.empty())
    replay::restoreMissingFiles(description, forGdb);
  const DeviceChoice choice(file, request.devices, folder);
  const vendor::OpenCl cl = vendor::openLoader();
  const replay::Target target(cl, choice.find(cl));
  if (description.units.empty() && (description.binary.empty() || target.isClarify)) {
    throw std::runtime_error(
        "the program came from a driver's binary, so its source is not in the capture; give it with --source FILE.cl, "
        "or replay on that driver with 'clarify explain clarify replay FILE'");
  }
  say(format("  replaying on {}{}{}\n", printable(target.facts.name),
             choice.imitatesCaptured() ? ", as Clarify's CPU device imitates it (--as none turns that off)" : "",
             request.source.empty() ? "" : ", from " + printable(request.source)));
  const vendor::Owned<cl_program> program = replay::buildProgram(target, description, folder);
  const vendor::Owned<cl_kernel> kernel = replay::Target::create(
      "clCreateKernel", cl.clCreateKernel, cl.clReleaseKernel, program.get(), description.kernel.c_str());
  checkParameterCount(cl, kernel.get(), description, request.source);
  if (target.isClarify) learnTypes(target, program.get(), description);
  return runAndCompare(target, file, description, kernel.get(), request);
}

}  // namespace clarify::cli
