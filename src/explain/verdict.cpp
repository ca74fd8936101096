#include "explain/verdict.hpp"

#include "api/submission.hpp"
#include "explain/repairs.hpp"
#include "explain/stand_ins.hpp"
#include "report/names.hpp"
#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "rules/programs.hpp"
#include "runtime/program.hpp"

namespace clarify::explain {
namespace {

std::atomic<bool> mayHaveUnseenObjects;

bool isAmong(Rule rule, std::initializer_list<Rule> rules) { return std::ranges::count(rules, rule) != 0; }

/// A vendor's extension may allow what these refuse.
bool isOpenToExtensions(Rule rule) {
  return isAmong(rule, {Rule::BadBuildOption, Rule::BadProperty, Rule::UnknownFlags, Rule::UnknownConstant,
                        Rule::FeatureNotSupported, Rule::VersionTooOld, Rule::NotSvmPointer, Rule::NotUsmPointer,
                        Rule::InaccessibleAllocation, Rule::CommandBufferQueue});
}

/// These rules rest on the driver's answers to queries. If it accepts the call, those answers misled, so nothing is
/// said.
bool restsOnQueries(Rule rule) {
  return isAmong(
      rule, {Rule::UnsupportedImageFormat, Rule::BadImageDescriptor, Rule::AllocationTooLarge, Rule::TooManyArguments,
             Rule::KernelNotFound, Rule::ProgramNotBuilt, Rule::BuildInProgress, Rule::LinkInputNotCompiled,
             Rule::ProgramLacksSource, Rule::PartitionTooLarge, Rule::PartitionFailed, Rule::AwaitedEventFailed});
}

}  // namespace

void publishHere(Report report) {
  report.site = CallSite::capture().place();
  publish(report);
}

void dropIfInconclusive(api::Validation& validation) {
  const Report* refusal = validation.refusal.get();
  // That probe explains the driver's refusal, and keeps it silent.
  if (refusal && refusal->rule == Rule::ReservedKernelName) return;
  if (refusal && (refusal->isProbe() || isAmong(refusal->rule, {Rule::SystemFailure, Rule::OutOfMemory})))
    validation.refusal.reset();
}

void noteExtensionFunction(std::string_view name) {
  for (const std::string_view verb : {"clCreate", "clEnqueue", "clImport", "clRemap", "clRetain"}) {
    if (name.starts_with(verb)) mayHaveUnseenObjects = true;
  }
}

bool isWithheld(api::Validation& validation) {
  if (!validation.refusal) return false;
  if (validation.refusal->rule == Rule::ArgumentReleased) {
    // Some drivers keep an argument alive and the others may crash, so this is said first and the call goes on.
    validation.refusal->call.clear();
    validation.refusal->isTolerated = true;
    publishHere(*std::exchange(validation.refusal, nullptr));
    return false;
  }
  if (!validation.unsafeHandle) return false;
  if (mayHaveUnseenObjects && isPlausible(*validation.unsafeHandle)) {
    // The address may have been reused for an object that an extension's function made.
    HandleTable::instance().setAlias(*validation.unsafeHandle, nullptr);
    validation.refusal.reset();
    return false;
  }
  validation.refusal->notes.emplace_back("the call was not passed on to the driver, which it might have crashed");
  publishHere(*validation.refusal);
  return true;
}

bool explains(const Report& report, cl_int code) { return report.code == code || !isOpenToExtensions(report.rule); }

void reportRefused(Report report, const char* call, cl_int code) {
  report.call = call;
  report.code = code;
  publishHere(std::move(report));
}

void reportTolerated(Report& report) {
  if (isOpenToExtensions(report.rule) || restsOnQueries(report.rule)) return;
  report.notes.push_back(
      format("this driver accepted the call, but others may refuse it with {}", errorName(report.code)));
  report.code = CL_SUCCESS;
  report.isTolerated = true;
  publishHere(std::move(report));
}

std::optional<Report> causeOfFailure(const api::NamedCommit& commit, cl_int code) {
  const auto* enqueue = std::get_if<api::Enqueue>(&commit);
  if (const auto* launch = enqueue ? enqueue->operation->as<Launch>() : nullptr)
    return causeOfRefusedLaunch(*launch, enqueue->queue->device()->facts(), code);
  const auto* record = std::get_if<api::RecordCommand>(&commit);
  if (const auto* launch = record ? record->operation->as<Launch>() : nullptr; launch && launch->refusal)
    return Refusal(*launch->refusal, code)
        .note("--repair cannot help, since the launch is in a command buffer")
        .report();
  try {
    if (enqueue && enqueue->isBlocking) api::checkNoneFailed("event_wait_list", enqueue->waitList);
    if (const auto* wait = std::get_if<api::WaitForEvents>(&commit)) api::checkNoneFailed("event_list", wait->events);
  } catch (const Refusal& refusal) {
    return refusal.report();
  }
  return std::nullopt;
}

Report buildFailure(cl_program program, cl_int code) {
  const BuildStep step = code == CL_LINK_PROGRAM_FAILURE ? BuildStep::Link : BuildStep::Build;
  const auto query = real().clGetProgramBuildInfo;
  for (cl_device_id device : program
                                 ? vendor::askList<cl_device_id>(real().clGetProgramInfo, program, CL_PROGRAM_DEVICES)
                                 : std::vector<cl_device_id>()) {
    if (vendor::ask<cl_build_status>(query, program, device, CL_PROGRAM_BUILD_STATUS) != CL_BUILD_ERROR) continue;
    const std::string log = vendor::askText(query, program, device, CL_PROGRAM_BUILD_LOG);
    Refusal refusal = rules::buildFailed(step, vendor::askText(real().clGetDeviceInfo, device, CL_DEVICE_NAME), log);
    const std::string source = vendor::askText(real().clGetProgramInfo, program, CL_PROGRAM_SOURCE);
    for (SourcePlace& place : rules::undefinedCallsIn(source, log)) refusal.at(std::move(place));
    refusal.about(source);
    const auto standIn = std::static_pointer_cast<Program>(HandleTable::instance().find(program, Program::kKind));
    if (standIn && standIn->source()) {
      rules::explainFailedBuild(refusal, *standIn->source(), standIn->strings(),
                                vendor::askText(query, program, device, CL_PROGRAM_BUILD_OPTIONS));
    }
    return refusal.report();
  }
  return rules::buildFailed(step, "the driver, which keeps no log of it", "").report();
}

}  // namespace clarify::explain
