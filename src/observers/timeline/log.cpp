#include "observers/timeline/log.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "report/json.hpp"
#include "support/file.hpp"
#include "support/hash.hpp"
#include "support/mpi_launcher.hpp"
#include "support/signals.hpp"

namespace clarify::timeline {
namespace {

constexpr size_t kEntriesInPart = 2048;
constexpr size_t kPartBytes = kEntriesInPart * sizeof(Entry);
static_assert(kPartBytes % 65536 == 0, "a part must start at a page");

}  // namespace

Log::Log(const std::filesystem::path& folder, uint64_t firstNumber) : firstNumber_(firstNumber) {
  std::string path = folder / format("{}-XXXXXX{}", getpid(), kEntriesExtension);
  const auto extension = static_cast<int>(std::strlen(kEntriesExtension));
  if (!FileDescriptor(mkostemps(path.data(), extension, O_CLOEXEC))) {
    stop(std::strerror(errno));
    return;
  }
  stem_ = path.substr(0, path.size() - extension);
  nlohmann::json process = {{"process", getpid()}, {"program", program_invocation_short_name}, {"first", firstNumber}};
  if (const std::optional<unsigned> rank = launcherRank()) process["rank"] = *rank;
  addLine(toLine(process));
}

TimelineTicket Log::add() {
  const std::lock_guard lock(mutex_);
  if (count_ % kEntriesInPart == 0 && !hasStopped_) mapNextPart();
  if (hasStopped_) return {};
  const uint64_t index = count_++;
  return {firstNumber_ + index, {part_, part_.get() + index % kEntriesInPart}};
}

/// No descriptor is kept, since the application may close them all.
void Log::mapNextPart() {
  const FileDescriptor file(open((stem_ + kEntriesExtension).c_str(), O_RDWR | O_CLOEXEC));
  if (!file) return stop(std::strerror(errno));
  const auto offset = static_cast<off_t>(count_ * sizeof(Entry));
  // Without its blocks, a write to the mapping would crash on a full disk.
  const WriteSignalGuard guard;
  errno = posix_fallocate(file.get(), offset, kPartBytes);
  if (errno != 0) {
    guard.discardRaised();
    return stop(std::strerror(errno));
  }
  void* memory = mmap(nullptr, kPartBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), offset);
  if (memory == MAP_FAILED) return stop(std::strerror(errno));
  part_.reset(static_cast<Entry*>(memory), [](Entry* entries) { munmap(entries, kPartBytes); });
}

void Log::stop(const char* reason) {
  hasStopped_ = true;
  writeAll(STDERR_FILENO, format("clarify: the times of process {} end after {} calls, since its temporary file cannot "
                                 "be written: {}\n",
                                 getpid(), count_, reason));
}

size_t Log::HashOfLabel::operator()(const Label& label) const {
  return mixIntoHash(mixIntoHash(label.subject, reinterpret_cast<size_t>(label.site)),
                     reinterpret_cast<size_t>(label.call));
}

uint32_t Log::labelOf(const char* call, std::string_view subject) {
  constexpr size_t kMostKept = 65536;
  const CallSite site = sites_.capture();
  const Label label{site.identity(), call, std::hash<std::string_view>()(subject)};
  std::unique_lock lock(mutex_);
  // A label that is forgotten only gets a second number.
  if (labels_.size() == kMostKept) labels_.clear();
  const auto [known, isNew] = labels_.try_emplace(label, labelCount_ + 1);
  if (!isNew) return known->second;
  const uint32_t number = ++labelCount_;
  // Naming the site takes the dynamic linker's lock, which a library's constructor may hold while it calls OpenCL.
  lock.unlock();
  addLine(toLine({{"label", number}, {"call", call}, {"subject", subject}, {"stack", toJson(site.stackTrace())}}));
  return number;
}

uint16_t Log::numberOf(const Device& device) {
  const std::lock_guard lock(mutex_);
  const auto [known, isNew] = devices_.try_emplace(&device, devices_.size() + 1);
  if (isNew) addLine(toLine({{"device", known->second}, {"name", device.facts().name}}));
  return known->second;
}

void Log::addLine(const std::string& line) const {
  const FileDescriptor file(open((stem_ + kNamesExtension).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (file) writeAll(file.get(), line);
}

}  // namespace clarify::timeline
