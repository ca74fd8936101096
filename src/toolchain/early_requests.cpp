#include "toolchain/early_requests.hpp"

#include <algorithm>
#include <utility>

namespace clarify::toolchain {
namespace {

constexpr size_t kMostKept = 32;

}  // namespace

// Failures are dropped here. If the code is ever needed, asking again reports them to the call that needs it.

bool EarlyRequests::start(const std::string& key, const std::function<std::string()>& encodeRequest) {
  const std::lock_guard lock(mutex_);
  collectReplies();
  if (const auto known = std::ranges::find(requests_, key, &Request::key); known != requests_.end())
    return !known->pending;
  const auto isPending = [](const Request& request) { return request.pending != nullptr; };
  if (std::ranges::count_if(requests_, isPending) >= compilers_) return false;
  if (requests_.size() == kMostKept) requests_.pop_front();
  try {
    requests_.push_back({key, std::make_unique<PendingReply>(encodeRequest())});
    return false;
  } catch (const std::exception&) {
    return true;
  }
}

EarlyRequests::Request EarlyRequests::take(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(requests_, key, &Request::key);
  if (found == requests_.end()) return {};
  Request request = std::move(*found);
  requests_.erase(found);
  return request;
}

void EarlyRequests::collectReplies() {
  for (Request& request : requests_) {
    try {
      if (request.pending && request.pending->isReady()) request.reply = std::exchange(request.pending, {})->take();
    } catch (const std::exception&) {
      request.reply.reset();
    }
  }
}

}  // namespace clarify::toolchain
