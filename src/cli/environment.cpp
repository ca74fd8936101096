#include "cli/environment.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>

#include "devices/profile/profile.hpp"
#include "devices/vendor/queries.hpp"
#include "support/file.hpp"
#include "support/icd_places.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

/// Puts the entry first in a list of paths.
void prepend(const char* name, const std::string& entry) {
  Words entries = split(variable(name), ':');
  std::erase(entries, entry);
  entries.insert(entries.begin(), entry);
  setVariable(name, join(entries, ":"));
}

/// Makes the folder of one of our libraries the first that the dynamic linker searches.
void prependLibraryFolder(const fs::path& library) {
  if (library.native().find_first_of(":;") != std::string::npos) {
    throw std::runtime_error(format(
        "{} cannot be loaded, since its path has a colon or a semicolon; move the installation", library.string()));
  }
  prepend("LD_LIBRARY_PATH", library.parent_path());
}

void requireNoColon(const std::string& place) {
  if (place.find(':') != std::string::npos)
    throw std::runtime_error(format("{} has a colon, which separates drivers", place));
}

void selectDrivers(const DeviceOptions& devices) {
  // The loader's variables are about to name Clarify alone, so the drivers that they name now are saved for --gpus.
  const Words installedPlaces = installedDrivers();
  setVariable("CLARIFY_INSTALLED", join(installedPlaces, ":"));
  if (devices.usesGpus) {
    std::ranges::for_each(installedPlaces, requireNoColon);
    setVariable("CLARIFY_GPUS", "1");
  }
  Words places = devices.drivers;
  for (std::string& place : places) {
    const bool isLibraryName = place.find('/') == std::string::npos && place.find(".so") != std::string::npos;
    place = fs::exists(place) ? fs::absolute(place).string() : resolveIcdPlace(place);
    if (!fs::exists(place) && !isLibraryName) {
      throw std::runtime_error(
          format("there is no {}; --driver takes an .icd file, a folder of them or a library", place));
    }
    requireNoColon(place);
  }
  if (!places.empty()) setVariable("CLARIFY_DRIVERS", join(places, ":"));
}

fs::path libraryFolder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/clarify"; }

}  // namespace

fs::path installed(const fs::path& name) {
  fs::path path = libraryFolder() / name;
  if (!fs::exists(path)) throw std::runtime_error(format("this installation lacks {}", path.string()));
  return path;
}

std::string whereTheManualIs() {
  for (const char* package : {"clarify", "clarify-explain"}) {
    const fs::path folder = (libraryFolder() / "../../share/doc" / package).lexically_normal();
    if (fs::exists(folder)) return format("The manual and the examples are in {}", folder.string());
  }
  return {};
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void setVariable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

void supplyLoader() {
  const fs::path own = libraryFolder() / "loader/libOpenCL.so.1";
  if (!fs::exists(own)) return;
  try {
    vendor::openLoader();
  } catch (const std::runtime_error&) {
    vendor::openLoader(own);
    prependLibraryFolder(own);
    // It would look where it was built.
    if (variable("OPENCL_VENDOR_PATH").empty()) setVariable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  }
}

void selectClarify(const DeviceOptions& devices) {
  selectDrivers(devices);
  if (devices.printsRemarks) setVariable("CLARIFY_REMARKS", "1");
  if (devices.repairs) setVariable("CLARIFY_REPAIR", "1");
  Words names = devices.profiles.empty() ? split(variable("CLARIFY_AS"), ',') : devices.profiles;
  for (std::string& name : names) {
    profile::load(name);
    if (std::ranges::count(profile::shippedNames(), name) == 0) name = fs::absolute(name);
    if (name.find(',') != std::string::npos)
      throw std::runtime_error(format("{} has a comma, which separates profiles", name));
  }
  if (!names.empty()) setVariable("CLARIFY_AS", join(names, ","));

  // CUDA's loader only takes a folder with a trailing slash, and adds OCL_ICD_FILENAMES to it.
  const fs::path icd = installed("vendors/clarify.icd");
  setVariable("OCL_ICD_VENDORS", icd.parent_path() / "");
  // An installed tree may be moved, so its .icd file has only the library's name.
  if (!readFile(icd).value_or("").starts_with('/')) prependLibraryFolder(installed("libclarify.so"));
  for (const char* name : {"OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OCL_ICD_DEFAULT_PLATFORM"}) unsetenv(name);
  prepend("OPENCL_LAYERS", installed("libclarify.so"));

  // OpenCV ignores a CPU device unless it is asked for, and then silently runs without OpenCL.
  setVariable("OPENCV_OPENCL_DEVICE", ":ALL:");
  if (variable("OPENCV_OPENCL_RUNTIME") == "disabled") unsetenv("OPENCV_OPENCL_RUNTIME");
  // The user's own choice of a platform is no longer valid, and without a choice PyOpenCL would prompt for one.
  setVariable("PYOPENCL_CTX", names.size() > 1 ? "0:0" : "0");
  unsetenv("PYOPENCL_TEST");
  // DPC++ hides every platform but Intel's, unless a list allows others.
  setVariable("SYCL_DEVICE_ALLOWLIST", "BackendName:opencl");
  unsetenv("ONEAPI_DEVICE_SELECTOR");
}

void loadDriver() {
  // An installed .icd file has only the driver's name, and a new LD_LIBRARY_PATH does not affect this process.
  if (!dlopen(installed("libclarify.so").c_str(), RTLD_LAZY | RTLD_LOCAL))
    throw std::runtime_error(format("the driver cannot be loaded: {}", dlerror()));
}

void keepProgramSources() {
  setVariable("PYOPENCL_NO_CACHE", "1");
  setVariable("OPENCV_OPENCL_CACHE_ENABLE", "0");
}

void selectExplain() {
  const fs::path library = installed("explain/libOpenCL.so.1");
  if (variable("CLARIFY_LOADER").empty()) {
    for (const char* name : {"CLARIFY_LOADER", "CLARIFY_SYSTEM_LOADER"})
      setVariable(name, fs::absolute(vendor::openLoader().path));
  }
  // LD_LIBRARY_PATH serves programs that open libOpenCL by name, and LD_PRELOAD those that link it. A sanitizer must
  // stay first among the preloaded libraries.
  prependLibraryFolder(library);
  const fs::path layer = installed("explain/libclarify-explain.so");
  const std::string name = layer.native().find(' ') == std::string::npos ? layer : layer.filename();
  const std::string preloaded = variable("LD_PRELOAD");
  setVariable("LD_PRELOAD", preloaded.empty() ? name : format("{}:{}", preloaded, name));
  setVariable("ASAN_OPTIONS", "verify_asan_link_order=0:" + variable("ASAN_OPTIONS"));
}

}  // namespace clarify::cli
