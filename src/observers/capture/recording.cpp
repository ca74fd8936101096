#include "observers/capture/recording.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "support/settings.hpp"
#include "support/symbols.hpp"

namespace clarify::capture {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostFiles = 1000;

bool hasChoice(const Settings& settings) { return !settings.chosenKernels.empty() || settings.chosenLaunch != 0; }

/// A kernel's name may be very long, and one from SPIR-V may hold any character.
std::string stemFor(const std::string& kernel) {
  constexpr size_t kMostCharacters = 80;
  std::string stem = readableKernelName(kernel).substr(0, kMostCharacters);
  std::ranges::replace_if(stem, [](unsigned char one) { return one > 127 || (!std::isalnum(one) && one != '_'); }, ' ');
  const std::vector<std::string> words = split(stem, ' ');
  return words.empty() ? "kernel" : join(words, "_");
}

/// Takes the first name that no other launch, process or run has. The file is `partial` until it can be replayed.
FileDescriptor createFile(const fs::path& stem, fs::path& path, fs::path& partial) {
  fs::create_directories(stem.parent_path());
  for (size_t copy = 1;; ++copy) {
    path = format("{}{}{}", stem.native(), copy == 1 ? "" : format(".{}", copy), kFileExtension);
    partial = path.native() + ".part";
    FileDescriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    if (!file && errno != EEXIST) throwSystemError(format("cannot create a file in {}", stem.parent_path().native()));
    if (file && !fs::exists(fs::symlink_status(path))) return file;
    if (file) fs::remove(partial);
  }
}

}  // namespace

Selection::Selection(const Settings& settings, bool mayKeepFindings)
    : folder_(settings.captureFolder),
      keepsOnlyFindings_(mayKeepFindings && !hasChoice(settings)),
      choice_(settings.chosenKernels, hasChoice(settings) || keepsOnlyFindings_ ? settings.chosenLaunch : 1,
              hasChoice(settings) ? settings.chosenFlagFile : fs::path()) {}

void Selection::checkHasRoom() const {
  if (files_ >= kMostFiles) {
    throw std::runtime_error(
        format("a process makes at most {} captures; choose fewer with --kernel and --launch", kMostFiles));
  }
}

std::vector<Unit> unitsOf(const Module& module) {
  std::vector<Unit> units;
  for (const SourceUnit& unit : module.units) {
    units.push_back({unit});
    if (!unit.source.empty()) units.back().lines = LineMap::of(unit.source)->lines();
  }
  return units;
}

Description describeLaunch(const Launch& launch, const DeviceFacts& device, const Origin& origin, uint64_t number) {
  std::error_code ignored;
  Description description{.kernel = launch.kernel.name,
                          .number = number,
                          .origin = origin.text(),
                          .range = launch.range,
                          .deviceName = device.name,
                          .vendorId = device.vendorId,
                          .wasRepaired = launch.refusal != nullptr,
                          .groupLimit = launch.largestGroup,
                          .units = unitsOf(*launch.module),
                          .workingFolder = fs::current_path(ignored)};
  std::ranges::copy_if(kUsmKinds, std::back_inserter(description.indirectKinds),
                       [&](AllocationKind kind) { return launch.indirectKinds.has(kind); });
  if (launch.module->globalVariableBytes != 0) description.caveats.emplace_back(kVariablesCaveat);
  return description;
}

Recording::Recording(const fs::path& folder, const Launch& launch, Description description, MemoryReader& reader)
    : description_(std::move(description)), memory_(launch, reader, description_) {
  fs::path partial;
  FileDescriptor file =
      createFile(folder / format("{}-{}", stemFor(description_.kernel), description_.number), path_, partial);
  try {
    writeInputs(std::move(file), reader);
    fs::rename(partial, path_);
  } catch (const std::exception&) {
    unlink(partial.c_str());
    throw;
  }
}

void Recording::writeInputs(FileDescriptor file, MemoryReader& reader) {
  CaptureWriter& writer = writer_.emplace(std::move(file), description_);
  for (size_t index = 0; index < description_.blocks.size(); ++index) {
    const Block& block = description_.blocks[index];
    for (size_t piece = 0; piece < pieceCount(block); ++piece) {
      const Range range = pieceRange(block, piece);
      writer.addInput(memory_.read(index, range, reader), memory_.unwrittenIn(index, range, reader));
    }
  }
  writer.commit();
}

void Recording::finish(const Ending& ending, MemoryReader& reader) {
  CaptureWriter& writer = writer_.value();  // NOLINT(bugprone-unchecked-optional-access): the constructor has made it
  writer.addEnding(ending);
  for (size_t index = 0; ending.status == CL_COMPLETE && index < description_.blocks.size(); ++index) {
    const Block& block = description_.blocks[index];
    for (size_t piece = 0; piece < pieceCount(block); ++piece) {
      memory_.mayBeWritten(index) ? writer.addOutput(memory_.read(index, pieceRange(block, piece), reader))
                                  : writer.addUnchangedOutput();
    }
  }
  writer.commit();
}

void Recording::nameAfter(Rule rule, std::string_view cause) {
  constexpr size_t kDigits = 8;
  const fs::path path = path_.parent_path() / format("{}-{}-{}{}", stemFor(description_.kernel), infoOf(rule).name,
                                                     cause.substr(0, kDigits), kFileExtension);
  fs::rename(path_, path);
  path_ = path;
}

void Recording::discard() { fs::remove(path_); }

Report captureFailed(const std::string& kernel, const Origin& origin, std::string_view cause) {
  return {.rule = Rule::CaptureFailed,
          .message = format("a launch of kernel '{}' is not captured in full: {}", kernel, cause),
          .site = origin.site.place(),
          .kernel = kernel};
}

}  // namespace clarify::capture
