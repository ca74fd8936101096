#pragma once

#include <functional>
#include <list>
#include <mutex>
#include <optional>

#include "toolchain/compiler_process.hpp"

namespace clarify::toolchain {

/// Requests that were sent to compilers before anything needed their replies. Any thread may call it.
class EarlyRequests {
 public:
  /// At most one of `pending` and `reply` is set. Neither is if the request failed, or was never started.
  struct Request {
    std::string key;
    std::unique_ptr<PendingReply> pending;
    std::optional<std::string> reply;
  };

  explicit EarlyRequests(unsigned compilers) : compilers_(compilers) {}

  /// Starts the request, unless that was done already or all compilers are busy. True once it has ended in any way.
  bool start(const std::string& key, const std::function<std::string()>& encodeRequest);
  Request take(const std::string& key);

 private:
  void collectReplies();

  unsigned compilers_;
  std::mutex mutex_;
  std::list<Request> requests_;  ///< The oldest comes first.
};

}  // namespace clarify::toolchain
