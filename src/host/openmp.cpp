#include "host/openmp.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>

namespace clarify::host {
namespace {

/// The loaded libraries that may be an OpenMP runtime, and an empty name for the program itself.
std::vector<std::string> candidateLibraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* found) {
        const std::string name = std::filesystem::path(library->dlpi_name).filename();
        if (name.empty() || name.find("omp") != std::string::npos)
          static_cast<std::vector<std::string>*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::optional<OpenMpBinding> bindingOf(void* library) {
  const auto countProcessors = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_procs"));
  const auto countPlaces = reinterpret_cast<int (*)()>(dlsym(library, "omp_get_num_places"));
  const auto sizeOfPlace = reinterpret_cast<int (*)(int)>(dlsym(library, "omp_get_place_num_procs"));
  const auto readPlace = reinterpret_cast<void (*)(int, unsigned*)>(dlsym(library, "omp_get_place_proc_ids"));
  if (!countProcessors || !countPlaces || !sizeOfPlace || !readPlace) return std::nullopt;
  OpenMpBinding binding{static_cast<size_t>(countProcessors()), {}};
  for (int place = 0; place < countPlaces(); ++place) {
    Cores& cores = binding.places.emplace_back(sizeOfPlace(place));
    readPlace(place, cores.data());
    std::ranges::sort(cores);
  }
  return binding;
}

}  // namespace

bool isOpenMpBindingRequested() {
  constexpr std::array kVariables = {"OMP_PROC_BIND",     "OMP_PROC_BIND_ALL", "OMP_PLACES",
                                     "GOMP_CPU_AFFINITY", "KMP_AFFINITY",      "KMP_HW_SUBSET"};
  return std::ranges::any_of(kVariables, [](const char* name) { return std::getenv(name) != nullptr; });
}

std::vector<OpenMpBinding> openMpBindings() {
  std::vector<OpenMpBinding> bindings;
  for (const std::string& path : candidateLibraries()) {
    const std::unique_ptr<void, int (*)(void*)> library(
        dlopen(path.empty() ? nullptr : path.c_str(), RTLD_LAZY | RTLD_NOLOAD), dlclose);
    if (auto binding = library ? bindingOf(library.get()) : std::nullopt) bindings.push_back(std::move(*binding));
  }
  return bindings;
}

}  // namespace clarify::host
