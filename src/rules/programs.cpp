#include "rules/programs.hpp"

#include <algorithm>

#include "rules/arguments.hpp"

namespace clarify::rules {
namespace {

std::string meaningsOfTypes(const KernelInfo& kernel) {
  std::set<std::string> meanings;
  for (const Parameter& parameter : kernel.parameters) {
    if (!parameter.fields.empty()) {
      meanings.insert(format("'{}' has {} bytes", parameter.type, parameter.size));
    } else if (parameter.type != parameter.baseType) {
      meanings.insert(format("'{}' is {}", parameter.type, parameter.baseType));
    }
  }
  return meanings.empty() ? "" : ", where " + join(meanings, " and ");
}

}  // namespace

cl_int buildFailureCode(BuildStep step) {
  if (step == BuildStep::Build) return CL_BUILD_PROGRAM_FAILURE;
  return step == BuildStep::Compile ? CL_COMPILE_PROGRAM_FAILURE : CL_LINK_PROGRAM_FAILURE;
}

Refusal buildFailed(BuildStep step, std::string_view device, const std::string& log) {
  return Refusal(Rule::BuildFailed, buildFailureCode(step), "the program does not {} for {}",
                 step == BuildStep::Link ? "link" : "compile", device)
      .excerpt(log);
}

Refusal invalidBinary(std::string_view reason) {
  return Refusal(Rule::InvalidBinary, CL_INVALID_BINARY, "the program binary cannot be loaded: {}", reason)
      .help("build from source again, and replace the stored binary");
}

void checkMayBuild(bool isBuilding, size_t kernels) {
  if (isBuilding) {
    Refusal(Rule::BuildInProgress, CL_INVALID_OPERATION, "another thread is still building this program")
        .help("wait for that build, or give each thread a program of its own")
        .raise();
  }
  if (kernels == 0) return;
  Refusal(Rule::ProgramHasKernels, CL_INVALID_OPERATION, "the program cannot be built again while kernels of it exist")
      .note("unreleased kernels: {}", kernels)
      .help("release them first, or create a second program for the other build")
      .raise();
}

Refusal lacksSource(std::string_view parameter, const Origin& madeBy) {
  return Refusal(Rule::ProgramLacksSource, CL_INVALID_OPERATION, "{} has no source, since it was made by {}", parameter,
                 madeBy)
      .help("use a program from clCreateProgramWithSource");
}

Refusal linkInputNotCompiled(size_t index, std::string_view device) {
  return Refusal(Rule::LinkInputNotCompiled, CL_INVALID_OPERATION,
                 "input_programs[{}] is no compiled object or library for {}", index, device)
      .help("pass it to clCompileProgram first, and not to clBuildProgram");
}

Refusal programNotBuilt(std::string_view device, cl_build_status status) {
  Refusal refusal(Rule::ProgramNotBuilt, CL_INVALID_PROGRAM_EXECUTABLE, "the program has no executable for {}", device);
  if (status == CL_BUILD_ERROR)
    return refusal.note("its last build failed").help("check the code that clBuildProgram returns");
  if (status == CL_BUILD_SUCCESS)
    return refusal.note("it is only compiled").help("use the program that clLinkProgram returns");
  return refusal.help("call clBuildProgram for that device first, also for a program that was made from a binary");
}

Refusal kernelNotFound(std::string_view name, const std::vector<std::string>& available, cl_int code) {
  constexpr size_t kMostListed = 20;
  // C reserves such names. A binding that offers kernels as attributes asks for them when it means its own private
  // ones.
  const auto isReserved = [](std::string_view text) { return text.starts_with('_'); };
  const bool isProbe =
      isReserved(name) && std::ranges::none_of(available, isReserved) && nearestName(name, available).empty();
  Refusal refusal(isProbe ? Rule::ReservedKernelName : Rule::KernelNotFound, code, "there is no kernel '{}'", name);
  if (available.empty()) return refusal.note("there are no kernels at all");
  refusal.note("the program has {}{}", join(std::span(available).first(std::min(available.size(), kMostListed)), ", "),
               available.size() > kMostListed ? format(" and {} more", available.size() - kMostListed) : "");
  const std::string_view nearest = nearestName(name, available);
  if (!nearest.empty()) return refusal.help("did you mean '{}'?", nearest);
  return refusal.help("check that the function is marked 'kernel', and that no #if leaves it out");
}

bool haveSameSignature(const KernelInfo* a, const KernelInfo* b) {
  return a && b && std::ranges::equal(a->parameters, b->parameters, [](const Parameter& x, const Parameter& y) {
           // Another driver does not report the sizes of pointers, and does not resolve typedefs.
           const bool sameSize = x.size == y.size || x.kind != ParameterKind::Value;
           const bool sameType = x.baseType == y.baseType || x.baseType == y.type || x.type == y.baseType;
           return x.kind == y.kind && x.access == y.access && sameSize && sameType;
         });
}

void checkSameSignature(std::string_view name, const Definition& a, const Definition& b) {
  if (haveSameSignature(a.kernel, b.kernel)) return;
  Refusal refusal(Rule::KernelSignatureDiffers, CL_INVALID_KERNEL_DEFINITION,
                  "'{}' is not the same on all devices of the program", name);
  for (const Definition& side : {a, b}) {
    if (!side.kernel) {
      refusal.note("on {}: it does not exist", side.device);
      continue;
    }
    // With the same words on both sides, the difference lies in what a type's name stands for.
    const bool looksAlike = a.kernel && b.kernel && signatureOf(*a.kernel) == signatureOf(*b.kernel);
    refusal.note("on {}: {}{}", side.device, signatureOf(*side.kernel),
                 looksAlike ? meaningsOfTypes(*side.kernel) : "");
  }
  refusal.help("build with options that give the same parameters, or use one program for each device").raise();
}

Report kernelLeftOut(const std::string& name, Report refusal) {
  refusal.message = "clCreateKernelsInProgram leaves out a kernel, since " + refusal.message;
  refusal.code = CL_SUCCESS;
  refusal.isTolerated = true;
  refusal.kernel = name;
  return refusal;
}

}  // namespace clarify::rules
