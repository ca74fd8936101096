#include "cli/environment.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "devices/profile/profile.hpp"
#include "devices/vendor/queries.hpp"
#include "report/suppressions.hpp"
#include "support/file.hpp"
#include "support/mpi.hpp"
#include "support/settings.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

void set(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

/// Puts the entry first in a list of paths.
void prepend(const char* name, const std::string& entry) {
  Words entries = split(variable(name), ':');
  std::erase(entries, entry);
  entries.insert(entries.begin(), entry);
  set(name, join(entries, ":"));
}

/// Several processes may add to it, so it is emptied here and only here.
void startReportFile(const fs::path& path) {
  constexpr std::string_view kStart = R"({"format":)";
  if (fs::is_regular_file(path) && fs::file_size(path) != 0 && !readFile(path).value_or("").starts_with(kStart)) {
    throw std::runtime_error(
        format("{} is no report file, so it is not overwritten; choose another name", path.string()));
  }
  // One rank may have reported before another starts.
  if (!fs::is_fifo(path) && !std::ofstream(path, mpiRank() ? std::ios::app : std::ios::trunc))
    throwSystemError(format("cannot write {}", path.string()));
}

void selectDrivers(const DeviceOptions& devices) {
  // The loader's own variables are about to name Clarify alone.
  set("CLARIFY_INSTALLED", join(installedDrivers(), ":"));
  if (devices.usesGpus) set("CLARIFY_GPUS", "1");
  Words places = devices.drivers;
  for (std::string& place : places) {
    const bool isLibraryName = place.find('/') == std::string::npos && place.find(".so") != std::string::npos;
    if (fs::exists(place)) {
      place = fs::absolute(place);
    } else if (!isLibraryName) {
      throw std::runtime_error(
          format("there is no {}; --driver takes an .icd file, a folder of them or a library", place));
    }
    if (place.find(':') != std::string::npos)
      throw std::runtime_error(format("{} has a colon, which separates drivers", place));
  }
  if (!places.empty()) set("CLARIFY_DRIVERS", join(places, ":"));
}

}  // namespace

fs::path installed(const fs::path& name) {
  fs::path path = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/clarify" / name;
  if (!fs::exists(path)) throw std::runtime_error(format("this installation lacks {}", path.string()));
  return path;
}

void selectReports(const ReportOptions& options) {
  if (!options.suppressionFile.empty()) set("CLARIFY_SUPPRESS", fs::absolute(options.suppressionFile));
  if (const std::string file = variable("CLARIFY_SUPPRESS"); !file.empty()) const Suppressions checked(file);
  if (options.isQuiet) set("CLARIFY_QUIET", "1");
  if (options.reportFile.empty()) return;
  startReportFile(options.reportFile);
  set("CLARIFY_REPORT", fs::absolute(options.reportFile));
}

void selectClarify(const DeviceOptions& devices) {
  selectDrivers(devices);
  if (devices.printsRemarks) set("CLARIFY_REMARKS", "1");
  if (devices.repairs) set("CLARIFY_REPAIR", "1");
  Words names = devices.profiles.empty() ? split(variable("CLARIFY_AS"), ',') : devices.profiles;
  for (std::string& name : names) {
    profile::load(name);
    if (std::ranges::count(profile::shippedNames(), name) == 0) name = fs::absolute(name);
    if (name.find(',') != std::string::npos)
      throw std::runtime_error(format("{} has a comma, which separates profiles", name));
  }
  if (!names.empty()) set("CLARIFY_AS", join(names, ","));

  // CUDA's loader only takes a folder with a trailing slash, and adds OCL_ICD_FILENAMES to it.
  const fs::path icd = installed("vendors/clarify.icd");
  set("OCL_ICD_VENDORS", icd.parent_path() / "");
  // An installed tree may be moved, so its .icd file has only the library's name.
  if (!readFile(icd).value_or("").starts_with('/'))
    prepend("LD_LIBRARY_PATH", installed("libclarify.so").parent_path());
  for (const char* name : {"OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OCL_ICD_DEFAULT_PLATFORM"}) unsetenv(name);
  prepend("OPENCL_LAYERS", installed("libclarify.so"));

  // OpenCV ignores a CPU device unless it is named, and then goes on without OpenCL and without a word.
  set("OPENCV_OPENCL_DEVICE", "Clarify:ALL:");
  if (variable("OPENCV_OPENCL_RUNTIME") == "disabled") unsetenv("OPENCV_OPENCL_RUNTIME");
  // A choice among the machine's usual platforms means nothing now, and without one PyOpenCL would ask.
  set("PYOPENCL_CTX", names.size() > 1 ? "0:0" : "0");
  unsetenv("PYOPENCL_TEST");
}

void selectExplain() {
  const fs::path library = installed("explain/libOpenCL.so.1");
  if (library.native().find_first_of(": ") != std::string::npos) {
    throw std::runtime_error(format("{} cannot be preloaded, since its path has a space or a colon", library.string()));
  }
  if (variable("CLARIFY_LOADER").empty()) set("CLARIFY_LOADER", fs::absolute(vendor::openLoader().path));
  // The first serves programs that link libOpenCL, and the second those that open it by either of its names. A
  // sanitizer must stay first among the preloaded.
  const std::string preloaded = variable("LD_PRELOAD");
  set("LD_PRELOAD", preloaded.empty() ? library.string() : format("{}:{}", preloaded, library.string()));
  prepend("LD_LIBRARY_PATH", library.parent_path());
  set("ASAN_OPTIONS", "verify_asan_link_order=0:" + variable("ASAN_OPTIONS"));
}

}  // namespace clarify::cli
