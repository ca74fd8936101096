#pragma once

#include <CL/cl.h>

#include "host/affinity.hpp"

namespace clarify::host {

/// The cores in groups that share one NUMA node or one cache of the domain's level. Empty if some core has none.
std::vector<Cores> groupByDomain(const Cores& cores, cl_device_affinity_domain domain);

/// How many parts of a kind the machine has, or 0 if the kind is unknown. Kinds have hwloc's names, such as "socket".
size_t countParts(const std::string& kind);

}  // namespace clarify::host
