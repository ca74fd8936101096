#include "explain/verdict.hpp"

#include "explain/stand_ins.hpp"
#include "report/names.hpp"
#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "rules/programs.hpp"

namespace clarify::explain {
namespace {

std::atomic<bool> mayHaveUnseenObjects;

bool isAmong(Rule rule, std::initializer_list<Rule> rules) { return std::ranges::count(rules, rule) != 0; }

/// A vendor's extension may allow what these refuse.
bool isOpenToExtensions(Rule rule) {
  return isAmong(rule, {Rule::BadBuildOption, Rule::BadProperty, Rule::UnknownFlags, Rule::UnknownConstant,
                        Rule::FeatureNotSupported, Rule::VersionTooOld, Rule::NotSvmPointer});
}

/// If the driver accepts the call, then these were wrong about it.
bool restsOnQueries(Rule rule) {
  return isAmong(
      rule, {Rule::UnsupportedImageFormat, Rule::BadImageDescriptor, Rule::AllocationTooLarge, Rule::TooManyArguments,
             Rule::KernelNotFound, Rule::ProgramNotBuilt, Rule::BuildInProgress, Rule::LinkInputNotCompiled,
             Rule::ProgramLacksSource, Rule::PartitionTooLarge, Rule::PartitionFailed, Rule::AwaitedEventFailed});
}

void publishHere(Report report) {
  report.site = CallSite::capture().place();
  publish(report);
}

}  // namespace

Verdict::Verdict(api::Rehearsal& rehearsal) : report(std::move(rehearsal.report)), badHandle(rehearsal.badHandle) {
  if (report && isAmong(report->rule, {Rule::SystemFailure, Rule::OutOfMemory})) report.reset();
}

void noteExtensionFunction(std::string_view name) {
  for (const std::string_view verb : {"clCreate", "clEnqueue", "clImport", "clRetain"}) {
    if (name.starts_with(verb)) mayHaveUnseenObjects = true;
  }
}

bool refuses(Verdict& verdict) {
  if (!verdict.report) return false;
  if (verdict.report->rule == Rule::ArgumentReleased) {
    // Some drivers keep an argument alive and the others may crash, so this is said first and the call goes on.
    verdict.report->call.clear();
    verdict.report->isTolerated = true;
    publishHere(*std::exchange(verdict.report, nullptr));
    return false;
  }
  if (!verdict.badHandle) return false;
  if (mayHaveUnseenObjects && isPlausible(*verdict.badHandle)) {
    // The address may well have been reused for one of those.
    HandleTable::instance().setAlias(*verdict.badHandle, nullptr);
    verdict.report.reset();
    return false;
  }
  verdict.report->notes.emplace_back("the call was not passed on to the driver, which it might have crashed");
  publishHere(*verdict.report);
  return true;
}

bool explains(const Report& report, cl_int code) { return report.code == code || !isOpenToExtensions(report.rule); }

void tell(Report report, const char* call, cl_int code) {
  report.call = call;
  report.code = code;
  publishHere(std::move(report));
}

void warn(Report report) {
  if (isOpenToExtensions(report.rule) || restsOnQueries(report.rule)) return;
  report.notes.push_back(
      format("this driver accepted the call, but others may refuse it with {}", errorName(report.code)));
  report.code = CL_SUCCESS;
  report.isTolerated = true;
  publishHere(std::move(report));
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
    for (SourcePlace& place :
         rules::undefinedCallsIn(vendor::askText(real().clGetProgramInfo, program, CL_PROGRAM_SOURCE), log)) {
      refusal.at(std::move(place));
    }
    return refusal.report();
  }
  return rules::buildFailed(step, "the driver, which keeps no log of it", "").report();
}

}  // namespace clarify::explain
