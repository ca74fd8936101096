#include "support/processes.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

std::vector<std::string> partsOf(pid_t process, std::string_view file, char separator) {
  std::ifstream contents(format("/proc/{}/{}", process, file));
  std::vector<std::string> parts;
  for (std::string part; std::getline(contents, part, separator);) parts.push_back(part);
  return parts;
}

pid_t toProcess(const std::string& digits) { return static_cast<pid_t>(std::strtol(digits.c_str(), nullptr, 10)); }

}  // namespace

pid_t parentOf(pid_t process) {
  constexpr std::string_view kLabel = "PPid:";
  for (const std::string& line : partsOf(process, "status", '\n')) {
    if (line.starts_with(kLabel)) return toProcess(line.substr(kLabel.size()));
  }
  return 0;
}

std::string nameOfProcess(pid_t process) { return join(partsOf(process, "comm", '\n'), ""); }

std::vector<std::string> commandLineOf(pid_t process) { return partsOf(process, "cmdline", '\0'); }

std::vector<pid_t> familyOf(pid_t process) {
  std::map<pid_t, std::vector<pid_t>> children;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (const pid_t other = toProcess(entry.path().filename()); other != 0) children[parentOf(other)].push_back(other);
  }
  std::vector<pid_t> family = {process};
  for (size_t next = 0; next < family.size(); ++next)
    std::ranges::copy(std::exchange(children[family[next]], {}), std::back_inserter(family));
  return family;
}

}  // namespace clarify
