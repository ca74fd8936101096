#include "host/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>

namespace clarify::host {
namespace {

/// Discovering the topology takes milliseconds, so it is done at the first use. Null if it failed.
hwloc_topology_t topology() {
  static hwloc_topology* const kLoaded = [] {
    hwloc_topology_t created = nullptr;
    if (hwloc_topology_init(&created) != 0) return created;
    std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> owned(created, hwloc_topology_destroy);
    hwloc_topology_set_flags(created, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    return hwloc_topology_load(created) == 0 ? owned.release() : nullptr;
  }();
  return kLoaded;
}

hwloc_obj_type_t objectTypeOf(cl_device_affinity_domain domain) {
  switch (domain) {
    case CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE: return HWLOC_OBJ_L1CACHE;
    case CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE: return HWLOC_OBJ_L2CACHE;
    case CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE: return HWLOC_OBJ_L3CACHE;
    case CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE: return HWLOC_OBJ_L4CACHE;
    default: return HWLOC_OBJ_NUMANODE;
  }
}

}  // namespace

size_t countParts(const std::string& kind) {
  hwloc_obj_type_t type = HWLOC_OBJ_PU;
  if (!topology() || (kind != "hwthread" && hwloc_type_sscanf(kind.c_str(), &type, nullptr, 0) != 0)) return 0;
  return std::max(hwloc_get_nbobjs_by_type(topology(), type), 0);
}

std::vector<Cores> groupByDomain(const Cores& cores, cl_device_affinity_domain domain) {
  if (!topology()) return {};
  std::vector<Cores> groups;
  Cores left = cores;
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(topology(), objectTypeOf(domain), object));) {
    const auto isInside = [&](unsigned core) { return hwloc_bitmap_isset(object->cpuset, core) != 0; };
    Cores inside;
    std::ranges::copy_if(left, std::back_inserter(inside), isInside);
    std::erase_if(left, isInside);
    if (!inside.empty()) groups.push_back(std::move(inside));
  }
  return left.empty() ? groups : std::vector<Cores>();
}

}  // namespace clarify::host
