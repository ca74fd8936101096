#include "explain/call_record.hpp"

#include "runtime/operation_record.hpp"

namespace clarify::explain {

CallRecord::CallRecord(const char* call, const std::optional<api::NamedCommit>& commit) {
  static std::atomic<uint64_t> nextSerial;
  const auto* enqueue = commit ? std::get_if<api::Enqueue>(&*commit) : nullptr;
  if (enqueue) {
    Operation& operation = *enqueue->operation;
    operation.origin.call = call;
    operation.origin.site = captureSiteFor(operation);
    entry_ = recordOperation(operation, nextSerial++, record::CommandEntry::State::Submitted);
  }
  const std::string_view name = call;
  if (enqueue ? !enqueue->isBlocking : name != "clFinish" && name != "clWaitForEvents") return;
  awaitedSerial_ = nextSerial;
  waiting_.emplace(call);
}

CallRecord::~CallRecord() {
  if (waiting_) record::noteSettled(awaitedSerial_);
}

void CallRecord::noteRefused() const {
  if (entry_) entry_->state = record::CommandEntry::State::Empty;
}

}  // namespace clarify::explain
