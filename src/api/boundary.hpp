#pragma once

#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <tuple>

#include "api/call.hpp"
#include "api/commits.hpp"
#include "rules/extension_calls.hpp"
#include "rules/process.hpp"
#include "rules/versions.hpp"

// The one place where C calls come in and where errors turn into codes.
//
// An entry point has two halves. The first is a plain function that resolves the handles, asks the rules and throws a
// Refusal if one is broken. It changes nothing that the application could see. It returns the second half, the commit,
// which is a function object that carries the call out. The driver runs both halves, and `explain` only the first.

namespace clarify::api {

/// The result of an entry point's first half.
struct Validation {
  Validation();
  Validation(Validation&& other) noexcept;
  Validation& operator=(Validation&&) = delete;
  ~Validation();

  /// Takes the exception that is being handled as the refusal.
  void refuse(const Call& call) noexcept;

  std::optional<NamedCommit> commit;        ///< Absent if the call was refused, or if its commit is a lambda.
  std::unique_ptr<Report> refusal;          ///< Null if the call breaks no rule.
  std::optional<const void*> unsafeHandle;  ///< Set if the refusal is about a handle that might crash a driver.
};

template <size_t kLength>
struct CallName {
  consteval CallName(const char (&name)[kLength]) { std::copy_n(name, kLength, text.begin()); }  // NOLINT: a literal
  std::array<char, kLength> text{};
};

template <class Function, auto kValidate, CallName kName,
          unsigned kVersion = rules::versionThatAdded(kName.text.data())>
class Boundary;

/// `kValidate` has the C function's parameters, but for `errcode_ret`. Its commit returns nothing where the C function
/// returns a code.
template <class Result, class... Parameters, auto kValidate, CallName kName, unsigned kVersion>
class Boundary<Result (*)(Parameters...), kValidate, kName, kVersion> {
 public:
  static Result validateAndCommit(Parameters... arguments) {
    Call call(kName.text.data(), kVersion);
    const Arguments all(arguments...);
    try {
      auto commit = firstHalf(all);
      if constexpr (std::is_pointer_v<Result>) {
        const auto result = static_cast<Result>(commit());
        setCode(all, CL_SUCCESS);
        return result;
      } else {
        commit();
        return static_cast<Result>(CL_SUCCESS);
      }
    } catch (const std::exception&) {
      const cl_int code = call.fail();
      setCode(all, code);
      if constexpr (std::is_same_v<Result, cl_int>) return code;
      if constexpr (std::is_pointer_v<Result>) return static_cast<Result>(call.resultOnFailure());
    }
  }

  static Validation validate(Parameters... arguments) {
    const Call call(kName.text.data(), kVersion);
    Validation validation;
    try {
      [[maybe_unused]] auto commit = firstHalf(Arguments(arguments...));
      if constexpr (std::is_constructible_v<NamedCommit, decltype(commit)>)
        validation.commit.emplace(std::move(commit));
    } catch (const std::exception&) {
      validation.refuse(call);
    }
    return validation;
  }

 private:
  using Arguments = std::tuple<Parameters...>;
  static constexpr size_t kCount = sizeof...(Parameters);
  static constexpr bool kHasCodeParameter =
      std::is_same_v<std::tuple_element_t<kCount, std::tuple<void, Parameters...>>, cl_int*>;

  static auto firstHalf(const Arguments& all) {
    if (Activity::isUnusableAfterFork()) rules::usedAfterFork().raise();
    return [&]<size_t... kIndices>(std::index_sequence<kIndices...>) {
      return kValidate(std::get<kIndices>(all)...);
    }(std::make_index_sequence<kCount - (kHasCodeParameter ? 1 : 0)>());
  }

  static void setCode(const Arguments& all, cl_int code) {
    if constexpr (kHasCodeParameter) {
      if (cl_int* destination = std::get<kCount - 1>(all)) *destination = code;
    }
  }
};

template <class Table, class Result, class... Parameters>
auto validatorTypeOf(Result (*Table::*call)(Parameters...)) -> Validation (*)(Parameters...);

/// The first half of the entry point with that member of the dispatch table or of ExtensionCalls. It is set once
/// `dispatchTable` has been called.
template <auto kCall>
inline decltype(validatorTypeOf(kCall)) validatorOf = nullptr;

template <auto kCall, class EntryPoint>
void addEntryPoint(auto& table) {
  table.*kCall = EntryPoint::validateAndCommit;
  validatorOf<kCall> = EntryPoint::validate;
}

#define CLARIFY_ENTRY(name, ...) \
  addEntryPoint<&cl_icd_dispatch::name, Boundary<decltype(table.name), __VA_ARGS__, #name>>(table)

/// It is filled in once `dispatchTable` has been called.
inline ExtensionCalls extensionTable;

/// For a call that rules/extension_calls.inc lists. It suits a device of any version.
#define CLARIFY_EXTENSION_ENTRY(name, ...)                                                                 \
  addEntryPoint<&ExtensionCalls::name, Boundary<decltype(ExtensionCalls::name), __VA_ARGS__, #name, 100>>( \
      extensionTable)

// Each file of entry points fills in its part of the table.
void addPlatformCalls(cl_icd_dispatch& table);
void addDeviceCalls(cl_icd_dispatch& table);
void addContextCalls(cl_icd_dispatch& table);
void addQueueCalls(cl_icd_dispatch& table);
void addEventCalls(cl_icd_dispatch& table);
void addMemoryCalls(cl_icd_dispatch& table);
void addBufferCommands(cl_icd_dispatch& table);
void addImageCalls(cl_icd_dispatch& table);
void addImageCommands(cl_icd_dispatch& table);
void addSamplerCalls(cl_icd_dispatch& table);
void addSvmCalls(cl_icd_dispatch& table);
void addUsmCalls(cl_icd_dispatch& table);
void addCommandBufferCalls(cl_icd_dispatch& table);
void addProgramCalls(cl_icd_dispatch& table);
void addBuildCalls(cl_icd_dispatch& table);
void addKernelCalls(cl_icd_dispatch& table);
void addKernelQueries(cl_icd_dispatch& table);
void addLaunchCommands(cl_icd_dispatch& table);
void addUnsupportedCalls(cl_icd_dispatch& table);

const cl_icd_dispatch& dispatchTable();

}  // namespace clarify::api
