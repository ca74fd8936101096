#pragma once

#include "devices/vendor/queries.hpp"
#include "rewrite/kernel_survey.hpp"
#include "rules/repairs.hpp"
#include "runtime/operation.hpp"

namespace clarify::explain {

/// A valid call of clEnqueueNDRangeKernel that names a group size.
struct RepairableCall {
  const Launch& launch;
  const DeviceFacts& device;
  cl_device_id deviceHandle;
  cl_kernel kernel;
  /// Gives the driver that call, with another kernel and other sizes.
  std::function<cl_int(cl_kernel kernel, const size_t* global, const size_t* local)> send;
};

/// How the refused launches of one build of a program run. Its functions throw rewrite::Declined if they cannot.
class ProgramRepairs {
 public:
  /// Gives the driver's code, or nothing if no such launch has been repaired yet.
  std::optional<cl_int> repeat(const RepairableCall& call);
  /// Finds a way that the driver accepts, runs the launch so, and gives the warning.
  Report repair(const RepairableCall& call, const Report& refusal);

 private:
  struct Way {
    rules::Repair repair;
    std::shared_ptr<_cl_program> program;  ///< Null if the application's own kernel will do.
    size_t row = 0;                        ///< The real work-items in a group of a folded kernel.
    std::string earlyReturn;               ///< See FoldedKernel.
  };
  /// The kernel, the size of its groups, and whether those divide the range.
  using Key = std::tuple<const KernelInfo*, Size3, bool>;
  class Search;

  static Key keyOf(const Launch& launch);
  static cl_int run(const Way& way, const RepairableCall& call);

  std::mutex mutex_;
  std::map<Key, Way> ways_;
  std::map<Key, std::string> obstacles_;
  std::map<const SourceUnit*, rewrite::Outline> outlines_;
};

}  // namespace clarify::explain
