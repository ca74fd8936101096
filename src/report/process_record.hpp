#pragma once

#include <nlohmann/json_fwd.hpp>

#include "report/call_site.hpp"
#include "report/record_layout.hpp"

// Tells the `clarify` command what this process is doing, so that it can explain a crash or a hang. Without the
// command, or with nowhere to write, all of this does nothing.

namespace clarify::record {

/// The members are those of a CommandEntry.
struct CommandFacts {
  uint64_t serial;
  std::string_view name;
  const CallSite& site;
  unsigned dimensions;
  const std::array<uint64_t, 3>& global;
  const std::array<uint64_t, 3>& local;
};

/// The site of a command that is being enqueued. The first command of each `subject`, such as a kernel, gets one, and
/// so does a long one. The others do while that is cheap.
CallSite captureSiteOf(const void* subject, bool isLong);

/// Returns the command's entry, or null if it has got none.
CommandEntry* noteCommand(const CommandFacts& command, CommandEntry::State state);

/// Marks a running command as finished when it is destroyed.
class Running {
 public:
  explicit Running(CommandEntry* entry) : entry_(entry) {}
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;
  ~Running() {
    if (entry_) entry_->state.store(CommandEntry::State::Finished, std::memory_order_release);
  }

 private:
  CommandEntry* entry_;
};

/// The submitted commands with a lower serial have finished.
void noteSettled(uint64_t serial);

/// While it exists, this thread counts as waiting in that call.
class Waiting {
 public:
  explicit Waiting(const char* call);
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting() {
    if (entry_) entry_->turn.store(entry_->turn.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

 private:
  WaitEntry* entry_ = nullptr;
};

void noteUserEventCreated(uint64_t serial, CallSite site);
void noteUserEventSet(uint64_t serial);

/// Replaces what is known of where the checked launch has got to. Null removes it.
void notePosition(const nlohmann::json& position);

bool takesNotes();
void addNote(const nlohmann::json& note);

}  // namespace clarify::record
