#pragma once

#include "protocol/module.hpp"

namespace clarify::bridge {

/// What a driver's clCompileProgram gets for one unit.
struct DriverInput {
  std::string source;
  FileContents headers;
};

/// Drivers search for headers in different orders, and some let a file on disk hide an embedded header. So in a unit
/// that has embedded headers, each `#include` is resolved here, and is changed to a name that only its file has.
DriverInput driverInputFor(const SourceUnit& unit);

}  // namespace clarify::bridge
