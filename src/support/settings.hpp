#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/check_set.hpp"

namespace clarify {

/// The CLARIFY_* variables, which docs/settings.md describes. They are read once.
struct Settings {
  std::filesystem::path cacheFolder;  ///< Empty when there is no cache.
  uintmax_t cacheBytes = 0;
  std::string cpu;
  unsigned lanes = 0;
  bool packsVectors = false;
  bool triesRivals = true;
  unsigned forcedRival = 0;
  unsigned threads = 0;
  unsigned compileSeconds = 0;
  bool dumpsCode = false;
  bool printsRemarks = false;
  bool keepsSourceLines = false;

  std::filesystem::path reportFile;
  std::filesystem::path suppressionFile;
  std::filesystem::path recordFolder;    ///< Where a process tells the command what it does and finds.
  std::filesystem::path timelineFolder;  ///< Where a process logs its commands and their times. Empty for nowhere.
  std::optional<bool> samplesLaunches;   ///< By default the timeline decides for each driver.
  std::string outerTest;                 ///< The test of pytest that has started the command, if any.
  std::optional<unsigned> rank;          ///< This process's rank in a parallel job.
  bool isStrict = false;
  bool isQuiet = false;
  bool allowsColour = true;

  bool checks = false;
  CheckSet chosenChecks = CheckSet::all();
  std::vector<std::string> chosenKernels;  ///< Empty for all.
  unsigned chosenLaunch = 0;               ///< Which launch of each kernel, counted from 1. Zero for all.
  std::filesystem::path chosenFlagFile;    ///< It grows when a chosen launch is enqueued.
  std::filesystem::path captureFolder;     ///< Empty if no launch is captured.
  bool reportsLeaks = false;
  std::filesystem::path errorFlagFile;        ///< It grows when an error is reported.
  std::vector<std::string> reachedFlagFiles;  ///< Files that grow when a program reaches the driver.
  std::filesystem::path debugFolder;          ///< Where gdb finds sources and code. Empty without a debugger.
  std::string debugKernel;
  unsigned debugLaunch = 0;
  std::vector<size_t> debugItem;

  std::vector<std::string> profiles;
  bool usesGpus = false;
  std::vector<std::string> installedDrivers;  ///< Where `usesGpus` looks: .icd files, folders of them, or libraries.
  std::vector<std::string> drivers;
  bool repairs = false;
  bool explainRepairs = false;    ///< It can be on alone, so that `explain` can be tried on an imitated device.
  std::string loader;             ///< The real libOpenCL, for `clarify explain`.
  bool prefersOwnLoader = false;  ///< `loader` is only the system's, so one that the program has brought comes first.

  /// A message for each variable whose value makes no sense, and which was ignored.
  std::vector<std::string> problems;
};

/// Only the edges call this: where a library or a program starts, and the log of reports. All else gets options.
const Settings& settings();

/// Where a loader would look for drivers, or would have before the `clarify` command hid them.
std::vector<std::string> installedDrivers();

}  // namespace clarify
