#pragma once

#include <cstdint>
#include <memory>
#include <span>

namespace clarify {

class Command;
struct Operation;
enum class EventId : uint64_t;

/// The command queue of another driver that stands behind one of ours.
class Stream {
 public:
  Stream() = default;
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  /// A dependency that a stream of the same device has taken, and that may not have finished.
  struct Predecessor {
    std::shared_ptr<Command> command;
    bool sharesFailure;
  };

  /// Gives the command to the driver, and finishes it later. False if the host must run it. Throws a Refusal.
  virtual bool trySubmit(const std::shared_ptr<Command>& command, const Operation& operation,
                         std::span<const Predecessor> predecessors) = 0;

  /// Gives the driver a launch as a part of the command `latest`, which then finishes only once both have. False unless
  /// that is the last command in the driver, and a launch whose end nothing marks yet. Throws a Refusal.
  virtual bool tryJoin(EventId /*latest*/, const Operation& /*launch*/) { return false; }

  virtual void flush() = 0;
  /// Finishes the commands that the driver is done with.
  virtual void poll() = 0;
  /// Waits on this thread for a command that the stream has taken.
  virtual void await(const Command& command) = 0;
  /// Asks the stream to notice completions at once and not only now and then, since a callback or another command is
  /// waiting for one.
  virtual void watchClosely() = 0;
};

}  // namespace clarify
