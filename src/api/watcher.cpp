#include "api/watcher.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "support/immortal.hpp"
#include "support/text.hpp"

namespace clarify::api {
namespace {

using Question = bool (*)();

/// Read on loading, since a later getenv could race with the application's setenv.
const Immortal<std::vector<std::string>> layers([] {
  const char* paths = std::getenv("OPENCL_LAYERS");
  return split(paths ? paths : "", ':');
}());

Question questionOf(void* library) {
  if (!library) return nullptr;
  const auto watches = reinterpret_cast<Question>(dlsym(library, "clarifyWatchesCalls"));
  if (watches && watches()) return reinterpret_cast<Question>(dlsym(library, "clarifyLeavesReportToDriver"));
  dlclose(library);
  return nullptr;
}

/// A loader starts its layers after its drivers, so one that is not found may still come.
Question findQuestion() {
  Question found = questionOf(dlopen(nullptr, RTLD_LAZY));
  for (const std::string& layer : *layers) {
    if (!found) found = questionOf(dlopen(layer.c_str(), RTLD_LAZY | RTLD_NOLOAD));
  }
  dlerror();  // The application must not find this search's.
  return found;
}

}  // namespace

bool hasWatcher() { return findQuestion() != nullptr; }

bool mayReportCall() {
  const Question leavesReportToDriver = findQuestion();
  return !leavesReportToDriver || leavesReportToDriver();
}

}  // namespace clarify::api
