#include "support/disk_cache.hpp"

#include "scratch_folder.hpp"
#include "support/digest.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

class Cache : public WithScratchFolder {
 protected:
  Cache() { cache.store(key, "contents"); }

  const DiskCache cache{folder};
  const std::string key = digest({"key"});
};

TEST_F(Cache, GivesBackWhatWasStored) {
  EXPECT_EQ(cache.find(key), "contents");
  EXPECT_EQ(cache.find(digest({"k", "ey"})), std::nullopt);
}

TEST_F(Cache, DamagedEntryIsAMiss) {
  const fs::path entry = folder / (key + ".entry");
  fs::resize_file(entry, fs::file_size(entry) - 1);
  EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(Cache, FolderThatOthersCanWriteIsNotTrusted) {
  fs::permissions(folder, fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(Cache, ClearingSparesOtherFiles) {
  write("notes.txt", "mine");
  cache.clear();
  EXPECT_EQ(cache.usage().entries, 0);
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

}  // namespace
}  // namespace clarify
