// The loader in PyOpenCL's wheel also reads the .icd files beside it, after the system's. This is the driver that it
// finds there. It stands for Clarify's, unless the loader has met one already and would list the platform twice.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

typedef void* FindFunction(const char* name);

static FindFunction* findInDriver;

static int greetNotebook(void* unused) {
  (void)unused;
  int (*run)(const char*) = (int (*)(const char*))dlsym(RTLD_DEFAULT, "PyRun_SimpleString");
  if (run) run("if 'ipykernel' in __import__('sys').modules: __import__('clarify_opencl.notebook').notebook.attach()");
  return 0;
}

__attribute__((constructor)) static void loadDriver(void) {
  if (!dlopen("libclarify.so", RTLD_LAZY | RTLD_NOLOAD)) {
    void* driver = dlopen("$ORIGIN/../../clarify_opencl/lib/clarify/libclarify.so", RTLD_LAZY);
    if (driver) findInDriver = (FindFunction*)dlsym(driver, "clGetExtensionFunctionAddress");
    if (!driver) fprintf(stderr, "clarify: the driver cannot be loaded: %s\n", dlerror());
  }
  // Python runs it as soon as the call that loads this has returned.
  int (*callLater)(int (*)(void*), void*) = (int (*)(int (*)(void*), void*))dlsym(RTLD_DEFAULT, "Py_AddPendingCall");
  if (callLater) callLater(greetNotebook, NULL);
}

__attribute__((visibility("default"))) void* clGetExtensionFunctionAddress(const char* name) {
  return findInDriver ? findInDriver(name) : NULL;
}
