#pragma once

#include "api/commits.hpp"
#include "report/process_record.hpp"

namespace clarify::explain {

/// Tells the record of the process about a call for as long as that is in the real driver. The driver does not say when
/// a command runs, so it counts as unfinished until the application has waited.
class CallRecord {
 public:
  CallRecord(const char* call, const std::optional<api::NamedCommit>& commit);
  CallRecord(const CallRecord&) = delete;
  CallRecord& operator=(const CallRecord&) = delete;
  ~CallRecord();

  void noteRefused() const;

 private:
  std::optional<record::Waiting> waiting_;
  uint64_t awaitedSerial_ = 0;
  record::CommandEntry* entry_ = nullptr;
};

}  // namespace clarify::explain
