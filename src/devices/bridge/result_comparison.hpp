#pragma once

#include "protocol/check_abi.hpp"
#include "runtime/operation.hpp"

namespace clarify::bridge {

/// The memory from an argument on that a launch may write: what it held before, and what each device made of that.
struct Results {
  size_t parameter;
  std::span<const std::byte> before;
  std::span<const std::byte> onCpu;
  std::span<const std::byte> onDevice;
  /// What the CPU makes of inputs whose last bits are changed. That takes a run, and is empty if there can be none.
  std::function<std::span<const std::byte>()> fromNudgedInputs;
  Ranges incomparable;
};

/// Compares a launch's results within what rounding and the order of atomic operations allow.
class ResultComparison {
 public:
  /// `inputs` has the bytes behind each argument before the launch. The tables are those of screening code.
  ResultComparison(const Launch& launch, const CheckTables& tables, std::span<const std::span<const std::byte>> inputs);

  std::optional<Report> compare(const Results& results, std::string_view device) const;

 private:
  // These give the notes of a report, or none if the results agree.
  std::vector<std::string> compareCounters(const Results& results) const;
  std::vector<std::string> compareElements(const Results& results) const;

  const Launch& launch_;
  const CheckTables& tables_;
  std::vector<ObjectUse> uses_;  ///< For each parameter, with those of the others that share memory with it.
  double typicalInput_ = 0;
};

}  // namespace clarify::bridge
