#pragma once

#include <array>
#include <atomic>
#include <cstdint>

// The contract between a process that uses OpenCL and the `clarify` command, which outlives it and speaks for it.
//
// They share a temporary folder. Each process maps a file `NAME.record` there, which holds a ProcessRecord and is
// locked for as long as the process lives. The process removes it when it exits properly. `NAME.sites` has a line of
// JSON for each site and test that the record names by number. `NAME.position` says where a checked launch has got to.

namespace clarify::record {

inline constexpr const char* kRecordExtension = ".record";
inline constexpr const char* kSitesExtension = ".sites";
inline constexpr const char* kPositionExtension = ".position";
/// All processes add their reports and other notes to this file, as lines of JSON.
inline constexpr const char* kNotesFile = "notes.jsonl";

inline constexpr uint32_t kLayoutVersion = 1;

/// Both count from 1, and are 0 if unknown.
struct SiteNumbers {
  uint32_t site;
  uint32_t test;
};

struct CommandEntry {
  enum class State : uint8_t {
    Empty,
    Running,
    Submitted,  ///< Another driver has it. It has finished if its serial is less than ProcessRecord::settledSerial.
    Finished,
  };

  std::atomic<State> state;
  uint8_t dimensions;  ///< Zero for a transfer, whose bytes are the product of `global`.
  SiteNumbers origin;
  uint64_t serial;  ///< Later commands have higher ones.
  std::array<uint64_t, 3> global;
  std::array<uint64_t, 3> local;  ///< Zeros if the driver chooses.
  std::array<char, 120> name;     ///< Of the kernel, or of the call that makes the transfer.
};

struct WaitEntry {
  std::atomic<uint64_t> turn;  ///< Odd while the thread waits.
  SiteNumbers origin;
  std::array<char, 48> call;
};

/// Only one thread writes it, so that recording needs no lock and shares no cache line.
struct alignas(64) ThreadRecord {
  std::atomic<bool> isTaken;
  uint32_t launchCount;
  WaitEntry wait;
  CommandEntry transfer;
  std::array<CommandEntry, 4> launches;  ///< The latest, as a ring.
};

/// A user event that has not been set.
struct UserEventEntry {
  std::atomic<uint64_t> serial;  ///< One more than the event's, or 0.
  SiteNumbers origin;
};

struct ProcessRecord {
  std::atomic<uint32_t> version;
  int32_t process;
  int64_t rank;  ///< Negative outside a parallel job.
  std::array<char, 32> program;
  std::atomic<uint64_t> settledSerial;
  std::array<UserEventEntry, 8> userEvents;
  std::array<ThreadRecord, 256> threads;
};

}  // namespace clarify::record
