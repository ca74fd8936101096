// Shared by the files of the built-in library. They define scalar overloads only: the compiler derives the vector
// ones. What they leave out comes from libclc.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define BUILTIN __attribute__((overloadable))
#define PURE __attribute__((const))

#define JOIN_EXPANDED(a, b) a##b
#define JOIN(a, b) JOIN_EXPANDED(a, b)

// These primitives have no body. The compiler's passes replace the calls.
__attribute__((convergent)) void __clarify_group_barrier(void);
__attribute__((convergent)) void __clarify_sub_group_barrier(void);
