#include "support/disk_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <vector>

#include "support/digest.hpp"
#include "support/file.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".entry";

/// Includes what a process left behind when it died while writing one.
std::vector<fs::directory_entry> entriesIn(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code ignored;
  for (const fs::directory_entry& file : fs::directory_iterator(folder, ignored)) {
    if (file.path().filename().native().find(kExtension) == kDigestLength) entries.push_back(file);
  }
  return entries;
}

}  // namespace

bool DiskCache::isPrivate() const {
  struct stat status{};
  return ::stat(folder_.c_str(), &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

std::optional<std::string> DiskCache::find(const std::string& key) const {
  if (!isPrivate()) return std::nullopt;
  auto entry = readFile(folder_ / (key + std::string(kExtension)));
  if (!entry || entry->size() < kDigestLength) return std::nullopt;
  const std::string checksum = entry->substr(0, kDigestLength);
  entry->erase(0, kDigestLength);
  return checksum == digest({key, *entry}) ? entry : std::nullopt;
}

void DiskCache::store(const std::string& key, std::string_view bytes) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  if (fs::create_directories(folder_, ignored)) fs::permissions(folder_, fs::perms::owner_all, ignored);
  if (isPrivate()) replaceFile(folder_ / (key + std::string(kExtension)), digest({key, bytes}).append(bytes));
}

DiskCache::Usage DiskCache::usage() const {
  Usage usage;
  for (const fs::directory_entry& entry : entriesIn(folder_)) {
    std::error_code vanished;
    const uintmax_t bytes = entry.file_size(vanished);
    if (!vanished) usage = {usage.entries + 1, usage.bytes + bytes};
  }
  return usage;
}

void DiskCache::clear() const {
  for (const fs::directory_entry& entry : entriesIn(folder_)) fs::remove(entry);
}

}  // namespace clarify
