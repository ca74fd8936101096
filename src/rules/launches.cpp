#include "rules/launches.hpp"

#include "protocol/sub_groups.hpp"
#include "rules/arguments.hpp"
#include "rules/buffers.hpp"
#include "rules/images.hpp"
#include "support/arithmetic.hpp"

namespace clarify::rules {
namespace {

class RangeChecker {
 public:
  RangeChecker(const KernelInfo& kernel, const DeviceFacts& device, const KernelLimit& limit, const NDRange& range)
      : kernel_(kernel), device_(device), limit_(limit), range_(range), local_(range.local.value_or(Size3{1, 1, 1})) {}

  void checkIds() const {
    const size_t largest = ~size_t{0} >> (64 - device_.addressBits);
    for (size_t d = 0; d < 3; ++d) {
      const bool sizeFits = range_.global[d] <= largest && volumeOf(range_.global) < ~size_t{0} / 2;
      if (sizeFits && range_.offset[d] <= largest - range_.global[d]) continue;
      Refusal(Rule::RangeOverflow, sizeFits ? CL_INVALID_GLOBAL_OFFSET : CL_INVALID_GLOBAL_WORK_SIZE,
              "the ids of '{}' do not fit the {} bits of size_t on {}", kernel_.name, device_.addressBits, device_.name)
          .note("global {}, offset {}", text(range_.global), text(range_.offset))
          .help("check for a negative number, and that the arrays hold size_t and not int")
          .raise();
    }
  }

  void checkGroup() const {
    if (requiresSize() && local_ != required()) refuseForRequiredSize();
    for (size_t d = 0; d < 3; ++d) {
      if (local_[d] == 0)
        checkNotZero(format("local_work_size[{}] of '{}'", d, kernel_.name), 0, CL_INVALID_WORK_GROUP_SIZE);
    }
    checkDeviceLimits();
    if (volumeOf(local_) > limit_.items) refuseForKernelLimit();
    if (needsUniformGroups() && !divides(local_)) refuseForRemainder();
  }

 private:
  bool requiresSize() const { return kernel_.requiredGroupSize[0] != 0; }
  Size3 required() const {
    return {kernel_.requiredGroupSize[0], kernel_.requiredGroupSize[1], kernel_.requiredGroupSize[2]};
  }
  bool needsUniformGroups() const { return kernel_.needsUniformGroups || !device_.nonUniformGroups; }
  std::string text(const Size3& size) const { return join(std::span(size).first(range_.dimensions), "x"); }

  bool divides(const Size3& local) const {
    return std::ranges::equal(range_.global, local,
                              [](size_t all, size_t part) { return part <= 1 || all % part == 0; });
  }

  Size3 paddedRange(const Size3& local) const {
    return {roundUp(range_.global[0], local[0]), roundUp(range_.global[1], local[1]),
            roundUp(range_.global[2], local[2])};
  }

  /// The largest group, no larger than the one asked for, with which this very launch is accepted.
  Size3 nearestValidGroup() const {
    Size3 best = {1, 1, 1};
    const auto largest = [&](size_t d, size_t room) { return std::min({local_[d], device_.maxItemSizes[d], room}); };
    for (size_t x = largest(0, limit_.items); x > 0; --x) {
      for (size_t y = largest(1, limit_.items / x); y > 0; --y) {
        for (size_t z = largest(2, limit_.items / x / y); z > 0; --z) {
          if (x * y * z > volumeOf(best) && divides({x, y, z})) best = {x, y, z};
        }
      }
    }
    return best;
  }

  Refusal& withSizes(Refusal&& refusal) const {
    return refusal.note("global {}, local {}", text(range_.global), text(local_));
  }

  /// Another group size is safe only for a kernel that cannot tell.
  Refusal& adviseSmallerGroup(Refusal& refusal, std::string_view lead, std::string_view alternative) const {
    const std::string size = text(nearestValidGroup());
    if (!kernel_.observesGroups) return refusal.help("{}use local {}{}", lead, size, alternative);
    std::vector<std::string> arrays;
    for (const LocalVariable& variable : kernel_.localVariables) {
      if (!variable.name.empty()) arrays.push_back(variable.name);
    }
    for (const Parameter& parameter : kernel_.parameters) {
      if (parameter.kind == ParameterKind::LocalPointer) arrays.push_back(parameter.name);
    }
    if (arrays.empty() && !kernel_.isAnalysed && kernel_.localVariables.empty())
      return refusal.help("{}use local {}, but only if the kernel does not depend on the size of its groups", lead,
                          size);
    if (arrays.empty())
      return refusal.help("{}adapt the kernel to groups of {}, since it uses its local ids, its group or a barrier",
                          lead, size);
    return refusal.help("{}adapt the kernel to groups of {}, since a group shares the local array{} '{}'", lead, size,
                        arrays.size() == 1 ? "" : "s", join(arrays, "' and '"));
  }

  /// An early return would leave the rest of the group waiting.
  std::string adviceOnPadding() const {
    return format("let the extra work-items do nothing{}", kernel_.cooperates ? " but reach any barriers" : "");
  }

  [[noreturn]] void refuseForRequiredSize() const {
    const size_t used = required()[2] > 1 ? 3 : 1 + static_cast<size_t>(required()[1] > 1);
    const std::string size =
        join(std::span(kernel_.requiredGroupSize).first(std::max<size_t>(used, range_.dimensions)), "x");
    Refusal refusal =
        withSizes({Rule::GroupDiffersFromRequired, CL_INVALID_WORK_GROUP_SIZE,
                   "'{}' must run in groups of {}, but the launch asks for {}", kernel_.name, size, text(local_)});
    refusal.note("the kernel is declared with reqd_work_group_size({})", join(required(), ", "));
    if (local_ == range_.global) refusal.note("the local size is that of one group, not of the whole range");
    if (used > range_.dimensions) refusal.help("use work_dim {} and local {}", used, size).raise();
    if (!needsUniformGroups() || divides(required())) refusal.help("use local {}", size).raise();
    refusal.help("use local {} and global {}, and {}", size, text(paddedRange(required())), adviceOnPadding()).raise();
  }

  void checkDeviceLimits() const {
    const auto [size, limit] = std::ranges::mismatch(local_, device_.maxItemSizes, std::less_equal());
    if (size == local_.end() && volumeOf(local_) <= device_.maxGroupSize) return;
    Refusal refusal = withSizes({Rule::GroupExceedsDeviceLimit,
                                 size == local_.end() ? CL_INVALID_WORK_GROUP_SIZE : CL_INVALID_WORK_ITEM_SIZE,
                                 "'{}' cannot run in groups of {} on {}", kernel_.name, text(local_), device_.name});
    refusal.note("a group has {} work-items, and CL_DEVICE_MAX_WORK_GROUP_SIZE is {}", volumeOf(local_),
                 device_.maxGroupSize);
    if (size != local_.end()) refusal.note("CL_DEVICE_MAX_WORK_ITEM_SIZES is {}", join(device_.maxItemSizes, "x"));
    if (requiresSize())
      refusal.help("change the kernel's reqd_work_group_size, for example to {}", text(nearestValidGroup())).raise();
    adviseSmallerGroup(refusal, "", ", or NULL to let the driver choose");
    if (kernel_.observesGroups && device_.type != CL_DEVICE_TYPE_CPU) refusal.help("or run with --repair");
    refusal.raise();
  }

  [[noreturn]] void refuseForKernelLimit() const {
    Refusal refusal = withSizes({Rule::GroupExceedsKernelLimit, limit_.code, "'{}' cannot run in groups of {} on {}",
                                 kernel_.name, volumeOf(local_), device_.name});
    refusal.note("the device allows {}, but CL_KERNEL_WORK_GROUP_SIZE for this kernel is {}", device_.maxGroupSize,
                 limit_.reported);
    if (limit_.estimatedRegisters != 0) {
      refusal.note(
          "this is an estimate: each work-item keeps about {} registers live, and a group has {}, which is enough for "
          "{}",
          limit_.estimatedRegisters, limit_.groupRegisters, limit_.items);
    }
    adviseSmallerGroup(refusal, "", "")
        .help("ask clGetKernelWorkGroupInfo for the limit of each kernel, and not only the device for its own")
        .help("or run with --repair")
        .raise();
  }

  [[noreturn]] void refuseForRemainder() const {
    Refusal refusal = withSizes({Rule::RangeNotMultipleOfGroup, CL_INVALID_WORK_GROUP_SIZE,
                                 "groups of {} do not divide the global size {} of '{}'", text(local_),
                                 text(range_.global), kernel_.name});
    refusal.help("use global {}, and {}", text(paddedRange(local_)), adviceOnPadding());
    if (!requiresSize()) adviseSmallerGroup(refusal, "or ", ", or NULL to let the driver choose");
    if (device_.nonUniformGroups)
      refusal.help("or build with -cl-std=CL3.0, which allows a smaller last group on this device");
    refusal.raise();
  }

  const KernelInfo& kernel_;
  const DeviceFacts& device_;
  const KernelLimit& limit_;
  const NDRange& range_;
  Size3 local_;
};

[[noreturn]] void refuseForMissingSize(const KernelInfo& kernel, const DeviceFacts& device) {
  Refusal(Rule::GroupDiffersFromRequired, CL_INVALID_WORK_GROUP_SIZE,
          "'{}' must run in groups of {}, but local_work_size is NULL", kernel.name,
          join(kernel.requiredGroupSize, "x"))
      .note("before OpenCL 3.0, as on {}, a launch must repeat the kernel's reqd_work_group_size", device.name)
      .help("pass that size")
      .raise();
}

void checkSubGroupCount(const KernelInfo& kernel, const NDRange& range) {
  const uint64_t count = subGroupCount(kernel, *range.local);
  if (count == kernel.requiredSubGroups) return;
  Refusal(Rule::GroupDiffersFromRequired, CL_INVALID_WORK_GROUP_SIZE,
          "'{}' must run in groups of {} sub-groups, but those of the launch have {}", kernel.name,
          kernel.requiredSubGroups, count)
      .note("a group of {} has sub-groups of {} work-items", join(std::span(*range.local).first(range.dimensions), "x"),
            subGroupSize(kernel, *range.local))
      .note("the kernel's SPIR-V module has the execution mode SubgroupsPerWorkgroup")
      .help("use groups that are one row of {} work-items", size_t{kernel.requiredSubGroups} * widestSubGroup(kernel))
      .raise();
}

void checkLocalMemory(const KernelInfo& kernel, const DeviceFacts& device, std::span<const ArgumentFacts> arguments) {
  const size_t total = localMemoryUse(kernel, arguments);
  if (total <= device.localMemory) return;
  Refusal refusal(Rule::LocalMemoryExceeded, CL_OUT_OF_RESOURCES, "'{}' needs {} bytes of local memory, but {} has {}",
                  kernel.name, total, device.name, device.localMemory);
  for (const LocalVariable& variable : kernel.localVariables)
    refusal.note("{} bytes for {}", variable.size,
                 variable.name.empty() ? "the kernel's own variables" : format("variable '{}'", variable.name));
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].localBytes)
      refusal.note("{} bytes for argument {} '{}'", arguments[i].localBytes, i, kernel.parameters[i].name);
  }
  refusal
      .help("save {} bytes, for example with smaller groups or tiles; local memory is sized for one group",
            total - device.localMemory)
      .raise();
}

void checkCounts(const KernelInfo& kernel, const DeviceFacts& device) {
  const auto check = [&](std::string_view what, size_t count, size_t limit, std::string_view query) {
    if (count <= limit) return;
    Refusal(Rule::TooManyArguments, CL_OUT_OF_RESOURCES, "'{}' takes {} {}, but {} allows {}", kernel.name, count, what,
            device.name, limit)
        .note("the limit is {}", query)
        .help("join several arguments in one buffer, or split the kernel")
        .raise();
  };
  std::array<size_t, 4> byAccess{};
  size_t samplers = 0;
  size_t constants = 0;
  size_t bytes = 0;
  for (const Parameter& parameter : kernel.parameters) {
    ++byAccess[static_cast<size_t>(parameter.access)];
    samplers += parameter.kind == ParameterKind::Sampler;
    constants += parameter.kind == ParameterKind::ConstantPointer;
    bytes += parameter.kind == ParameterKind::Value ? parameter.size : device.addressBits / 8;
  }
  const auto [others, readOnly, writeOnly, readWrite] = byAccess;
  const ImageLimits& images = device.images;
  check("images to read", readOnly, images.readArguments, "CL_DEVICE_MAX_READ_IMAGE_ARGS");
  check("images to write", writeOnly, images.writeArguments, "CL_DEVICE_MAX_WRITE_IMAGE_ARGS");
  check("images to read and write", readWrite, images.readWriteArguments, "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS");
  check("samplers", samplers, images.samplers, "CL_DEVICE_MAX_SAMPLERS");
  check("constant pointers", constants, device.constantArguments, "CL_DEVICE_MAX_CONSTANT_ARGS");
  check("bytes of arguments", bytes, device.parameterBytes, "CL_DEVICE_MAX_PARAMETER_SIZE");
}

}  // namespace

NDRange checkNDRange(const KernelInfo& kernel, const DeviceFacts& device, const KernelLimit& limit, cl_uint dimensions,
                     const size_t* offset, const size_t* global, const size_t* local) {
  if (dimensions < 1 || dimensions > 3) {
    Refusal(Rule::WorkDimensions, CL_INVALID_WORK_DIMENSION, "work_dim is {} for '{}', but must be 1, 2 or 3",
            dimensions, kernel.name)
        .help("pass the length of the global_work_size array")
        .raise();
  }
  NDRange range{.dimensions = dimensions};
  // Calling memmove for so few sizes would take longer than all the checks.
  const auto read = [&](const size_t* sizes, size_t otherwise) {
    return Size3{sizes[0], dimensions > 1 ? sizes[1] : otherwise, dimensions > 2 ? sizes[2] : otherwise};
  };
  if (offset) range.offset = read(offset, 0);
  range.global = global ? read(global, 1) : Size3{0, 1, 1};
  if (local) range.local = read(local, 1);
  const auto& required = kernel.requiredGroupSize;
  if (!local && required[0] != 0) {
    if (device.version < 300) refuseForMissingSize(kernel, device);
    range.local = {required[0], required[1], required[2]};
  }
  if (!range.local && kernel.requiredSubGroups != 0)
    range.local = {size_t{kernel.requiredSubGroups} * widestSubGroup(kernel), 1, 1};
  if (range.isEmpty()) {
    // From OpenCL 2.1 on, an empty launch does nothing.
    if (device.version < 210)
      checkNotZero(format("the global size of '{}'", kernel.name), 0, CL_INVALID_GLOBAL_WORK_SIZE);
    return range;
  }
  const RangeChecker checker(kernel, device, limit, range);
  checker.checkIds();
  checker.checkGroup();
  if (kernel.requiredSubGroups != 0) checkSubGroupCount(kernel, range);
  return range;
}

size_t localMemoryUse(const KernelInfo& kernel, std::span<const ArgumentFacts> arguments) {
  size_t total = 0;
  for (const LocalVariable& variable : kernel.localVariables) total += variable.size;
  for (const ArgumentFacts& argument : arguments) total = saturatingAdd(total, argument.localBytes);
  return total;
}

void checkResources(const KernelInfo& kernel, const DeviceFacts& device, std::span<const ArgumentFacts> arguments) {
  checkLocalMemory(kernel, device, arguments);
  checkCounts(kernel, device);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::optional<MemoryFacts>& memory = arguments[i].memory;
    if (arguments[i].isSvm && device.usm.device == 0) checkHasSvm(std::array{&device});
    if (!memory) continue;
    if (memory->isImage()) checkImageOn(*memory, device);
    if (memory->isSubBuffer && memory->rootOffset % device.baseAlignment != 0) {
      checkSubBufferAlignment(argumentName(kernel, i), memory->rootOffset, std::array{&device});
    }
    if (kernel.parameters[i].kind != ParameterKind::ConstantPointer || memory->size <= device.constantBuffer) continue;
    Refusal(Rule::ConstantArgumentTooLarge, CL_OUT_OF_RESOURCES,
            "{} has {} bytes, but a constant buffer on {} may have {}", argumentName(kernel, i), memory->size,
            device.name, device.constantBuffer)
        .note("the limit is CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")
        .help("declare it as 'global const {}'", kernel.parameters[i].type)
        .raise();
  }
}

void nameLaunchedKernel(Report& refusal, const std::string& kernel) {
  if (kernel.empty()) return;
  refusal.kernel = kernel;
  const std::string quoted = format("'{}'", kernel);
  if (refusal.message.find(quoted) == std::string::npos) refusal.message += ", in a launch of " + quoted;
}

Refusal noMemoryForGroup(const KernelInfo& kernel, size_t groupSize, size_t bytes) {
  Refusal refusal(Rule::OutOfMemory, CL_OUT_OF_RESOURCES,
                  "'{}' needs {} bytes of private and local memory to run, which the host cannot provide", kernel.name,
                  bytes);
  refusal.note("each work-item has {} bytes of private variables, and a group has {} work-items", kernel.privateBytes,
               groupSize);
  if (kernel.cooperates)
    refusal.note("a barrier keeps the variables of a whole group alive at once, so smaller groups need less");
  return refusal.help(
      "shrink the kernel's private arrays, or check the process's memory limits with 'ulimit -v' and 'ulimit -d'");
}

size_t checkSizeArray(std::string_view parameter, size_t bytes) {
  if (bytes != 0 && bytes <= sizeof(Size3) && bytes % sizeof(size_t) == 0) return bytes / sizeof(size_t);
  Refusal(Rule::QuerySize, CL_INVALID_VALUE, "{} is {}, but must be the size of 1, 2 or 3 values of size_t", parameter,
          bytes)
      .raise();
}

}  // namespace clarify::rules
