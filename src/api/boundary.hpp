#pragma once

#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>
#include <utility>

#include "rules/process.hpp"
#include "rules/versions.hpp"
#include "support/activity.hpp"

// The one place where C calls come in and where errors turn into codes. Entry points are plain functions that throw.

namespace clarify {

class Context;

namespace api {

/// While one exists, this thread's calls are only judged. They keep objects that stand in for another driver's, run
/// no command, and leave their report here.
class Rehearsal {
 public:
  Rehearsal() : outer_(std::exchange(current_, this)) {}
  Rehearsal(const Rehearsal&) = delete;
  Rehearsal& operator=(const Rehearsal&) = delete;
  ~Rehearsal() { current_ = outer_; }

  static Rehearsal* current() { return current_; }

  /// What the other driver answered, if the call is judged again after it has failed there.
  cl_int driverCode = CL_SUCCESS;
  std::unique_ptr<Report> report;
  /// A handle that was refused, and that a driver might read through.
  std::optional<const void*> badHandle;

 private:
  static inline thread_local Rehearsal* current_ = nullptr;

  Rehearsal* outer_;
};

/// The entry point that this thread is in. Calls nest when a callback calls back.
class Call {
 public:
  Call(const char* name, unsigned version) : name_(name), version_(version), outer_(std::exchange(current_, this)) {
    Activity::calls.begin();
  }
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    context_.reset();
    kernel_.reset();
    current_ = outer_;
    Activity::calls.end();
  }

  static Call& current() { return *current_; }
  const char* name() const { return name_; }

  /// The first context that a call mentions must have the call's version, and its callback is told of a refusal.
  void concerns(const std::shared_ptr<Context>& context) {
    if (!context_ && context) enter(context);
  }
  void concernsKernel(std::shared_ptr<const std::string> name) { kernel_ = std::move(name); }
  /// Any refusal of the call then names this kernel, whichever parameter it is about.
  void launches(cl_kernel kernel) { launched_ = kernel; }
  /// For clLinkProgram, which gives an object even when it fails.
  void setResultOnFailure(void* handle) { resultOnFailure_ = handle; }
  void* resultOnFailure() const { return resultOnFailure_; }

  /// Reports the exception that is being handled, and gives its code.
  cl_int fail() noexcept;

 private:
  void enter(const std::shared_ptr<Context>& context);

  static inline thread_local Call* current_ = nullptr;

  const char* name_;
  unsigned version_;
  Call* outer_;
  std::shared_ptr<Context> context_;
  std::shared_ptr<const std::string> kernel_;
  cl_kernel launched_ = nullptr;
  void* resultOnFailure_ = nullptr;
};

template <size_t kLength>
struct CallName {
  consteval CallName(const char (&name)[kLength]) { std::copy_n(name, kLength, text.begin()); }  // NOLINT: a literal
  std::array<char, kLength> text{};
};

template <class Slot, auto kBody, CallName kName>
struct Boundary;

/// The body returns nothing where the C function returns a code, and lacks the `errcode_ret` parameter.
template <class Result, class... Parameters, auto kBody, CallName kName>
struct Boundary<Result (*)(Parameters...), kBody, kName> {
  static Result enter(Parameters... arguments) {
    Call call(kName.text.data(), rules::versionThatAdded(kName.text.data()));
    const std::tuple all(arguments...);
    try {
      if (Activity::isCutOff()) rules::usedAfterFork().raise();
      if constexpr (std::is_same_v<Result, cl_int>) {
        return kBody(arguments...), CL_SUCCESS;
      } else if constexpr (std::is_invocable_v<decltype(kBody), Parameters...>) {
        return kBody(arguments...);
      } else {
        const auto result = withoutLast(all, std::make_index_sequence<sizeof...(Parameters) - 1>());
        setCode(all, CL_SUCCESS);
        return static_cast<Result>(result);
      }
    } catch (const std::exception&) {
      const cl_int code = call.fail();
      setCode(all, code);
      if constexpr (std::is_same_v<Result, cl_int>) return code;
      if constexpr (std::is_pointer_v<Result>) return static_cast<Result>(call.resultOnFailure());
    }
  }

 private:
  template <size_t... kIndices>
  static auto withoutLast(const std::tuple<Parameters...>& all, std::index_sequence<kIndices...> /*indices*/) {
    return kBody(std::get<kIndices>(all)...);
  }

  static void setCode(const std::tuple<Parameters...>& all, cl_int code) {
    if constexpr (!std::is_invocable_v<decltype(kBody), Parameters...>) {
      if (cl_int* destination = std::get<sizeof...(Parameters) - 1>(all)) *destination = code;
    }
  }
};

#define CLARIFY_ENTRY(name, ...) table.name = Boundary<decltype(table.name), __VA_ARGS__, #name>::enter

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
void addProgramCalls(cl_icd_dispatch& table);
void addBuildCalls(cl_icd_dispatch& table);
void addKernelCalls(cl_icd_dispatch& table);
void addKernelQueries(cl_icd_dispatch& table);
void addLaunchCommands(cl_icd_dispatch& table);
void addUnsupportedCalls(cl_icd_dispatch& table);

const cl_icd_dispatch& dispatchTable();

}  // namespace api
}  // namespace clarify
