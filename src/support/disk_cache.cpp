#include "support/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/digest.hpp"
#include "support/file.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".entry";

struct Entry {
  fs::path path;
  uintmax_t bytes;
  std::pair<time_t, long> lastUse;
};

/// The list includes temporary files that a process left behind when it died while writing an entry.
std::vector<Entry> entriesIn(const fs::path& folder) {
  std::vector<Entry> entries;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    struct stat status{};
    if (file.path().filename().native().find(kExtension) == kDigestLength && lstat(file.path().c_str(), &status) == 0)
      entries.push_back(
          {file, static_cast<uintmax_t>(status.st_size), {status.st_atim.tv_sec, status.st_atim.tv_nsec}});
  }
  return entries;
}

bool isOnlyOurs(const struct stat& status) {
  return status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/// The open file's own owner and mode are checked, since its folder may once have been writable by others, or may have
/// been replaced.
std::optional<std::string> readPrivateFile(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || !isOnlyOurs(status)) return std::nullopt;
  // The access time orders the entries, and some mounts do not update it on a read. The modification time is left
  // alone, since profilers use it to recognise a file.
  const std::array<timespec, 2> times = {{{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_OMIT}}};
  futimens(file.get(), times.data());
  return readAll(file.get());
}

/// Whether the folder and all folders above it are safe from being replaced by another user.
bool hasSafeAncestors(const fs::path& folder) {
  std::error_code error;
  for (fs::path above = fs::canonical(folder, error); !error; above = above.parent_path()) {
    struct stat status{};
    if (stat(above.c_str(), &status) != 0 || (status.st_uid != 0 && status.st_uid != geteuid())) return false;
    if ((status.st_mode & (S_IWGRP | S_IWOTH)) && !(status.st_mode & S_ISVTX)) return false;
    if (above == above.root_path()) return true;
  }
  return false;
}

}  // namespace

bool DiskCache::isPrivate() const {
  struct stat status{};
  return ::stat(folder_.c_str(), &status) == 0 && isOnlyOurs(status);
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!isPrivate()) return std::nullopt;
  auto entry = readPrivateFile(folder_ / (key + std::string(kExtension)));
  if (!entry || entry->size() < kDigestLength) return std::nullopt;
  const std::string checksum = entry->substr(0, kDigestLength);
  entry->erase(0, kDigestLength);
  return checksum == digest({key, *entry}) ? entry : std::nullopt;
}

void DiskCache::store(const std::string& key, std::string_view bytes) const {
  write(folder_ / (key + std::string(kExtension)), digest({key, bytes}).append(bytes));
}

std::optional<fs::path> DiskCache::fileWith(std::string_view bytes, std::string_view suffix) const {
  if (!isPrivate() || !hasSafeAncestors(folder_)) return std::nullopt;
  std::error_code ignored;
  fs::path path = fs::canonical(folder_, ignored) / digest({bytes}).append(kExtension).append(suffix);
  if (readPrivateFile(path) == bytes || write(path, bytes)) return path;
  return std::nullopt;
}

bool DiskCache::write(const fs::path& path, std::string_view bytes) const {
  if (folder_.empty() || bytes.size() > limit_ / 2) return false;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  if (!isPrivate()) return false;
  if (isTimeToShrink(bytes.size())) shrinkTo(limit_ - limit_ / 16 - bytes.size());
  return replaceFile(path, bytes);
}

/// Listing the folder takes longer than compiling a kernel, so it is only done after a sixteenth of the limit has been
/// written. All processes count their writes together, by appending one byte to the file "tally" for every 4 KiB.
bool DiskCache::isTimeToShrink(size_t bytes) const {
  constexpr size_t kBytesForEachMark = 4096;
  const fs::path tally = folder_ / "tally";
  appendToExistingFile(tally, std::string(bytes / kBytesForEachMark + 1, '|'));
  std::error_code isMissing;
  const uintmax_t marks = fs::file_size(tally, isMissing);
  if (!isMissing && marks * kBytesForEachMark <= limit_ / 16) return false;
  replaceFile(tally, "");
  return true;
}

void DiskCache::shrinkTo(uintmax_t bytes) const {
  std::vector<Entry> entries = entriesIn(folder_);
  std::ranges::sort(entries, std::greater(), &Entry::lastUse);
  uintmax_t total = 0;
  std::error_code ignored;
  for (const Entry& entry : entries) {
    total += entry.bytes;
    if (total > bytes) fs::remove(entry.path, ignored);
  }
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const Entry& entry : entriesIn(folder_)) usage = {usage.entries + 1, usage.bytes + entry.bytes};
  return usage;
}

void DiskCache::clear() const {
  for (const Entry& entry : entriesIn(folder_)) fs::remove(entry.path);
}

}  // namespace clarify
