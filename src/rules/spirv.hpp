#pragma once

#include <map>

#include "report/report.hpp"
#include "rules/device_facts.hpp"

namespace clarify::rules {

/// What a program keeps of the module that it was made from.
struct SpirvModule {
  struct Constant {
    std::string name;  ///< Empty if the module does not tell.
    size_t size = 0;
  };

  std::string bytes;
  std::map<uint32_t, Constant> constants;  ///< The specialisation constants, by their SpecId.
};

/// Checks what can be known without the compiler: the header, the division into instructions, and that the module is
/// for OpenCL and for one of the devices.
SpirvModule checkSpirv(std::string_view bytes, Devices devices);
void checkSomeTakeSpirv(Devices devices);

/// Says which capability of the module the device lacks, if any.
std::optional<std::string> findLackingCapability(std::string_view module, const DeviceFacts& device);

/// `module` is null for a program that was made in another way.
void checkSpecialisation(const SpirvModule* module, const Origin& madeBy, uint32_t id, size_t size);

}  // namespace clarify::rules
