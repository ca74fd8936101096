#include "observers/checker/watchpoint.hpp"

#include <link.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "rules/byte_ranges.hpp"

namespace clarify::checker {
namespace {

/// Each access traps, so the watchpoint turns itself off after this many.
constexpr int kMostLogged = 8;

struct LogEntry {
  perf_event_header header;
  uint64_t instruction;
};

/// A page that describes the log, and a page of entries.
size_t logBytes() { return 2 * sysconf(_SC_PAGESIZE); }

/// The code of the C library, and of the dynamic loader, which has string functions of its own.
Ranges codeOfCLibrary() {
  Ranges code;
  const auto visit = [](dl_phdr_info* object, size_t /*size*/, void* found) {
    const std::string_view path = object->dlpi_name;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (!name.starts_with("libc.") && !name.starts_with("libc-") && !name.starts_with("ld-")) return 0;
    for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      const size_t start = object->dlpi_addr + segment.p_vaddr;
      if (segment.p_flags & PF_X) static_cast<Ranges*>(found)->push_back({start, start + segment.p_memsz});
    }
    return 0;
  };
  dl_iterate_phdr(visit, &code);
  return code;
}

}  // namespace

std::unique_ptr<Watchpoint> Watchpoint::tryCreate(size_t address) {
  perf_event_attr request{};
  request.type = PERF_TYPE_BREAKPOINT;
  request.size = sizeof request;
  request.bp_type = HW_BREAKPOINT_RW;
  request.bp_addr = address;
  request.bp_len = HW_BREAKPOINT_LEN_1;
  request.sample_period = 1;
  request.sample_type = PERF_SAMPLE_IP;
  request.disabled = request.exclude_kernel = request.exclude_hv = 1;
  const auto descriptor = static_cast<int>(syscall(SYS_perf_event_open, &request, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor < 0) return nullptr;
  auto watchpoint = std::make_unique<Watchpoint>(descriptor);
  void* log = mmap(nullptr, logBytes(), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (log == MAP_FAILED) return nullptr;
  watchpoint->log_ = log;
  return ioctl(descriptor, PERF_EVENT_IOC_REFRESH, kMostLogged) == 0 ? std::move(watchpoint) : nullptr;
}

Watchpoint::~Watchpoint() {
  // The child of a fork does not inherit the log, and may have something else at its address.
  if (owner_ != getpid()) return;
  if (log_) munmap(log_, logBytes());
  close(descriptor_);
}

bool Watchpoint::wasHit() const {
  if (owner_ != getpid()) return false;
  const auto* description = static_cast<const perf_event_mmap_page*>(log_);
  const size_t page = logBytes() / 2;
  const size_t end = std::min<size_t>(__atomic_load_n(&description->data_head, __ATOMIC_ACQUIRE), page);
  LogEntry entry{};
  for (size_t at = 0; at + sizeof entry <= end; at += std::max<size_t>(entry.header.size, sizeof entry.header)) {
    std::memcpy(&entry, static_cast<const char*>(log_) + page + at, sizeof entry);
    const auto holdsIt = [&](Range code) { return code.begin <= entry.instruction && entry.instruction < code.end; };
    if (entry.header.type == PERF_RECORD_SAMPLE && std::ranges::none_of(codeOfCLibrary(), holdsIt)) return true;
  }
  return false;
}

}  // namespace clarify::checker
