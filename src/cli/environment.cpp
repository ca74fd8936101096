#include "cli/environment.hpp"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "support/text.hpp"

namespace clarify::cli {

void selectClarify() {
  namespace fs = std::filesystem;
  const fs::path vendors = fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/clarify/vendors/";
  if (!fs::exists(vendors / "clarify.icd"))
    throw std::runtime_error(format("the driver is missing: there is no {}clarify.icd", vendors.string()));
  // CUDA's loader only takes a folder with a trailing slash, and adds OCL_ICD_FILENAMES to it.
  setenv("OCL_ICD_VENDORS", vendors.c_str(), 1);
  for (const char* name : {"OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "OCL_ICD_DEFAULT_PLATFORM"}) unsetenv(name);

  // OpenCV ignores a CPU device unless it is named, and then goes on without OpenCL and without a word.
  setenv("OPENCV_OPENCL_DEVICE", "Clarify:CPU:", 1);
  if (const char* runtime = std::getenv("OPENCV_OPENCL_RUNTIME"); runtime && std::string_view(runtime) == "disabled") {
    unsetenv("OPENCV_OPENCL_RUNTIME");
  }
  // A choice among the machine's usual platforms means nothing now, and without one PyOpenCL would ask.
  setenv("PYOPENCL_CTX", "0", 1);
  unsetenv("PYOPENCL_TEST");
}

}  // namespace clarify::cli
