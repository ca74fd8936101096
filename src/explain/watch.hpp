#pragma once

#include "explain/call_record.hpp"
#include "explain/callbacks.hpp"
#include "explain/capture_hooks.hpp"
#include "explain/extension_functions.hpp"
#include "explain/hooks.hpp"
#include "explain/timing.hpp"
#include "explain/watched_call.hpp"
#include "rules/other_drivers.hpp"
#include "rules/parameters.hpp"

// Each call is validated by the first half of Clarify's own entry point, then made on the real driver, and then applied
// to the stand-ins. The types of its parameters say which are handles, outputs and callbacks.

namespace clarify::explain {

template <class Type, class... Types>
constexpr bool kIsOneOf = (std::is_same_v<Type, Types> || ...);

template <class Type>
constexpr bool kIsHandle = kIsOneOf<Type, cl_context, cl_command_queue, cl_mem, cl_sampler, cl_program, cl_kernel,
                                    cl_event, cl_command_buffer_khr>;

/// Whether the parameter is a callback that gets an event, a program or a queue, which it may use.
template <class Type>
constexpr bool kIsRelayed = false;
template <class Handle, class... Rest>
constexpr bool kIsRelayed<void (*)(Handle, Rest...)> = kIsOneOf<Handle, cl_event, cl_program, cl_command_queue>;

template <class Handle>
constexpr ObjectKind kindOf() {
  constexpr std::array kMatches = {
      std::is_same_v<Handle, cl_platform_id>, std::is_same_v<Handle, cl_device_id>,
      std::is_same_v<Handle, cl_context>,     std::is_same_v<Handle, cl_command_queue>,
      std::is_same_v<Handle, cl_mem>,         std::is_same_v<Handle, cl_sampler>,
      std::is_same_v<Handle, cl_program>,     std::is_same_v<Handle, cl_kernel>,
      std::is_same_v<Handle, cl_event>,       std::is_same_v<Handle, cl_command_buffer_khr>};
  return static_cast<ObjectKind>(std::ranges::find(kMatches, true) - kMatches.begin());
}

template <auto kCall, api::CallName kName, class Function>
class Watch;

template <auto kCall, api::CallName kName, class Result, class... Parameters>
class Watch<kCall, kName, Result (*)(Parameters...)> {
  using Arguments = std::tuple<Parameters...>;
  static constexpr size_t kCount = sizeof...(Parameters);

 public:
  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, Arguments>;

  /// `function` is the driver's, or the loader's.
  explicit Watch(Result (*function)(Parameters...)) : function_(function) {}

  /// For a call that the loader exports.
  static Result enter(Parameters... arguments) { return Watch(real().*kCall).call(arguments...); }

  /// A driver may nest callbacks deeply, so reports and validation are kept out of this function's frame.
  Result call(Parameters... arguments) const {
    const Arguments all(arguments...);
    if (!function_) return finish({.code = CL_INVALID_OPERATION}, all);
    WatchedCall watched;
    Hooks<kCall>::before(arguments...);
    api::Validation validation = isPlainQuery(all) ? api::Validation() : validate(all);
    if (isWithheld(validation)) return finish({.code = validation.refusal->code}, all);

    const bool wasValid = validation.commit.has_value();
    const CaptureHook<kCall> capture(arguments...);
    const auto make = [&](const Arguments& given) { return callAndTrack(validation.commit, given); };
    Outcome outcome = timekeeper() ? withTimeline<kName>(all, validation.commit, make) : make(all);
    if (outcome.code != CL_SUCCESS) {
      if (!watched.wasReportedByDriver()) explainFailure(outcome, validation.refusal.get(), all);
    } else {
      if (validation.refusal) reportTolerated(*validation.refusal);
      if constexpr (kRecords) {
        if (!wasValid) trackRefusedRecording(std::get<0>(all), std::get<kCount - 2>(all));
      }
      Hooks<kCall>::after(wasValid, outcome, arguments...);
      if constexpr (kFindsFunction) outcome.result = watchedFunction(outcome.result, all);
    }
    capture.finish(outcome, arguments...);
    return finish(outcome, all);
  }

 private:
  template <size_t kFromEnd, class Type>
  static constexpr bool hasFromEnd() {
    if constexpr (kCount >= kFromEnd) return std::is_same_v<Parameter<kCount - kFromEnd>, Type>;
    return false;
  }

  static constexpr bool kHasCodeParameter = hasFromEnd<1, cl_int*>();
  static constexpr bool kIsQuery = hasFromEnd<3, size_t>() && hasFromEnd<2, void*>() && hasFromEnd<1, size_t*>();
  static constexpr bool kRecords = hasFromEnd<1, cl_mutable_command_khr*>();
  static constexpr bool kAllocates = std::string_view(kName.text.data()) == "clSVMAlloc";
  static constexpr bool kLinks = std::string_view(kName.text.data()) == "clLinkProgram";
  static constexpr bool kFindsFunction = std::string_view(kName.text.data()).starts_with("clGetExtensionFunction");
  /// The position of the callback to relay, which its user data follows, or kCount if there is none.
  static constexpr size_t kCallback = [] {
    constexpr std::array kMatches = {kIsRelayed<Parameters>..., true};
    return std::ranges::find(kMatches, true) - kMatches.begin();
  }();

  static void* watchedFunction(void* function, const Arguments& all) {
    cl_platform_id platform = nullptr;
    if constexpr (kCount == 2) platform = std::get<0>(all);
    const char* name = std::get<kCount - 1>(all);
    return function && name ? watchExtensionFunction(platform, name, function) : function;
  }

  /// A query about a usable object cannot crash the driver, and the driver knows the answer best.
  static bool isPlainQuery(const Arguments& all) {
    if constexpr (kIsQuery) return findStandIn(std::get<0>(all), kindOf<Parameter<0>>()) != nullptr;
    return false;
  }

  /// The application must see only the driver's codes, so validation gets no place to write any.
  [[gnu::noinline]] static api::Validation validate(const Arguments& all) {
    const auto withoutCodes = []<class Type>(Type argument) {
      return std::is_same_v<Type, cl_int*> ? Type() : argument;
    };
    api::Validation validation =
        std::apply([&](auto... each) { return api::validatorOf<kCall>(withoutCodes(each)...); }, all);
    dropIfInconclusive(validation);
    return validation;
  }

  Outcome callDriver(Arguments all) const {
    Outcome outcome;
    if constexpr (kHasCodeParameter) std::get<kCount - 1>(all) = &outcome.code;
    WatchedCall::forward([&] {
      if constexpr (std::is_void_v<Result>) {
        std::apply(function_, all);
      } else if constexpr (std::is_same_v<Result, cl_int>) {
        outcome.code = std::apply(function_, all);
      } else {
        outcome.result = std::apply(function_, all);
      }
    });
    if (kAllocates && !outcome.result) outcome.code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if constexpr ((std::is_same_v<Parameters, cl_event*> || ...)) {
      if (const cl_event* event = std::get<cl_event*>(all); event && outcome.code == CL_SUCCESS) outcome.event = *event;
    }
    return outcome;
  }

  Outcome callWithRelay(Arguments all, std::function<void(void*)> prepare) const {
    auto& callback = std::get<kCallback>(all);
    void*& userData = std::get<kCallback + 1>(all);
    if (!callback) return callDriver(all);
    userData = addRelayedCallback({reinterpret_cast<void (*)()>(callback), userData, std::move(prepare)});
    callback = relay;
    const Outcome outcome = callDriver(all);
    if (outcome.code != CL_SUCCESS && !isBuildFailure(outcome.code)) takeRelayedCallback(userData);
    return outcome;
  }

  Outcome callAndTrack(std::optional<api::NamedCommit>& commit, const Arguments& all) const {
    if constexpr (kLinks) {
      // Even a link that fails gives a program.
      const std::function<void(void*)> trackOnce = trackLinkOnce(std::move(commit));
      const Outcome outcome = callWithRelay(all, trackOnce);
      trackOnce(outcome.result);
      return outcome;
    } else if constexpr (std::is_void_v<Result>) {
      // This frees SVM, and another thread may get the same address before the driver has returned.
      if (commit) track(*commit, kName.text.data(), {});
      return callDriver(all);
    } else if constexpr (kCallback != kCount) {
      return tracked(callWithRelay(all, keepStandIn(std::get<0>(all))), commit);
    } else {
      const CallRecord record(kName.text.data(), commit);
      const Outcome outcome = callDriver(all);
      if (outcome.code != CL_SUCCESS) record.noteRefused();
      return tracked(outcome, commit);
    }
  }

  static Outcome tracked(const Outcome& outcome, std::optional<api::NamedCommit>& commit) {
    if (outcome.code != CL_SUCCESS) return outcome;
    if (commit) {
      track(*commit, kName.text.data(), outcome);
    } else {
      if (kIsHandle<Result> && outcome.result) forget(outcome.result);
      if (outcome.event) forget(outcome.event);
    }
    return outcome;
  }

  /// A status or a build matters to few calls, so the stand-ins only learn it after a failure.
  static void refresh(const Arguments& all) {
    cl_uint count = 0;
    const auto visit = [&]<class Type>(Type argument) {
      if constexpr (std::is_same_v<Type, cl_uint>) count = argument;
      if constexpr (std::is_same_v<Type, cl_event>) refreshStatus(argument);
      if constexpr (std::is_same_v<Type, cl_program>) refreshBuilds(argument);
      if constexpr (std::is_same_v<Type, const cl_event*>)
        std::for_each_n(argument, argument ? count : 0, refreshStatus);
    };
    std::apply([&](auto... each) { (visit(each), ...); }, all);
  }

  /// Asking something that the driver does not know is a normal way to probe. Asking with too little room is not.
  void explainQuery(Arguments all) const {
    const size_t given = std::exchange(std::get<kCount - 3>(all), 0);
    size_t needed = 0;
    std::get<kCount - 2>(all) = nullptr;
    std::get<kCount - 1>(all) = &needed;
    if (callDriver(all).code != CL_SUCCESS || given >= needed) return;
    cl_uint query = 0;
    std::apply(
        [&]<class... Types>(Types... each) {
          (
              [&] {
                if constexpr (std::is_same_v<Types, cl_uint>) query = each;
              }(),
              ...);
        },
        all);
    reportRefused(rules::querySizeTooSmall(query, given, needed).report(), kName.text.data(), CL_INVALID_VALUE);
  }

  [[gnu::noinline]] void explainFailure(const Outcome& outcome, Report* refusal, const Arguments& all) const {
    const cl_int code = outcome.code;
    const char* name = kName.text.data();
    if (code == CL_DEVICE_NOT_FOUND || code == CL_PLATFORM_NOT_FOUND_KHR) return;
    if constexpr (kIsQuery) {
      if (code == CL_INVALID_VALUE) return explainQuery(all);
    }
    if (isBuildFailure(code)) {
      auto* program = static_cast<cl_program>(outcome.result);
      if constexpr ((std::is_same_v<Parameters, cl_program> || ...)) program = std::get<cl_program>(all);
      return reportRefused(buildFailure(program, code), name, code);
    }
    if (refusal && explains(*refusal, code)) return reportRefused(*refusal, name, kAllocates ? refusal->code : code);
    if (!refusal) {
      refresh(all);
      const api::Validation again = validate(all);
      if (again.refusal && explains(*again.refusal, code)) return reportRefused(*again.refusal, name, code);
      if (const auto cause = again.commit ? causeOfFailure(*again.commit, code) : std::nullopt)
        return reportRefused(*cause, name, code);
    }
    if (kIsQuery) return;
    Report unexplained = rules::driverRefused(name, code).report();
    if constexpr ((std::is_same_v<Parameters, cl_kernel> || ...) && (std::is_same_v<Parameters, cl_event*> || ...))
      rules::nameLaunchedKernel(unexplained, HandleTable::instance().factsOf(std::get<cl_kernel>(all)).kernelName);
    reportRefused(std::move(unexplained), name, code);
  }

  static Result finish(const Outcome& outcome, const Arguments& all) {
    if constexpr (kHasCodeParameter) {
      if (cl_int* destination = std::get<kCount - 1>(all)) *destination = outcome.code;
    }
    if constexpr (std::is_same_v<Result, cl_int>) return outcome.code;
    if constexpr (std::is_pointer_v<Result>) return static_cast<Result>(outcome.result);
  }

  Result (*function_)(Parameters...);
};

}  // namespace clarify::explain
