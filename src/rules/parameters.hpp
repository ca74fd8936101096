#pragma once

#include <initializer_list>
#include <map>

#include "report/report.hpp"

// Rules that parameters of many calls share.

namespace clarify::rules {

/// It takes a bool, so that it serves for function pointers too.
void requirePointer(std::string_view parameter, bool isGiven, cl_int code = CL_INVALID_VALUE);

/// A list that may be left out, together with its count.
void checkOptionalList(std::string_view list, const void* entries, std::string_view counter, size_t count,
                       cl_int code = CL_INVALID_VALUE);
void checkRequiredList(std::string_view list, const void* entries, std::string_view counter, size_t count);

/// The pattern of clGetDeviceIDs: an array with its capacity, a place for the count, or both.
void checkEnumeration(std::string_view list, const void* entries, size_t capacity, const void* countResult);
void checkCapacity(std::string_view counter, size_t capacity, size_t needed);

using FlagNames = std::string(cl_bitfield);
std::string hexadecimal(cl_bitfield flags);
void checkKnownFlags(std::string_view parameter, cl_bitfield flags, cl_bitfield known, FlagNames* names = hexadecimal,
                     cl_int code = CL_INVALID_VALUE);
/// At most one flag of `exclusive` may be set.
void checkExclusiveFlags(std::string_view parameter, cl_bitfield flags, cl_bitfield exclusive, FlagNames* names);

/// `allowed` describes the constants that the parameter may be.
Refusal unknownConstant(std::string_view parameter, int64_t value, std::string_view allowed,
                        cl_int code = CL_INVALID_VALUE);

void checkCallback(bool hasCallback, const void* userData);
void checkNotZero(std::string_view parameter, size_t value, cl_int code = CL_INVALID_VALUE);

Refusal querySizeTooSmall(cl_uint query, size_t given, size_t needed);
void checkQuerySize(cl_uint query, size_t given, size_t needed);
Refusal unknownQuery(cl_uint query, cl_int code = CL_INVALID_VALUE);
Refusal unsupportedFeature(std::string_view feature, std::string_view query, cl_int code = CL_INVALID_OPERATION);

struct PropertyName {
  cl_ulong value;
  std::string_view text;
};
using Properties = std::map<cl_ulong, cl_ulong>;

/// Reads pairs of name and value up to a zero name. The list may be null.
Properties readProperties(const cl_ulong* list, std::initializer_list<PropertyName> known, cl_int code);

}  // namespace clarify::rules
