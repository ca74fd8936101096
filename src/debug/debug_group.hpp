#pragma once

#include <atomic>
#include <filesystem>

#include "checker/launch_context.hpp"

// The driver's side of `clarify debug`. The other side is cli/gdb_commands.py.

namespace clarify::debug {

struct Options {
  std::filesystem::path folder;  ///< Where gdb looks for the programs' sources.
  std::vector<size_t> item;      ///< The global id to stop at. Dimensions that it lacks have their first id.
};

/// What gdb needs to print an image argument.
struct ImageFormat {
  const std::byte* pixels;
  cl_image_format format;
  size_t pixelBytes;
};

/// One launch under gdb. Only the group of the chosen work-item can be inspected. When gdb asks for another, the
/// launch is undone and starts again.
class DebuggedLaunch {
 public:
  DebuggedLaunch(const Options& options, const LaunchBlock& launch, std::vector<ImageFormat> images)
      : options_(options), launch_(launch), images_(std::move(images)) {}

  /// Chooses the work-item that the options name, or warns that the launch lacks it.
  void chooseFromOptions(const KernelInfo& kernel);
  const std::optional<checker::WorkItem>& chosen() const { return chosen_; }
  bool hasRequest() const { return request_.isSet != 0; }
  /// Chooses the work-item that gdb has asked for.
  void grantRequest();

  /// Runs the chosen group with a thread for each work-item, so that gdb can step one across barriers. Only one of the
  /// threads runs at a time.
  void runGroup(DebugEntry* entry, const checker::LaunchContext& context) const;
  /// Lets gdb stop at the finding, or ask for its work-item.
  void announce(Report finding, const checker::WorkItem& who, const checker::LaunchContext& context) const;

 private:
  /// gdb writes it.
  struct Request {
    std::atomic<uint64_t> isSet;
    Size3 id;
  };

  std::optional<checker::WorkItem> itemWithId(const Size3& id) const;

  const Options& options_;
  const LaunchBlock& launch_;
  std::vector<ImageFormat> images_;
  std::optional<checker::WorkItem> chosen_;
  Request request_{};
};

}  // namespace clarify::debug
