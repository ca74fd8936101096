#include "rules/other_drivers.hpp"

#include "report/names.hpp"
#include "rules/repairs.hpp"

#include <cctype>
#include <functional>

namespace clarify::rules {
namespace {

std::vector<std::string_view> knownCauses(cl_int code) {
  switch (code) {
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_COMMAND_QUEUE:
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return {"an earlier kernel accessed memory outside its buffers; drivers tell of that at a later call",
              "an earlier kernel ran so long that the system's watchdog stopped it", "the device's memory is full"};
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      return {"the device's memory is full; many drivers only allocate an object at its first use",
              "another process holds some of the device's memory"};
    case CL_OUT_OF_HOST_MEMORY:
      return {"objects, and events above all, are never released", "the process has reached a limit on locked memory"};
    case CL_DEVICE_NOT_AVAILABLE: return {"another process has exclusive use of the device"};
    case CL_COMPILER_NOT_AVAILABLE:
    case CL_LINKER_NOT_AVAILABLE: return {"the driver only loads binaries, or its compiler library is not installed"};
    case CL_MAP_FAILURE:
      return {"the process has no address space left, or the object was not made with CL_MEM_ALLOC_HOST_PTR"};
    case CL_INVALID_BINARY: return {"the binary is from another device, or from another version of the driver"};
    case CL_INVALID_KERNEL_DEFINITION:
      return {
          "some NVIDIA drivers refuse valid kernels in a context of unlike GPUs; give each GPU a context of its own"};
    case CL_INVALID_KERNEL_ARGS: return {"a buffer is too large for a constant parameter"};
    case CL_INVALID_OPERATION:
      return {"the driver lacks an optional feature, or a later version of OpenCL, that the call needs"};
    default: return {"the driver is stricter than the specification, or needs a vendor's own flag or property"};
  }
}

Refusal& withCauses(Refusal& refusal, cl_int code) {
  for (const std::string_view cause : knownCauses(code)) refusal.note("known cause: {}", cause);
  return refusal;
}

bool isNameCharacter(char character) { return std::isalnum(static_cast<unsigned char>(character)) || character == '_'; }

std::vector<std::string> namesIn(std::string line) {
  std::ranges::replace_if(line, std::not_fn(isNameCharacter), ' ');
  return split(line, ' ');
}

/// A declaration comes first, so the last place where the name is followed by a parenthesis is a call.
std::optional<SourcePlace> lastCallOf(const std::string& name, std::string_view source) {
  const size_t at = source.rfind(name + '(');
  if (at == std::string_view::npos || at == 0 || isNameCharacter(source[at - 1]) || source.find(name + '(') == at) {
    return std::nullopt;
  }
  const size_t start = source.rfind('\n', at) + 1;
  return SourcePlace{"<source>", static_cast<unsigned>(std::ranges::count(source.substr(0, at), '\n') + 1),
                     static_cast<unsigned>(at - start + 1),
                     std::string(source.substr(start, source.find_first_of("\r\n", at) - start)),
                     format("'{}' is called here", name)};
}

}  // namespace

Refusal driverRefused(std::string_view call, cl_int code) {
  Refusal refusal(Rule::DriverRefused, code, "the driver refused {}, though it breaks no rule that Clarify knows",
                  call);
  return withCauses(refusal, code);
}

Refusal driverFailed(std::string_view driver, std::string_view device, std::string_view what, cl_int code) {
  Refusal refusal(Rule::DriverRefused, code, "{} failed on {} with {}", what, device, errorName(code));
  return withCauses(refusal.note("the driver is {}", driver), code);
}

Report driverUnavailable(std::string_view driver, std::string_view reason) {
  return {.rule = Rule::DriverUnavailable,
          .message = format("{} gives no device: {}", driver, reason),
          .notes = {"the other devices are not affected"}};
}

Refusal driverRefusedLaunch(cl_int code, const KernelInfo& kernel, const DeviceFacts& device, const NDRange& range,
                            size_t reportedLimit) {
  try {
    if (code == CL_INVALID_WORK_GROUP_SIZE && range.local) {
      checkNDRange(kernel, device, {reportedLimit, reportedLimit}, range.dimensions, range.offset.data(),
                   range.global.data(), range.local->data());
    }
  } catch (const Refusal& refusal) {
    return {refusal.report(), code};
  }
  const auto text = [&](const Size3& size) { return join(std::span(size).first(range.dimensions), "x"); };
  Refusal refusal(Rule::DriverRefused, code, "{} refused to launch '{}'{}, though that is within the device's limits",
                  device.name, kernel.name, range.local ? " in groups of " + text(*range.local) : "");
  refusal.note("global {}, local {}", text(range.global), range.local ? text(*range.local) : "NULL");
  const size_t items = range.local ? volumeOf(*range.local) : 0;
  if (code != CL_OUT_OF_RESOURCES || items <= reportedLimit) return withCauses(refusal, code);
  refusal.note("likely cause: {} work-items need more registers than a group has; CL_KERNEL_WORK_GROUP_SIZE is {}",
               items, reportedLimit);
  withCauses(refusal, code)
      .help("use groups of at most {} work-items{}", reportedLimit,
            kernel.observesGroups ? ", after adapting the kernel if it depends on their size" : "");
  if (const auto option = optionThatFits(device, items)) refusal.help("or build with {}", *option);
  return refusal.help("or run with --repair");
}

std::vector<SourcePlace> undefinedCallsIn(std::string_view source, std::string_view log) {
  std::vector<SourcePlace> places;
  for (const std::string& line : split(log, '\n')) {
    const std::vector<std::string> names = namesIn(line);
    constexpr std::array<std::string_view, 5> kSigns = {"symbol", "unresolved", "Unresolved", "undefined", "Undefined"};
    if (std::ranges::find_first_of(names, kSigns) == names.end()) continue;
    for (const std::string& name : names) {
      if (auto place = lastCallOf(name, source)) places.push_back(std::move(*place));
    }
  }
  return places;
}

}  // namespace clarify::rules
