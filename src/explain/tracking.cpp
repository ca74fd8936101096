#include "explain/tracking.hpp"

#include "explain/stand_ins.hpp"
#include "report/process_record.hpp"
#include "runtime/command_buffer.hpp"
#include "runtime/kernel.hpp"

namespace clarify::explain {
namespace {

/// A stand-in needs only the sync points, and must not keep the objects of its commands alive.
void noteRecorded(CommandBuffer& buffer, const cl_sync_point_khr* syncPoint) {
  if (syncPoint && !buffer.isFinalized()) buffer.record(std::make_shared<Operation>(), {}, *syncPoint);
}

class Tracker {
 public:
  Tracker(const char* call, const Outcome& outcome) : call_(call), outcome_(outcome) {}

  void operator()(const api::CreateObject& commit) const { standIn(outcome_.result, commit.make()); }

  void operator()(api::CreateMemory& commit) const {
    commit.description.isStandIn = true;
    standIn(outcome_.result, std::make_shared<Memory>(commit.context, std::move(commit.description)));
  }

  void operator()(const api::Retain& commit) const { commit(); }
  void operator()(const api::Release& commit) const { HandleTable::instance().release(*commit.object, call_); }
  void operator()(api::SetArgument& commit) const { commit(); }

  void operator()(const api::Enqueue& commit) const {
    // An event that only the timeline has asked for needs no stand-in.
    if (commit.event && outcome_.event)
      standIn(outcome_.event, std::make_shared<Command>(commit.queue, commit.operation->type));
    if (const auto* map = commit.operation->as<Map>()) {
      Mapping mapping = map->mapping;
      mapping.pointer = outcome_.result;
      map->memory->storage().mappings.add(mapping);
    }
    if (const auto* unmap = commit.operation->as<Unmap>())
      unmap->memory->storage().mappings.remove(unmap->mapping.object, unmap->mapping.pointer);
  }

  void operator()(const api::WaitForEvents& /*commit*/) const {}
  void operator()(const api::SetUserEvent& commit) const {
    record::noteUserEventSet(static_cast<uint64_t>(commit.event->id()));
    commit.event->advance(commit.status);
  }

  void operator()(const api::Allocate& commit) const {
    if (!outcome_.result) return;
    const auto allocation = std::make_shared<Allocation>(commit.kind, outcome_.result, commit.size, origin());
    allocation->device = commit.device;
    allocation->flags = commit.flags;
    commit.context->svm().add(allocation);
  }
  void operator()(const api::Free& commit) const {
    if (commit.allocation) commit.context->svm().remove(commit.allocation, origin(), /*quarantines=*/false);
  }

  void operator()(const api::RecordCommand& commit) const { noteRecorded(*commit.buffer, commit.syncPoint); }
  void operator()(const api::FinalizeCommandBuffer& commit) const { commit(); }

 private:
  Origin origin() const { return {call_, CallSite::captureIfCheap()}; }

  void standIn(const void* handle, const std::shared_ptr<Object>& object) const {
    if (object->kind() != ObjectKind::Event) learnFrom(handle);
    HandleTable& table = HandleTable::instance();
    table.setAlias(handle, table.add(object, call_));
  }

  const char* call_;
  const Outcome& outcome_;
};

}  // namespace

void track(api::NamedCommit& commit, const char* call, const Outcome& outcome) {
  try {
    std::visit(Tracker(call, outcome), commit);
  } catch (const std::exception&) {
    // Only the driver can make this object, as with a context of all devices of a type.
    if (outcome.result && !std::holds_alternative<api::Enqueue>(commit)) forget(outcome.result);
  }
}

void forget(const void* handle) {
  learnFrom(handle);
  HandleTable::instance().setAlias(handle, nullptr);
}

void trackRefusedMapping(cl_mem memory, const void* pointer) {
  if (const auto object = standInFor<Memory>(memory))
    object->storage().mappings.add({.object = object.get(), .pointer = pointer, .region = {1, 1, 1}});
}

void trackRefusedRecording(cl_command_buffer_khr buffer, const cl_sync_point_khr* syncPoint) {
  if (const auto standIn = standInFor<CommandBuffer>(buffer)) noteRecorded(*standIn, syncPoint);
}

}  // namespace clarify::explain
