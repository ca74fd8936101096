#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

/// An empty folder for one test.
class WithScratchFolder : public testing::Test {
 protected:
  WithScratchFolder() {
    std::filesystem::create_directories(folder);
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  }
  ~WithScratchFolder() override { std::filesystem::remove_all(folder); }

  void write(const std::filesystem::path& name, std::string_view contents) const {
    std::filesystem::create_directories((folder / name).parent_path());
    std::ofstream(folder / name) << contents;
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("clarify-test-" + std::to_string(getpid()));
};
