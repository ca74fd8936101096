// The library takes the name and the exports of libOpenCL. So it is found however a program looks for the loader, and
// it sees each handle before anything reads through it.

#include "explain/watch.hpp"

#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#define WATCH(name) clarify::explain::Watch<&cl_icd_dispatch::name, #name, decltype(cl_icd_dispatch::name)>
#define DECLARED(name, index) WATCH(name)::Parameter<index> a##index
#define PASSED(name, index) a##index

// NOLINTBEGIN(bugprone-macro-parentheses)
#define LIST_0(each, name)
#define LIST_1(each, name) each(name, 0)
#define LIST_2(each, name) LIST_1(each, name), each(name, 1)
#define LIST_3(each, name) LIST_2(each, name), each(name, 2)
#define LIST_4(each, name) LIST_3(each, name), each(name, 3)
#define LIST_5(each, name) LIST_4(each, name), each(name, 4)
#define LIST_6(each, name) LIST_5(each, name), each(name, 5)
#define LIST_7(each, name) LIST_6(each, name), each(name, 6)
#define LIST_8(each, name) LIST_7(each, name), each(name, 7)
#define LIST_9(each, name) LIST_8(each, name), each(name, 8)
#define LIST_10(each, name) LIST_9(each, name), each(name, 9)
#define LIST_11(each, name) LIST_10(each, name), each(name, 10)
#define LIST_12(each, name) LIST_11(each, name), each(name, 11)
#define LIST_13(each, name) LIST_12(each, name), each(name, 12)
#define LIST_14(each, name) LIST_13(each, name), each(name, 13)

#define CLARIFY_CALL(name, count, ...)                                                      \
  extern "C" __attribute__((visibility("default"))) auto name(LIST_##count(DECLARED, name)) \
      -> decltype(WATCH(name)::enter(LIST_##count(PASSED, name))) {                         \
    return WATCH(name)::enter(LIST_##count(PASSED, name));                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
#include "rules/entry_points.inc"
