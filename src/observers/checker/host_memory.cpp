#include "observers/checker/host_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include "observers/checker/host_findings.hpp"
#include "support/digest.hpp"

namespace clarify::checker {
namespace {

/// Reads through a system call, which fails where a plain load would crash, since the program may have freed the
/// memory.
std::string digestOf(const Ranges& addresses) {
  constexpr size_t kPiece = size_t{1} << 18;
  std::string result;
  std::string piece;
  for (const Range& range : addresses) {
    for (size_t at = range.begin; at < range.end; at += kPiece) {
      piece.resize(std::min(kPiece, range.end - at));
      const iovec to{piece.data(), piece.size()};
      const iovec from{reinterpret_cast<void*>(at), piece.size()};
      if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) != std::ssize(piece)) return {};
      result = digest({result, piece});
    }
  }
  return result;
}

}  // namespace

void HostMemoryWatch::watch(TracePointer transfer, const MemoryAccess& hostSide) {
  const Ranges addresses = hostSide.ranges();
  pending_.push_back({std::move(transfer), addresses, hostSide.writes(), digestOf(addresses)});
}

void HostMemoryWatch::forgetOverlapping(const ShadowAccess& written) {
  if (pending_.empty()) return;
  Ranges addresses = written.ranges;
  const size_t base = written.shadow ? reinterpret_cast<size_t>(written.shadow->base) : 0;
  for (Range& range : addresses) range = {base + range.begin, base + range.end};
  std::erase_if(pending_,
                [&](const PendingTransfer& pending) { return firstOverlap(pending.addresses, addresses).has_value(); });
}

void HostMemoryWatch::forget(const CommandTrace& transfer) {
  std::erase_if(pending_, [&](const PendingTransfer& pending) { return pending.transfer.get() == &transfer; });
}

Reports HostMemoryWatch::checkSeen() {
  Reports reports;
  std::erase_if(pending_, [&](const PendingTransfer& pending) {
    if (pending.transfer->seenAt == CommandTrace::kNever) return false;
    if (digestOf(pending.addresses) != pending.digest)
      reports.push_back(hostMemoryChanged(*pending.transfer, pending.isTarget));
    return true;
  });
  return reports;
}

}  // namespace clarify::checker
