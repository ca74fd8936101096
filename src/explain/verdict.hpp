#pragma once

#include "api/boundary.hpp"

// What is said once both the rules and the driver have answered.

namespace clarify::explain {

/// What the rules made of a call.
struct Verdict {
  std::unique_ptr<Report> report;  ///< Null if they allow it, or cannot judge it.
  std::optional<const void*> badHandle;

  explicit Verdict(api::Rehearsal& rehearsal);
};

/// An extension's functions can make objects that are never seen here.
void noteExtensionFunction(std::string_view name);

/// Whether the call must not reach the driver, which is then reported.
bool refuses(Verdict& verdict);
/// Whether the report gives the reason for that code, and is not merely about a vendor's extension.
bool explains(const Report& report, cl_int code);

void tell(Report report, const char* call, cl_int code);
/// For a call that the rules forbid but the driver accepted.
void warn(Report report);
/// For a failed build, compilation or link. The program may be null.
Report buildFailure(cl_program program, cl_int code);

}  // namespace clarify::explain
