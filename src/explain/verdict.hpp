#pragma once

#include "api/boundary.hpp"

// What `explain` reports, given what the rules and the driver have said of a call.

namespace clarify::explain {

/// Publishes it with the line of the application that is making the call.
void publishHere(Report report);

/// Drops a refusal which only says that Clarify could not validate the call.
void dropIfInconclusive(api::Validation& validation);

/// An extension's functions can make objects that are never seen here.
void noteExtensionFunction(std::string_view name);

/// Whether the call must be kept from the driver, which might crash on it. If so, this reports it.
bool isWithheld(api::Validation& validation);
/// Whether the report gives the reason for that code, and is not merely about a vendor's extension.
bool explains(const Report& report, cl_int code);

/// Publishes the reason why the driver refused a call with that code.
void reportRefused(Report report, const char* call, cl_int code);
/// For a call that the rules forbid but the driver accepted.
void reportTolerated(Report& report);
/// For a valid call that the driver refused: a cause that only its answer shows, if there is one.
std::optional<Report> causeOfFailure(const api::NamedCommit& commit, cl_int code);

constexpr bool isBuildFailure(cl_int code) {
  return code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE || code == CL_LINK_PROGRAM_FAILURE;
}
/// For a failed build, compilation or link. The program may be null.
Report buildFailure(cl_program program, cl_int code);

}  // namespace clarify::explain
