#pragma once

#include "devices/cpu/host.hpp"

namespace clarify::cpu {

/// The cores in groups that share one NUMA node or one cache of the domain's level. Empty if some core has none.
std::vector<Cores> groupByDomain(const Cores& cores, cl_device_affinity_domain domain);

}  // namespace clarify::cpu
