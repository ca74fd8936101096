#include "explain/tracking.hpp"

#include "explain/stand_ins.hpp"
#include "runtime/kernel.hpp"

namespace clarify::explain {
namespace {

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
    if (outcome_.event) standIn(outcome_.event, std::make_shared<Command>(commit.queue, commit.operation->type));
    if (const auto* map = commit.operation->as<Map>()) {
      Mapping mapping = map->mapping;
      mapping.pointer = outcome_.result;
      map->memory->storage().mappings.add(mapping);
    }
    if (const auto* unmap = commit.operation->as<Unmap>())
      unmap->memory->storage().mappings.remove(unmap->mapping.object, unmap->mapping.pointer);
  }

  void operator()(const api::WaitForEvents& /*commit*/) const {}
  void operator()(const api::SetUserEvent& commit) const { commit.event->advance(commit.status); }

  void operator()(const api::AllocateSvm& commit) const {
    commit.context->svm().add(std::make_shared<Storage>(Storage::Kind::Svm, outcome_.result, commit.size));
  }
  void operator()(const api::FreeSvm& commit) const { commit.context->svm().remove(commit.pointer); }

 private:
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

}  // namespace clarify::explain
