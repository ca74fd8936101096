#include "report/process_record.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <mutex>

#include "report/json.hpp"
#include "report/report_file.hpp"
#include "report/test_names.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"
#include "support/signals.hpp"

namespace clarify::record {
namespace {

template <size_t kRoom>
void copyText(std::array<char, kRoom>& to, std::string_view text) {
  to[text.copy(to.data(), kRoom - 1)] = '\0';
}

/// The files of one process.
class RecordFiles {
 public:
  explicit RecordFiles(const std::filesystem::path& folder) {
    if (folder.empty()) return;
    std::string path = folder / format("{}-XXXXXX{}", getpid(), kRecordExtension);
    const auto extension = static_cast<int>(std::strlen(kRecordExtension));
    const FileDescriptor file(mkostemps(path.data(), extension, O_CLOEXEC));
    if (!file) return;
    stem_ = path.substr(0, path.size() - extension);
    // Without its blocks, a write to the mapping would crash on a full disk.
    const WriteSignalGuard guard;
    errno = posix_fallocate(file.get(), 0, sizeof(ProcessRecord));
    if (errno != 0) {
      guard.discardRaised();
      return;
    }
    void* memory = mmap(nullptr, sizeof(ProcessRecord), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (memory == MAP_FAILED) return;
    // The mapping keeps the lock, so a child of fork must not have it.
    madvise(memory, sizeof(ProcessRecord), MADV_DONTFORK);
    madvise(memory, sizeof(ProcessRecord), MADV_RANDOM);
    flock(file.get(), LOCK_EX);
    record_ = static_cast<ProcessRecord*>(memory);
    record_->process = getpid();
    record_->rank = settings().rank ? int64_t{*settings().rank} : -1;
    copyText(record_->program, program_invocation_short_name);
    record_->version = kLayoutVersion;
    // CTest sets this variable for its tests, and looking for it otherwise would slow every program's start.
    const auto clue = std::getenv("CTEST_INTERACTIVE_DEBUG_MODE") ? findCTestClue() : std::nullopt;
    if (clue) addLine({{"log", clue->log}, {"command", clue->command}});
  }

  ProcessRecord* record() const { return record_; }
  std::string pathOf(const char* extension) const { return stem_ + extension; }

  SiteNumbers numbersOf(const CallSite& site, std::string_view subject) {
    if (!site) return {};
    const std::lock_guard lock(mutex_);
    auto& subjects = sites_[site.identity()];
    auto known = subjects.find(subject);
    if (known == subjects.end())
      known = subjects.emplace(subject, addLine({{"subject", subject}, {"stack", toJson(site.stackTrace())}})).first;
    if (site.test() && !tests_.contains(site.test())) tests_[site.test()] = addLine({{"test", *site.test()}});
    return {known->second, site.test() ? tests_[site.test()] : 0};
  }

  void remove() const {
    if (stem_.empty()) return;
    for (const char* extension : {kRecordExtension, kSitesExtension}) unlink(pathOf(extension).c_str());
  }

 private:
  uint32_t addLine(nlohmann::json line) {
    line["number"] = ++lineCount_;
    const FileDescriptor file(open(pathOf(kSitesExtension).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
    if (file) writeAll(file.get(), toLine(line));
    return lineCount_;
  }

  std::string stem_;
  ProcessRecord* record_ = nullptr;
  std::mutex mutex_;  ///< Guards the rest.
  std::map<const void*, std::map<std::string, uint32_t, std::less<>>> sites_;
  std::map<const std::string*, uint32_t> tests_;
  uint32_t lineCount_ = 0;
};

std::atomic<RecordFiles*> ownFiles;

struct ThreadState {
  ThreadRecord* record;
  bool hasLooked;
};
constinit thread_local ThreadState thisThread{};

/// Gives a thread's part of the record back when the thread ends.
pthread_key_t threadEnd() {
  static const pthread_key_t kKey = [] {
    pthread_key_t key = 0;
    pthread_key_create(&key, [](void*) {
      if (ThreadRecord* record = std::exchange(thisThread.record, nullptr)) record->isTaken = false;
    });
    pthread_atfork(nullptr, nullptr, [] { ownFiles = nullptr, thisThread = {}; });
    return key;
  }();
  return kKey;
}

/// They are made at the first command, so that a program which only lists devices starts as fast as it can.
[[gnu::noinline]] RecordFiles& makeFiles() {
  RecordFiles* known = nullptr;
  threadEnd();
  auto made = std::make_unique<RecordFiles>(settings().recordFolder);
  if (ownFiles.compare_exchange_strong(known, made.get())) return *made.release();
  made->remove();
  return *known;
}

RecordFiles& files() {
  RecordFiles* known = ownFiles.load(std::memory_order_acquire);
  return known ? *known : makeFiles();
}

/// This runs after the program's exit handlers and destructors, in which it may still crash.
[[gnu::destructor]] void removeFiles() {
  if (const RecordFiles* known = ownFiles) known->remove();
}

[[gnu::noinline]] ThreadRecord* claimThreadRecord() {
  thisThread.hasLooked = true;
  ProcessRecord* process = files().record();
  if (!process) return nullptr;
  for (ThreadRecord& record : process->threads) {
    if (record.isTaken.exchange(true)) continue;
    pthread_setspecific(threadEnd(), &record);
    return thisThread.record = &record;
  }
  return nullptr;
}

ThreadRecord* threadRecord() {
  const ThreadState state = thisThread;
  return state.hasLooked ? state.record : claimThreadRecord();
}

bool isFirstOf(const void* subject) {
  constexpr unsigned kBits = 13;
  static std::array<std::atomic<bool>, 1U << kBits> seen;
  std::atomic<bool>& flag = seen[reinterpret_cast<uintptr_t>(subject) * 0x9e3779b97f4a7c15 >> (64 - kBits)];
  return !flag.load(std::memory_order_relaxed) && !flag.exchange(true, std::memory_order_relaxed);
}

}  // namespace

CallSite captureSiteOf(const void* subject, bool isLong) {
  if (!files().record()) return {};
  return isFirstOf(subject) || isLong ? CallSite::capture() : CallSite::captureIfCheap(CallSite::Purpose::Command);
}

CommandEntry* noteCommand(const CommandFacts& command, CommandEntry::State state) {
  ThreadRecord* thread = threadRecord();
  if (!thread) return nullptr;
  CommandEntry& entry =
      command.dimensions == 0 ? thread->transfer : thread->launches[thread->launchCount++ % thread->launches.size()];
  entry.state.store(CommandEntry::State::Empty, std::memory_order_relaxed);
  entry.dimensions = command.dimensions;
  entry.origin = command.site ? files().numbersOf(command.site, command.name) : SiteNumbers();
  entry.serial = command.serial;
  entry.global = command.global;
  entry.local = command.local;
  copyText(entry.name, command.name);
  entry.state.store(state, std::memory_order_release);
  return &entry;
}

void noteSettled(uint64_t serial) {
  ProcessRecord* process = files().record();
  if (process && process->settledSerial.load(std::memory_order_relaxed) < serial)
    process->settledSerial.store(serial, std::memory_order_relaxed);
}

Waiting::Waiting(const char* call) {
  ThreadRecord* thread = threadRecord();
  // A callback may wait while its thread is already waiting.
  if (!thread || thread->wait.turn.load(std::memory_order_relaxed) % 2 != 0) return;
  entry_ = &thread->wait;
  entry_->origin = files().numbersOf(CallSite::captureIfCheap(CallSite::Purpose::Wait), call);
  copyText(entry_->call, call);
  entry_->turn.store(entry_->turn.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void noteUserEventCreated(uint64_t serial, CallSite site) {
  ProcessRecord* process = files().record();
  if (!process) return;
  for (UserEventEntry& entry : process->userEvents) {
    if (uint64_t free = 0; !entry.serial.compare_exchange_strong(free, serial + 1)) continue;
    entry.origin = files().numbersOf(site, "");
    return;
  }
}

void noteUserEventSet(uint64_t serial) {
  ProcessRecord* process = files().record();
  if (!process) return;
  for (UserEventEntry& entry : process->userEvents) {
    if (entry.serial == serial + 1) entry.serial = 0;
  }
}

void notePosition(const nlohmann::json& position) {
  if (!files().record()) return;
  const std::string path = files().pathOf(kPositionExtension);
  position.is_null() ? static_cast<void>(unlink(path.c_str())) : static_cast<void>(replaceFile(path, toLine(position)));
}

bool takesNotes() { return !settings().recordFolder.empty(); }

void addNote(const nlohmann::json& note) {
  try {
    if (takesNotes()) appendToReportFile(settings().recordFolder / kNotesFile, toLine(note));
  } catch (const std::system_error&) {
    return;  // The command has ended, or the disk is full. Only its summary is lost.
  }
}

}  // namespace clarify::record
