#include "checker/guard_findings.hpp"

#include "checker/findings.hpp"

namespace clarify::checker {
namespace {

std::vector<KernelObject> objectsOf(const LaunchContext& context) {
  std::vector<KernelObject> objects(context.parameters.begin(), context.parameters.end());
  for (const CheckedVariable& variable : context.tables.variables)
    objects.push_back({.name = variable.name, .space = variable.space, .size = variable.size});
  for (uint32_t number = 0; KernelObject & object : objects) object.number = number++;
  return objects;
}

bool isPointerToNothing(const KernelObject& object) {
  return object.isParameter && !object.base &&
         (object.space == MemorySpace::Global || object.space == MemorySpace::Constant);
}

void describe(Findings& findings, const RecordedFault& fault, const KernelObject* object,
              const LaunchContext& context) {
  const auto& [what, record] = fault;
  const CheckSite& site = context.tables.sites.at(what.site);
  const uint64_t groupItems = volumeOf(context.launch.groupSize);
  const Occurrence where{what.site,
                         {record.firstItem() / groupItems, static_cast<uint32_t>(record.firstItem() % groupItems)}};
  KernelAccess access{where, object, record.firstOffset(), site.bytes, site.kind != SiteKind::Read};
  findings.setWeight(record.count);
  if (site.kind == SiteKind::MemberArray)
    return findings.leavesMemberArray(where, access.offset, uint64_t{site.bytes} * site.elements, site.bytes);
  if (what.isMisalignment) {
    // An access that is outside its object too has that as its fault.
    if (object && site.bytes <= object->size && static_cast<uint64_t>(access.offset) <= object->size - site.bytes)
      findings.misaligned(access);
    return;
  }
  if (!object || isPointerToNothing(*object)) return findings.invalidPointer(access, access.offset);
  findings.outOfBounds(access);
  findings.setWeight(0);
  for (const int64_t extreme : {record.lowestOffset(), record.highestOffset()}) {
    access.offset = extreme;
    findings.outOfBounds(access);
  }
}

}  // namespace

std::vector<Report> describeFaults(const LaunchContext& context, std::vector<RecordedFault> faults) {
  const std::vector<KernelObject> objects = objectsOf(context);
  const uint64_t groupItems = volumeOf(context.launch.groupSize);
  // Sites are numbered in the order of the code, so the first place of a report is the one that the CPU would show.
  std::ranges::sort(faults, {}, [&](const RecordedFault& fault) {
    return std::pair(fault.record.firstItem() / groupItems, fault.what);
  });
  Findings findings(context, CheckSet::all());
  for (const RecordedFault& fault : faults)
    describe(findings, fault, fault.what.object < objects.size() ? &objects[fault.what.object] : nullptr, context);
  return findings.take().reports;
}

}  // namespace clarify::checker
