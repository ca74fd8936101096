#include "rules/parameters.hpp"

#include <algorithm>
#include <bit>

namespace clarify::rules {

void requirePointer(std::string_view parameter, bool isGiven, cl_int code) {
  if (!isGiven) Refusal(Rule::NullParameter, code, "{} is NULL, but this call needs it", parameter).raise();
}

void checkOptionalList(std::string_view list, const void* entries, std::string_view counter, size_t count,
                       cl_int code) {
  if ((entries != nullptr) == (count != 0)) return;
  Refusal(Rule::ListCountMismatch, code, "{} is {}, but {} is {}", counter, count, list, entries ? "not NULL" : "NULL")
      .help("for an empty list pass 0 and NULL; otherwise pass the array and its length")
      .raise();
}

void checkRequiredList(std::string_view list, const void* entries, std::string_view counter, size_t count) {
  if (count == 0) {
    Refusal(Rule::EmptyList, CL_INVALID_VALUE, "{} is 0, but {} needs at least one entry", counter, list)
        .help("skip the call when there is nothing to pass")
        .raise();
  }
  requirePointer(list, entries != nullptr);
}

void checkEnumeration(std::string_view list, const void* entries, size_t capacity, const void* countResult) {
  if (entries) checkCapacity("num_entries", capacity, 1);
  if (entries || countResult) return;
  Refusal(Rule::NullParameter, CL_INVALID_VALUE, "{0} and num_{0} are both NULL, so there is nowhere to put the answer",
          list)
      .raise();
}

void checkCapacity(std::string_view counter, size_t capacity, size_t needed) {
  if (capacity >= needed) return;
  Refusal(Rule::OutputListTooShort, CL_INVALID_VALUE, "{} is {}, but there must be room for at least {}", counter,
          capacity, needed)
      .help("call once with a NULL array to get the count, then again with an array of that length")
      .raise();
}

std::string hexadecimal(cl_bitfield flags) { return format("{:#x}", flags); }

void checkKnownFlags(std::string_view parameter, cl_bitfield flags, cl_bitfield known, FlagNames* names, cl_int code) {
  if ((flags & ~known) == 0) return;
  Refusal(Rule::UnknownFlags, code, "{} has {}, which this call does not take", parameter, names(flags & ~known))
      .note("it takes {}", names(known))
      .raise();
}

void checkExclusiveFlags(std::string_view parameter, cl_bitfield flags, cl_bitfield exclusive, FlagNames* names) {
  if (std::popcount(flags & exclusive) <= 1) return;
  Refusal(Rule::ConflictingFlags, CL_INVALID_VALUE, "{} has {}, which exclude each other", parameter,
          names(flags & exclusive))
      .help("keep one of them")
      .raise();
}

Refusal unknownConstant(std::string_view parameter, int64_t value, std::string_view allowed, cl_int code) {
  return {Rule::UnknownConstant, code, "{} is {} ({:#x}), but must be {}", parameter, value, value, allowed};
}

void checkCallback(bool hasCallback, const void* userData) {
  if (hasCallback || !userData) return;
  Refusal(Rule::UserDataWithoutCallback, CL_INVALID_VALUE, "user_data is given, but pfn_notify is NULL")
      .help("pass the callback, or NULL for user_data")
      .raise();
}

void checkNotZero(std::string_view parameter, size_t value, cl_int code) {
  if (value != 0) return;
  Refusal(Rule::ZeroSize, code, "{} is 0, but must be at least 1", parameter)
      .help("{}skip the call when there is no data",
            parameter.starts_with("region[") ? "use 1 for a dimension that is not needed, and " : "")
      .raise();
}

Refusal querySizeTooSmall(cl_uint query, size_t given, size_t needed) {
  return Refusal(Rule::QuerySize, CL_INVALID_VALUE,
                 "param_value_size is {}, but the answer to query {:#x} has {} bytes", given, query, needed)
      .help("use the type that the specification gives, or ask for the size first through param_value_size_ret");
}

void checkQuerySize(cl_uint query, size_t given, size_t needed) {
  if (given < needed) querySizeTooSmall(query, given, needed).raise();
}

Refusal unknownQuery(cl_uint query, cl_int code) {
  return {Rule::UnknownQuery, code, "param_name is {:#x}, which this object does not answer", query};
}

Refusal unsupportedFeature(std::string_view feature, std::string_view query, cl_int code) {
  return Refusal(Rule::FeatureNotSupported, code, "the device does not support {}", feature)
      .help("check {} first, and take another path when the feature is absent", query);
}

Properties readProperties(const cl_ulong* list, std::initializer_list<PropertyName> known, cl_int code) {
  Properties properties;
  for (size_t i = 0; list && list[i] != 0; i += 2) {
    const auto* name = std::ranges::find(known, list[i], &PropertyName::value);
    if (name == known.end()) {
      const std::string names = join(known, ", ", [](const PropertyName& entry) { return entry.text; });
      Refusal(Rule::BadProperty, code, "properties[{}] is {:#x}, which is no property that this call takes", i, list[i])
          .note("it takes {}", names.empty() ? "none" : names)
          .help("check that each name is followed by its value, and that the list ends with 0")
          .raise();
    }
    if (!properties.emplace(list[i], list[i + 1]).second) {
      Refusal(Rule::BadProperty, code, "properties[{}] is {} a second time", i, name->text)
          .help("give each property once")
          .raise();
    }
  }
  return properties;
}

}  // namespace clarify::rules
