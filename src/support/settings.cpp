#include "support/settings.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>

#include "support/icd_places.hpp"
#include "support/immortal.hpp"
#include "support/mpi_launcher.hpp"
#include "support/symbols.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

/// A program that runs with privileges ignores its caller's environment.
std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value ? value : "";
}

class SettingsReader {
 public:
  Settings read() {
    if (flag("CLARIFY_CACHE", true)) result_.cacheFolder = cacheFolder();
    result_.cacheBytes = uintmax_t{positive("CLARIFY_CACHE_MIB", 512)} << 20;
    result_.cpu = variable("CLARIFY_CPU");
    result_.lanes = number("CLARIFY_LANES", 0, "1, 2, 4, 8, 16, 32 or 64",
                           [](unsigned value) { return std::has_single_bit(value) && value <= 64; });
    result_.packsVectors = flag("CLARIFY_PACK", false);
    result_.triesRivals = flag("CLARIFY_TUNE", true);
    result_.forcedRival = positive("CLARIFY_RIVAL", 0);
    result_.threads = positive("CLARIFY_THREADS", 0);
    result_.compileSeconds = positive("CLARIFY_COMPILE_SECONDS", 600);
    result_.dumpsCode = !variable("CLARIFY_DUMP_DIR").empty();
    result_.printsRemarks = flag("CLARIFY_REMARKS", false);
    // `perf record` gives this variable to the command that it starts.
    result_.keepsSourceLines = flag("CLARIFY_SOURCE_LINES", !variable("PERF_BUILDID_DIR").empty());
    readReportFile();
    result_.suppressionFile = file("CLARIFY_SUPPRESS");
    result_.recordFolder = file("CLARIFY_RECORD_DIR");
    result_.timelineFolder = file("CLARIFY_TIMELINE_DIR");
    if (!variable("CLARIFY_SAMPLE").empty()) result_.samplesLaunches = flag("CLARIFY_SAMPLE", false);
    result_.outerTest = variable("CLARIFY_OUTER_TEST");
    result_.rank = launcherRank();
    result_.isStrict = flag("CLARIFY_STRICT", false);
    result_.isQuiet = flag("CLARIFY_QUIET", false);
    result_.allowsColour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
    result_.errorFlagFile = file("CLARIFY_VERDICT");
    result_.reachedFlagFiles = split(variable("CLARIFY_WITNESS"), ':');
    result_.debugFolder = file("CLARIFY_DEBUG_DIR");
    result_.debugKernel = variable("CLARIFY_DEBUG_KERNEL");
    result_.debugLaunch = positive("CLARIFY_DEBUG_LAUNCH", 0);
    result_.debugItem = ids("CLARIFY_DEBUG_ITEM");
    result_.checks = flag("CLARIFY_CHECK", false) || !result_.debugFolder.empty();
    result_.chosenChecks = checkSet("CLARIFY_CHECKS");
    result_.chosenKernels = splitNames(variable("CLARIFY_KERNEL"));
    result_.chosenLaunch = positive("CLARIFY_LAUNCH", 0);
    result_.chosenFlagFile = file("CLARIFY_CHOICE_WITNESS");
    result_.captureFolder = file("CLARIFY_CAPTURE");
    result_.reportsLeaks = flag("CLARIFY_LEAKS", false);
    result_.profiles = split(variable("CLARIFY_AS"), ',');
    readDrivers();
    result_.repairs = flag("CLARIFY_REPAIR", false);
    result_.explainRepairs = flag("CLARIFY_EXPLAIN_REPAIR", result_.repairs);
    result_.loader = variable("CLARIFY_LOADER");
    result_.prefersOwnLoader = result_.loader == variable("CLARIFY_SYSTEM_LOADER");
    return result_;
  }

 private:
  void readReportFile() {
    result_.reportFile = file("CLARIFY_REPORT");
    if (result_.reportFile.extension() != ".sarif") return;
    result_.reportFile.clear();
    result_.problems.push_back(
        format("CLARIFY_REPORT is '{}' but only the clarify command writes SARIF, so it is ignored",
               variable("CLARIFY_REPORT")));
  }

  void readDrivers() {
    result_.usesGpus = flag("CLARIFY_GPUS", false);
    result_.drivers = split(variable("CLARIFY_DRIVERS"), ':');
    result_.installedDrivers = installedDrivers();
    if (result_.debugFolder.empty() || (!result_.usesGpus && result_.drivers.empty())) return;
    result_.usesGpus = false;
    result_.drivers.clear();
    result_.problems.emplace_back("other drivers cannot be debugged, so CLARIFY_GPUS and CLARIFY_DRIVERS are ignored");
  }

  unsigned number(const char* name, unsigned fallback, std::string_view expected, bool (*isValid)(unsigned)) {
    const std::string_view text = variable(name);
    if (text.empty()) return fallback;
    unsigned value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size() && isValid(value)) return value;
    result_.problems.push_back(format("{} is '{}' but must be {}, so it is ignored", name, text, expected));
    return fallback;
  }

  std::vector<size_t> ids(const char* name) {
    std::vector<size_t> values;
    for (const std::string& text : split(variable(name), ',')) {
      const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), values.emplace_back());
      if (error == std::errc() && end == text.data() + text.size() && values.size() <= 3) continue;
      result_.problems.push_back(
          format("{} is '{}' but must be X, X,Y or X,Y,Z, so it is ignored", name, variable(name)));
      return {};
    }
    return values;
  }

  CheckSet checkSet(const char* name) {
    CheckSet chosen;
    for (const std::string& word : split(variable(name), ',')) {
      const std::optional<Check> known = checkNamed(word);
      if (!known) {
        result_.problems.push_back(format("{} is '{}' but must list some of {}, so it is ignored", name, variable(name),
                                          join(kCheckNames, ", ")));
        return CheckSet::all();
      }
      chosen.add(*known);
    }
    return chosen == CheckSet() ? CheckSet::all() : chosen;
  }

  unsigned positive(const char* name, unsigned fallback) {
    return number(name, fallback, "a number from 1", [](unsigned value) { return value > 0; });
  }

  bool flag(const char* name, bool fallback) {
    return number(name, fallback, "0 or 1", [](unsigned value) { return value <= 1; }) != 0;
  }

  /// Absolute, since the program may change its directory.
  static std::filesystem::path file(const char* name) {
    std::error_code ignored;
    return std::filesystem::absolute(variable(name), ignored);
  }

  static std::filesystem::path cacheFolder() {
    using std::filesystem::path;
    if (path chosen = file("CLARIFY_CACHE_DIR"); !chosen.empty()) return chosen;
    if (const auto caches = variable("XDG_CACHE_HOME"); caches.starts_with('/')) return path(caches) / "clarify";
    if (const auto home = variable("HOME"); home.starts_with('/')) return path(home) / ".cache/clarify";
    return {};
  }

  Settings result_;
};

}  // namespace

std::vector<std::string> installedDrivers() {
  if (const std::string_view known = variable("CLARIFY_INSTALLED"); !known.empty()) return split(known, ':');
  return loaderPlaces();
}

const Settings& settings() {
  static const Immortal<Settings> current(SettingsReader().read());
  return *current;
}

}  // namespace clarify
