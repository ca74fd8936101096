#include <iostream>

#include "cli/commands.hpp"
#include "support/disk_cache.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify::cli {

int showCache(bool clear) {
  const std::filesystem::path& folder = settings().cacheFolder;
  if (folder.empty()) {
    std::cout << "There is no cache: CLARIFY_CACHE is 0, or neither CLARIFY_CACHE_DIR nor HOME is set.\n";
    return 0;
  }
  const DiskCache cache(folder);
  if (clear) cache.clear();
  const DiskCache::Usage usage = cache.usage();
  std::cout << format("folder   {}\nentries  {}\nbytes    {}\n", folder.string(), usage.entries, usage.bytes);
  return 0;
}

}  // namespace clarify::cli
