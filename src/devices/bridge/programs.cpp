#include "devices/bridge/programs.hpp"

#include "devices/bridge/header_files.hpp"
#include "devices/vendor/build_inputs.hpp"
#include "devices/vendor/signatures.hpp"
#include "rules/build_options.hpp"

namespace clarify::bridge {
namespace {

class Builder {
 public:
  Builder(Session& session, const Amendment& amendment)
      : session_(session), cl_(session.cl()), device_(session.device()), amendment_(amendment) {}

  DriverBuild run(ModuleKind output, std::span<const SourceUnit> units) {
    // Only source can take a prelude.
    const auto isSpirv = [](const SourceUnit& unit) { return !unit.spirv.empty(); };
    if (!amendment_.prelude.empty() && std::ranges::any_of(units, isSpirv)) return {};
    const bool isWhole =
        output == ModuleKind::Executable && units.size() == 1 && driverInputFor(units.front()).headers.empty();
    std::vector<Shared<cl_program>> parts;
    for (const SourceUnit& unit : units) {
      parts.push_back(isWhole ? build(unit) : compile(unit));
      if (parts.back()) continue;
      if (const Language language = languageOf(unit.options); language.isCxx && refusedOptions_ != CL_SUCCESS)
        rules::checkLanguage(language, vendor::describeDevice(cl_, device_), BuildStep::Build);
      if (refusedOptions_ != CL_SUCCESS && !unit.vendorOptions.empty()) refuseVendorOptions(unit);
      return {nullptr, log_};
    }
    Shared<cl_program> program = isWhole || output != ModuleKind::Executable ? parts.front() : link(parts);
    return {std::move(program), log_};
  }

 private:
  [[noreturn]] void refuseVendorOptions(const SourceUnit& unit) const {
    Refusal(Rule::BadBuildOption, refusedOptions_, "the driver refuses the options '{}'", join(unit.vendorOptions, " "))
        .note("they are not OpenCL's own, and the driver is {}", cl_.path)
        .help("leave them out, or pass a vendor's option only on that vendor's devices")
        .raise();
  }

  Shared<cl_program> fromSource(const std::string& source) {
    const char* text = source.empty() ? "\n" : source.c_str();
    return session_.create("clCreateProgramWithSource", cl_.clCreateProgramWithSource, cl_.clReleaseProgram,
                           session_.context(), 1, &text, nullptr);
  }

  Shared<cl_program> fromSpirv(const SourceUnit& unit) {
    Shared<cl_program> program =
        session_.create("clCreateProgramWithIL", cl_.clCreateProgramWithIL, cl_.clReleaseProgram, session_.context(),
                        unit.spirv.data(), unit.spirv.size());
    for (const auto& [id, value] : unit.specialisations) {
      const auto set = cl_.clSetProgramSpecializationConstant;
      if (const cl_int code = set ? set(program.get(), id, value.size(), value.data()) : CL_INVALID_OPERATION)
        session_.failure("clSetProgramSpecializationConstant", code).raise();
    }
    return program;
  }

  Shared<cl_program> programOf(const SourceUnit& unit, std::string_view source) {
    return unit.spirv.empty() ? fromSource(vendor::sourceWithMacros(unit, source, amendment_.prelude))
                              : fromSpirv(unit);
  }

  Shared<cl_program> build(const SourceUnit& unit) {
    const Shared<cl_program> program = programOf(unit, unit.source);
    const std::string options = vendor::optionsOf(unit, amendment_.option);
    return outcome("clBuildProgram", program,
                   cl_.clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr));
  }

  Shared<cl_program> compile(const SourceUnit& unit) {
    const auto [source, headers] = driverInputFor(unit);
    const Shared<cl_program> program = programOf(unit, source);
    std::vector<Shared<cl_program>> owned;
    std::vector<cl_program> handles;
    std::vector<const char*> names;
    for (const auto& [name, contents] : headers) {
      handles.push_back(owned.emplace_back(fromSource(contents)).get());
      names.push_back(name.c_str());
    }
    const std::string options = vendor::optionsOf(unit, amendment_.option);
    return outcome("clCompileProgram", program,
                   cl_.clCompileProgram(program.get(), 1, &device_, options.c_str(), handles.size(),
                                        handles.empty() ? nullptr : handles.data(),
                                        names.empty() ? nullptr : names.data(), nullptr, nullptr));
  }

  Shared<cl_program> link(const std::vector<Shared<cl_program>>& parts) {
    std::vector<cl_program> handles(parts.size());
    std::ranges::transform(parts, handles.begin(), &Shared<cl_program>::get);
    cl_int code = CL_SUCCESS;
    cl_program program =
        cl_.clLinkProgram(session_.context(), 1, &device_, "", handles.size(), handles.data(), nullptr, nullptr, &code);
    return outcome("clLinkProgram", session_.own(program, cl_.clReleaseProgram), code);
  }

  Shared<cl_program> outcome(std::string_view call, Shared<cl_program> program, cl_int code) {
    const std::string log =
        program ? vendor::askText(cl_.clGetProgramBuildInfo, program.get(), device_, CL_PROGRAM_BUILD_LOG) : "";
    const bool saysNothing = log.find_first_not_of(" \n") == std::string::npos;
    if (!saysNothing) log_ += log;
    if (code == CL_SUCCESS) return program;
    if (code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS) refusedOptions_ = code;
    if (saysNothing) log_ += format("error: {}\n", session_.failure(call, code).what());
    return nullptr;
  }

  Session& session_;
  const vendor::OpenCl& cl_;
  cl_device_id device_;
  const Amendment& amendment_;
  std::string log_;
  cl_int refusedOptions_ = CL_SUCCESS;  ///< The code with which the driver has refused them.
};

/// Whether the driver's preprocessor keeps the same parts of the unit as Clarify's did. The answer is the name of a
/// kernel, since some drivers print the errors of a failed build.
bool seesSameCode(Session& session, const SourceUnit& unit) {
  if (unit.conditionProbe.empty()) return true;
  SourceUnit probe{.source = unit.conditionProbe + format(R"(#ifdef {}
__kernel void clarify_differs(__global int* clarify_out) {{ *clarify_out = 0; }}
#else
__kernel void clarify_agrees(__global int* clarify_out) {{ *clarify_out = 0; }}
#endif
)",
                                                          kProbeMismatchMacro),
                   .options = unit.options,
                   .vendorOptions = unit.vendorOptions};
  std::erase(probe.options, "-Werror");
  probe.options.emplace_back("-w");
  const Shared<cl_program> program = buildInDriver(session, ModuleKind::Executable, {&probe, 1}).program;
  const auto held = session.lock();
  return program &&
         vendor::askText(session.cl().clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES) == "clarify_agrees";
}

/// Clarify compiles for 64-bit addresses, and drops the code under a condition such as `sizeof(size_t) == 4`.
bool mayDependOnAddressSize(Session& session, const SourceUnit& unit) {
  const auto hasSizeof = [](std::string_view text) { return text.find("sizeof") != std::string_view::npos; };
  const auto inFile = [&](const auto& file) { return hasSizeof(file.second); };
  return vendor::ask<cl_uint>(session.cl().clGetDeviceInfo, session.device(), CL_DEVICE_ADDRESS_BITS) != 64 &&
         (hasSizeof(unit.source) || std::ranges::any_of(unit.options, hasSizeof) ||
          std::ranges::any_of(unit.includedFiles, inFile) || std::ranges::any_of(unit.embeddedHeaders, inFile));
}

void assumeAllAreWritten(KernelInfo& kernel) {
  for (Parameter& parameter : kernel.parameters)
    parameter.mayBeWritten =
        parameter.kind != ParameterKind::ConstantPointer && parameter.access != ImageAccess::ReadOnly;
}

/// Clarify's description resolves typedefs and has the fields of structs, so it stays unless the driver contradicts it.
void correct(KernelInfo& kernel, const KernelInfo& told) {
  kernel.requiredGroupSize = told.requiredGroupSize;
  kernel.localVariables = told.localVariables;
  for (size_t i = 0; i < std::min(kernel.parameters.size(), told.parameters.size()); ++i) {
    Parameter& own = kernel.parameters[i];
    const Parameter& other = told.parameters[i];
    const bool differs =
        other.kind != own.kind || other.access != own.access || (other.size != 0 && other.size != own.size);
    if (other.kind != ParameterKind::Unknown && differs) own = other;
  }
}

/// False unless the program has just these kernels.
bool confirm(std::vector<KernelInfo>& kernels, Session& session, cl_program program) {
  const vendor::OpenCl& cl = session.cl();
  const auto held = session.lock();
  if (vendor::ask<size_t>(cl.clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) != kernels.size()) return false;
  return std::ranges::all_of(kernels, [&](KernelInfo& info) {
    const vendor::Owned<cl_kernel> kernel(cl.clCreateKernel(program, info.name.c_str(), nullptr), cl.clReleaseKernel);
    if (!kernel || vendor::ask<cl_uint>(cl.clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS) != info.parameters.size())
      return false;
    // The driver's compiler may have removed local variables that nothing reads.
    const auto bytes =
        vendor::ask<cl_ulong>(cl.clGetKernelWorkGroupInfo, kernel.get(), session.device(), CL_KERNEL_LOCAL_MEM_SIZE);
    if (bytes != 0 && bytes < rules::localMemoryUse(info, {})) info.localVariables = {{"", bytes}};
    return true;
  });
}

}  // namespace

DriverBuild buildInDriver(Session& session, ModuleKind output, std::span<const SourceUnit> units,
                          const Amendment& amendment) {
  return Builder(session, amendment).run(output, units);
}

void adoptKernels(Module& module, Session& session, cl_program program) {
  const bool hasSameKernels = !module.bitcode.empty() && confirm(module.kernels, session, program);
  if (hasSameKernels && std::ranges::all_of(module.units, std::bind_front(seesSameCode, std::ref(session)))) {
    if (std::ranges::any_of(module.units, std::bind_front(mayDependOnAddressSize, std::ref(session))))
      std::ranges::for_each(module.kernels, assumeAllAreWritten);
    return;
  }
  // Nothing that was concluded from Clarify's code holds for the driver's, and the CPU cannot stand in for it.
  module.bitcode.clear();
  module.globalVariableBytes = std::max<uint64_t>(
      module.globalVariableBytes, vendor::ask<size_t>(session.cl().clGetProgramBuildInfo, program, session.device(),
                                                      CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE));
  if (!hasSameKernels) module.kernels.clear();
  for (vendor::BuiltKernel& told : vendor::describeKernels(session.cl(), program, session.device())) {
    const auto own = std::ranges::find(module.kernels, told.info.name, &KernelInfo::name);
    if (own != module.kernels.end()) {
      correct(*own, told.info);
    } else {
      module.kernels.push_back(std::move(told.info));
    }
  }
  for (KernelInfo& kernel : module.kernels) {
    kernel.observesGroups = kernel.cooperates = true;
    assumeAllAreWritten(kernel);
  }
}

}  // namespace clarify::bridge
