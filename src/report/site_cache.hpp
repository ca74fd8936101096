#pragma once

#include <cstdint>
#include <unordered_map>

#include "report/call_site.hpp"
#include "support/spin.hpp"

namespace clarify {

/// Gives every call its site for a twentieth of what unwinding the stack costs.
///
/// A stack is unwound once, which also tells where its return addresses lie. A later call whose frame is at the same
/// address only reads those places: each return address decides where the next one is. Python's frames are known by a
/// hash in the same way. The sites name no test of pytest reliably.
class SiteCache {
 public:
  [[gnu::noinline]] CallSite capture();

 private:
  /// What follows from a part of a stack: the place of one more return address, or else the site.
  struct Step {
    const uintptr_t* next;
    CallSite site;
  };

  SpinLock lock_;
  std::unordered_map<uint64_t, Step> steps_;  ///< By the hash of that part.
};

}  // namespace clarify
