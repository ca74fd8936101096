// RUN: clarify-opt %s --kind screening --stages checks | FileCheck %s --check-prefix SCREENING
// RUN: clarify-opt %s --kind exact --stages checks | FileCheck %s --check-prefix EXACT
// RUN: clarify-opt %s --kind debuggable --stages checks | FileCheck %s --check-prefix IN-PLACE
// RUN: clarify-opt %s --stop-after optimize | FileCheck %s --check-prefix FAST

// The read is checked although its value is not used. Screening code gets one primitive for it, and no branch.
// SCREENING: define void @clarify.item
// SCREENING-NOT: br i1
// SCREENING: call void (...) @__clarify_screen_access
// SCREENING-NOT: br i1
// SCREENING: ret void

// Exact code asks the checker for the address to use.
// EXACT: define void @clarify.item
// EXACT-NOT: call void @k(
// EXACT: call ptr @__clarify_check_hooks()
// EXACT: call ptr %{{.*}} #[[HOOK:[0-9]+]]
// EXACT: attributes #[[HOOK]] = {{.*}}"clarify.check"

// For a debugger the kernel stays a function of its own.
// IN-PLACE: define {{.*}} void @k(
// IN-PLACE: call ptr @__clarify_check_hooks()
// IN-PLACE: define void @clarify.item
// IN-PLACE-NEXT: call void @k(

// FAST-NOT: __clarify_check_hooks
kernel void k(global const int* in) { int unused = in[get_global_id(0)]; }
