#pragma once

#include "explain/hooks.hpp"
#include "rules/other_drivers.hpp"
#include "rules/parameters.hpp"

// Each call is first rehearsed on Clarify's own entry points, and then made on the real driver. The types of its
// parameters say which are handles, outputs and callbacks.

namespace clarify::explain {

template <class Type, class... Types>
constexpr bool kIsOneOf = (std::is_same_v<Type, Types> || ...);

template <class Type>
constexpr bool kIsHandle =
    kIsOneOf<Type, cl_context, cl_command_queue, cl_mem, cl_sampler, cl_program, cl_kernel, cl_event>;

/// Takes what a rehearsal writes, so that the application sees only the driver's answers.
class Outputs {
 public:
  template <class Type>
  Type divert(Type argument) {
    if constexpr (std::is_same_v<Type, cl_event*>) return argument ? &event_ : nullptr;
    if constexpr (std::is_same_v<Type, cl_uint*>) return argument ? &count_ : nullptr;
    if constexpr (std::is_same_v<Type, size_t*>) return argument ? &size_ : nullptr;
    if constexpr (std::is_same_v<Type, cl_int*>) return nullptr;
    if constexpr (std::is_function_v<std::remove_pointer_t<Type>>)
      return argument ? Type([](auto... /*ignored*/) {}) : nullptr;
    return argument;
  }

 private:
  cl_event event_ = nullptr;
  cl_uint count_ = 0;
  size_t size_ = 0;
};

/// Makes the driver's new handle stand for the rehearsal's object. Either may be null.
void pairUp(const void* actual, const void* rehearsed, ObjectKind kind);

template <class Handle>
constexpr ObjectKind kindOf() {
  constexpr std::array kMatches = {std::is_same_v<Handle, cl_platform_id>, std::is_same_v<Handle, cl_device_id>,
                                   std::is_same_v<Handle, cl_context>,     std::is_same_v<Handle, cl_command_queue>,
                                   std::is_same_v<Handle, cl_mem>,         std::is_same_v<Handle, cl_sampler>,
                                   std::is_same_v<Handle, cl_program>,     std::is_same_v<Handle, cl_kernel>,
                                   std::is_same_v<Handle, cl_event>};
  return static_cast<ObjectKind>(std::ranges::find(kMatches, true) - kMatches.begin());
}

template <auto kCall, api::CallName kName, class Function = std::remove_cvref_t<decltype(cl_icd_dispatch().*kCall)>>
class Watch;

template <auto kCall, api::CallName kName, class Result, class... Parameters>
class Watch<kCall, kName, Result (*)(Parameters...)> {
  using Arguments = std::tuple<Parameters...>;
  static constexpr size_t kCount = sizeof...(Parameters);

 public:
  template <size_t kIndex>
  using Parameter = std::tuple_element_t<kIndex, Arguments>;

  static Result enter(Parameters... arguments) {
    const Arguments all(arguments...);
    if (!(real().*kCall)) return finish({.code = CL_INVALID_OPERATION}, all);
    Hooks<kCall>::before(arguments...);
    auto [rehearsed, verdict] =
        isPlainQuery(all) ? std::pair(Outcome(), std::optional<Verdict>()) : rehearse(all, CL_SUCCESS);
    if (verdict && refuses(*verdict)) return finish({.code = rehearsed.code}, all);

    const Outcome actual = call(real(), all);
    pairUpResults(actual, rehearsed);
    Report* report = verdict ? verdict->report.get() : nullptr;
    if (actual.code != CL_SUCCESS) {
      explainFailure(actual, report, all);
    } else if (report) {
      warn(std::move(*report));
    }
    Hooks<kCall>::after(rehearsed, actual, arguments...);
    return finish(actual, all);
  }

 private:
  template <size_t kFromEnd, class Type>
  static constexpr bool hasFromEnd() {
    if constexpr (kCount >= kFromEnd) return std::is_same_v<Parameter<kCount - kFromEnd>, Type>;
    return false;
  }

  static constexpr bool kHasCodeParameter = hasFromEnd<1, cl_int*>();
  static constexpr bool kIsQuery = hasFromEnd<3, size_t>() && hasFromEnd<2, void*>() && hasFromEnd<1, size_t*>();
  static constexpr bool kAllocates = std::string_view(kName.text.data()) == "clSVMAlloc";

  /// A query about a live object cannot crash the driver, and the driver knows the answer best.
  static bool isPlainQuery(const Arguments& all) {
    if constexpr (kIsQuery) {
      const HandleFacts facts = HandleTable::instance().factsOf(std::get<0>(all));
      return facts.state == HandleFacts::State::Live && facts.kind == kindOf<Parameter<0>>();
    }
    return false;
  }

  static Outcome call(const cl_icd_dispatch& table, Arguments all) {
    Outcome outcome;
    if constexpr (kHasCodeParameter) std::get<kCount - 1>(all) = &outcome.code;
    if constexpr (std::is_void_v<Result>) {
      std::apply(table.*kCall, all);
    } else if constexpr (std::is_same_v<Result, cl_int>) {
      outcome.code = std::apply(table.*kCall, all);
    } else {
      outcome.result = std::apply(table.*kCall, all);
    }
    if (kAllocates && !outcome.result && &table == &real()) outcome.code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if constexpr ((std::is_same_v<Parameters, cl_event*> || ...)) {
      if (const cl_event* event = std::get<cl_event*>(all); event && outcome.code == CL_SUCCESS) outcome.event = *event;
    }
    return outcome;
  }

  static std::pair<Outcome, std::optional<Verdict>> rehearse(const Arguments& all, cl_int driverCode) {
    api::Rehearsal rehearsal;
    rehearsal.driverCode = driverCode;
    Outputs outputs;
    const Outcome outcome =
        call(api::dispatchTable(), std::apply([&](auto... each) { return Arguments(outputs.divert(each)...); }, all));
    return {outcome, Verdict(rehearsal)};
  }

  static void pairUpResults(const Outcome& actual, const Outcome& rehearsed) {
    if constexpr (kIsHandle<Result>) pairUp(actual.result, rehearsed.result, kindOf<Result>());
    if (actual.event || rehearsed.event) pairUp(actual.event, rehearsed.event, ObjectKind::Event);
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
  static void explainQuery(Arguments all) {
    const size_t given = std::exchange(std::get<kCount - 3>(all), 0);
    size_t needed = 0;
    std::get<kCount - 2>(all) = nullptr;
    std::get<kCount - 1>(all) = &needed;
    if (call(real(), all).code != CL_SUCCESS || given >= needed) return;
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
    tell(rules::querySizeTooSmall(query, given, needed).report(), kName.text.data(), CL_INVALID_VALUE);
  }

  static void explainFailure(const Outcome& actual, Report* report, const Arguments& all) {
    const cl_int code = actual.code;
    const char* name = kName.text.data();
    if (code == CL_DEVICE_NOT_FOUND || code == CL_PLATFORM_NOT_FOUND_KHR) return;
    if constexpr (kIsQuery) {
      if (code == CL_INVALID_VALUE) return explainQuery(all);
    }
    if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE || code == CL_LINK_PROGRAM_FAILURE) {
      auto* program = static_cast<cl_program>(actual.result);
      if constexpr ((std::is_same_v<Parameters, cl_program> || ...)) program = std::get<cl_program>(all);
      return tell(buildFailure(program, code), name, code);
    }
    if (report && explains(*report, code)) return tell(std::move(*report), name, kAllocates ? report->code : code);
    // Rehearsing these again would repeat their effect on the stand-ins.
    constexpr std::string_view kText = kName.text.data();
    if (!report && !kText.starts_with("clRe") && !kText.starts_with("clEnqueueMap") &&
        !kText.starts_with("clEnqueueUnmap")) {
      refresh(all);
      const auto [again, verdict] = rehearse(all, code);
      pairUpResults({}, again);
      if (verdict->report && explains(*verdict->report, code)) return tell(*verdict->report, name, code);
    }
    if (!kIsQuery) tell(rules::driverRefused(name, code).report(), name, code);
  }

  static Result finish(const Outcome& outcome, const Arguments& all) {
    if constexpr (kHasCodeParameter) {
      if (cl_int* destination = std::get<kCount - 1>(all)) *destination = outcome.code;
    }
    if constexpr (std::is_same_v<Result, cl_int>) return outcome.code;
    if constexpr (std::is_pointer_v<Result>) return static_cast<Result>(outcome.result);
  }
};

}  // namespace clarify::explain
