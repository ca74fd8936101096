#include "support/resource_limits.hpp"

#include <sys/resource.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "support/text.hpp"

namespace clarify {
namespace {

struct Limit {
  int error;
  int resource;
  char option;
  uint64_t unit;
  const char* what;
};

constexpr uint64_t kMiB = 1 << 20;

constexpr std::array kLimits = {
    Limit{EFBIG, RLIMIT_FSIZE, 'f', 1, "bytes in a file"}, Limit{EMFILE, RLIMIT_NOFILE, 'n', 1, "open files"},
    Limit{EAGAIN, RLIMIT_NPROC, 'u', 1, "processes and threads"},
    Limit{ENOMEM, RLIMIT_AS, 'v', kMiB, "MiB of address space"}, Limit{ENOMEM, RLIMIT_DATA, 'd', kMiB, "MiB of data"}};

}  // namespace

std::optional<uint64_t> resourceLimit(int resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

std::string limitsBehind(int error) {
  std::vector<std::string> texts;
  for (const Limit& limit : kLimits) {
    const std::optional<uint64_t> value = limit.error == error ? resourceLimit(limit.resource) : std::nullopt;
    if (value) texts.push_back(format("ulimit -{} allows {} {}", limit.option, *value / limit.unit, limit.what));
  }
  return texts.empty() ? "" : format(" ({})", join(texts, ", and "));
}

std::string describeError(int error) { return std::generic_category().message(error) + limitsBehind(error); }

}  // namespace clarify
