#pragma once

#include <CL/cl.h>

#include <optional>
#include <span>

#include "protocol/module.hpp"

// A repair or a capture needs all that a program was built from, long after the build. So under those options it is
// kept in the units of the stand-in's modules. A unit with neither source nor SPIR-V says that it is not known.

namespace clarify::explain {

inline bool isKnown(const SourceUnit& unit) { return !unit.source.empty() || !unit.spirv.empty(); }

inline bool hasSources(const Module& module) {
  return !module.units.empty() && std::ranges::all_of(module.units, isKnown);
}

/// The parameters of clBuildProgram or clCompileProgram.
struct BuildCall {
  cl_program program;
  cl_uint deviceCount;
  const cl_device_id* devices;
  const char* options;
  cl_uint headerCount = 0;
  const cl_program* headers = nullptr;
  const char** headerNames = nullptr;
};

/// Called before the driver gets the call, since its callback may create kernels, and again if it has accepted it.
void noteSources(const BuildCall& call, bool isAccepted);
void noteLinkedSources(cl_program linked, cl_uint count, const cl_program* inputs);

/// The application has asked for a program's binaries, perhaps to load them in a later run. So Clarify's cache
/// remembers what they were built from, as the record of a capture.
void noteBinariesTaken(cl_program program, const unsigned char* const* binaries);
std::optional<std::string> recordOfBinary(std::string_view binary);
/// Gives a new program the sources of its binaries, for a repair. There is a binary for each of its devices.
void recallSources(cl_program program, std::span<const size_t> sizes, const unsigned char* const* binaries);

}  // namespace clarify::explain
