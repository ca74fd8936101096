#include "rules/process.hpp"

namespace clarify::rules {

Refusal usedAfterFork() {
  return Refusal(Rule::UsedAfterFork, CL_OUT_OF_RESOURCES, "OpenCL cannot be used in this child of a fork")
      .note("at the fork a command or a call was in progress, or another driver was loaded, and their threads are gone")
      .help("call clFinish before the fork, or start a new process, as Python's multiprocessing does with 'spawn'");
}

Report neverReached(std::string_view command, int exitStatus) {
  Report report{
      .rule = Rule::NeverReached,
      .message = format("'{}' ended without having used Clarify", command),
      .notes =
          {"it may have made no OpenCL call, or have been built without OpenCL",
           "it may link a vendor's library in place of the ICD loader, or bring a loader that ignores OCL_ICD_VENDORS",
           "sudo, ssh, containers and setuid programs drop the variables that name Clarify"},
      .helps = {"put 'clarify run --' directly before the program that uses OpenCL"}};
  if (exitStatus != 0) {
    report.notes.insert(
        report.notes.begin(),
        format("it exited with status {}, so it may have failed before its first OpenCL call", exitStatus));
  }
  return report;
}

Refusal compilerLimit(std::string_view excess) {
  return Refusal(Rule::CompilerLimit, CL_OUT_OF_RESOURCES, "{}", excess)
      .help("look for a macro, an array or a chain of calls that is far larger than was meant");
}

Refusal compilerUlimit(std::string_view excess) {
  return Refusal(Rule::CompilerLimit, CL_OUT_OF_RESOURCES, "{}", excess)
      .note("the compiler is a separate process, which inherits the application's limits")
      .help("raise that limit");
}

}  // namespace clarify::rules
