#include "support/icd_places.hpp"

#include <cstdlib>
#include <filesystem>

#include "support/text.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

/// A program that runs with privileges ignores its caller's environment.
std::string variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

std::string absolutePath(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::absolute(path, error);
  return error ? path : result;
}

fs::path vendorsFolder() {
  const std::string chosen = variable("OPENCL_VENDOR_PATH");
  return absolutePath(fs::path(chosen.empty() ? "/etc/OpenCL/vendors" : chosen) / "");
}

}  // namespace

std::string resolveIcdPlace(const std::string& value) {
  std::error_code ignored;
  if (value.find('/') != std::string::npos || fs::is_directory(value, ignored)) return absolutePath(value);
  if (!value.ends_with(".icd")) return value;
  const fs::path installed = vendorsFolder() / value;
  return fs::exists(installed, ignored) || !fs::exists(value, ignored) ? installed.string() : absolutePath(value);
}

std::vector<std::string> loaderPlaces() {
  std::vector<std::string> places = split(variable("OCL_ICD_FILENAMES"), ':');
  const std::string vendors = variable("OCL_ICD_VENDORS");
  places.push_back(vendors.empty() ? vendorsFolder().string() : vendors);
  for (std::string& place : places) place = resolveIcdPlace(place);
  return places;
}

}  // namespace clarify
