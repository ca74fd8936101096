#pragma once

#include "devices/bridge/session.hpp"

namespace clarify::bridge {

/// What a repair changes in each unit.
struct Amendment {
  std::string prelude;
  std::string option;
};

struct DriverBuild {
  Shared<cl_program> program;  ///< Null if the build failed.
  std::string log;
};

/// Compiles the units with the driver's own compiler, and links them unless an object is asked for.
DriverBuild buildInDriver(Session& session, ModuleKind output, std::span<const SourceUnit> units,
                          const Amendment& amendment = {});

/// Makes the module's kernels those of the driver's program. What Clarify's compiler found is kept where it agrees.
void adoptKernels(Module& module, Session& session, cl_program program);

}  // namespace clarify::bridge
