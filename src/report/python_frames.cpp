#include "report/python_frames.hpp"

#include <dlfcn.h>

#include <memory>

namespace clarify {
namespace {

/// The parts of CPython's C interface, from 3.9 on, that are needed. They are looked up in the process.
struct Interpreter {
  bool isPresent = true;

  template <class Function>
  Function* find(const char* name, const char* olderName = nullptr) {
    void* address = dlsym(RTLD_DEFAULT, name);
    if (!address && olderName) address = dlsym(RTLD_DEFAULT, olderName);
    isPresent &= address != nullptr;
    return reinterpret_cast<Function*>(address);
  }

  int (*isInitialized)() = find<int()>("Py_IsInitialized");
  int (*isFinalizing)() = find<int()>("Py_IsFinalizing", "_Py_IsFinalizing");
  void* (*threadState)() = find<void*()>("PyGILState_GetThisThreadState");
  int (*holdsLock)() = find<int()>("PyGILState_Check");
  int (*takeLock)() = find<int()>("PyGILState_Ensure");
  void (*restoreLock)(int) = find<void(int)>("PyGILState_Release");
  void (*fetchError)(void**, void**, void**) = find<void(void**, void**, void**)>("PyErr_Fetch");
  void (*restoreError)(void*, void*, void*) = find<void(void*, void*, void*)>("PyErr_Restore");
  void* (*frameOf)(void*) = find<void*(void*)>("PyThreadState_GetFrame");
  void* (*callerOf)(void*) = find<void*(void*)>("PyFrame_GetBack");
  void* (*codeOf)(void*) = find<void*(void*)>("PyFrame_GetCode");
  int (*lineOf)(void*) = find<int(void*)>("PyFrame_GetLineNumber");
  void* (*attribute)(void*, const char*) = find<void*(void*, const char*)>("PyObject_GetAttrString");
  const char* (*utf8)(void*, void*) = find<const char*(void*, void*)>("PyUnicode_AsUTF8AndSize");
  void (*release)(void*) = find<void(void*)>("Py_DecRef");
};

const Interpreter& python() {
  static const Interpreter kInterpreter;
  return kInterpreter;
}

/// Holds the interpreter's lock, and sets aside an exception that is in flight.
class Visit {
 public:
  Visit() { python().fetchError(&type_, &value_, &traceback_); }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    python().restoreError(type_, value_, traceback_);
    python().restoreLock(lockState_);
  }

 private:
  int lockState_ = python().takeLock();
  void* type_ = nullptr;
  void* value_ = nullptr;
  void* traceback_ = nullptr;
};

using Reference = std::unique_ptr<void, void (*)(void*)>;
Reference own(void* object) { return {object, python().release}; }

bool isLibrary(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  const bool isGenerated = file.starts_with('<') && file != "<string>" && file != "<stdin>";
  return isGenerated || has("/site-packages/") || has("/dist-packages/") || has("/lib/python3");
}

}  // namespace

bool isPythonThread() {
  return python().isPresent && python().isInitialized() && !python().isFinalizing() && python().threadState();
}

std::optional<HostPlace> currentPythonLine(bool mayWait) {
  if (!isPythonThread() || !(mayWait || python().holdsLock())) return std::nullopt;
  const Visit visit;
  std::optional<HostPlace> outermost;
  for (Reference frame = own(python().frameOf(python().threadState())); frame;
       frame = own(python().callerOf(frame.get()))) {
    const Reference name = own(python().attribute(own(python().codeOf(frame.get())).get(), "co_filename"));
    const char* file = name ? python().utf8(name.get(), nullptr) : nullptr;
    if (!file) continue;
    outermost = {file, static_cast<unsigned>(std::max(python().lineOf(frame.get()), 0))};
    if (!isLibrary(file)) break;
  }
  return outermost;
}

}  // namespace clarify
