#include "report/own_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <mutex>
#include <span>
#include <sstream>

#include "report/source_alignment.hpp"
#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/processes.hpp"
#include "support/spirv_binary.hpp"
#include "support/symbols.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostEntries = 5000;
constexpr unsigned kDeepestFolder = 3;
constexpr uintmax_t kLargestFile = 4 << 20;
constexpr uintmax_t kMostBytes = 32 << 20;
constexpr size_t kMostSites = 32;
constexpr size_t kMostMaps = 256;

struct Known {
  std::mutex mutex;
  std::deque<CallSite> sites;  ///< The latest first.
  std::map<std::string, std::shared_ptr<const LineMap>> maps;
};

Known& known() {
  static const Immortal<Known> all;
  return *all;
}

bool isAmong(const fs::path& name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name.native()) != 0;
}

bool isKernelFile(const fs::path& path) { return isAmong(path.extension(), {".cl", ".clh", ".ocl", ".opencl"}); }

bool isHostFile(const fs::path& path) {
  return isAmong(path.extension(), {".py", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".inc"});
}

/// The kernel files and the host's source files under some folders, the nearest first.
std::vector<fs::path> sourceFilesUnder(const std::vector<fs::path>& roots) {
  std::deque<std::pair<fs::path, unsigned>> folders;
  for (const fs::path& root : roots) folders.emplace_back(root, 0);
  std::set<fs::path> visited;
  std::vector<fs::path> files;
  for (size_t entries = 0; !folders.empty() && entries < kMostEntries; folders.pop_front()) {
    const auto [folder, depth] = folders.front();
    if (!visited.insert(folder).second) continue;
    std::set<fs::directory_entry> sorted;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator() && entries++ < kMostEntries;
         entry.increment(error))
      sorted.insert(*entry);
    for (const fs::directory_entry& entry : sorted) {
      const fs::path name = entry.path().filename();
      if (name.native().starts_with('.') || isAmong(name, {"site-packages", "node_modules", "CMakeFiles"})) continue;
      if (isKernelFile(name) || isHostFile(name)) {
        files.push_back(entry);
      } else if (depth < kDeepestFolder && folder != folder.root_path() && entry.is_directory(error)) {
        folders.emplace_back(entry, depth + 1);
      }
    }
  }
  return files;
}

class Search {
 public:
  explicit Search(const std::string& program) : program_(program) {}

  std::map<unsigned, LineMap::Line> run(const std::deque<CallSite>& sites) {
    std::error_code ignored;
    std::vector<fs::path> roots;
    for (const CallSite& site : sites) {
      const HostPlace place = site.place().value_or(HostPlace());
      for (const HostFrame& frame : std::span(place.stack).subspan(place.depth)) {
        if (frame.line == 0 || frame.file.starts_with('<')) continue;
        const fs::path file = fs::absolute(frame.file, ignored).lexically_normal();
        tryFile(file, Kind::Caller);
        roots.push_back(file.parent_path());
      }
    }
    roots.push_back(fs::current_path(ignored));
    const std::vector<fs::path> files = sourceFilesUnder(roots);
    for (const Kind kind : {Kind::Kernels, Kind::Neighbour}) {
      for (const fs::path& file : files) {
        if (isKernelFile(file) == (kind == Kind::Kernels)) tryFile(file, kind);
      }
    }

    std::map<unsigned, LineMap::Line> lines;
    for (const auto& [rank, find] : finds_) {
      for (const AlignedLine& line : find.alignment.lines)
        lines.try_emplace(line.programLine, LineMap::Line{find.file, line.fileLine, line.columnShift});
    }
    return lines;
  }

 private:
  enum class Kind : uint8_t { Caller, Kernels, Neighbour };
  using Rank = std::pair<int, size_t>;
  struct Find {
    std::string file;
    Alignment alignment;
  };

  /// How many of the last parts of its path the command line or a calling file has, as in "src/blur.cl".
  size_t namedParts(const fs::path& file) const {
    size_t parts = 0;
    fs::path tail;
    for (auto part = file.end(); part != file.begin(); ++parts) {
      tail = tail.empty() ? *--part : *--part / tail;
      if (mentions_.find(tail.native()) == std::string::npos) break;
    }
    return parts;
  }

  /// A cache or a build folder has copies of kernel files. The one that the program names wins, or else the nearest.
  Rank rankOf(const Alignment& alignment, const fs::path& file, Kind kind) const {
    if (kind == Kind::Caller && alignment.isExact) return {3, alignment.matchedBytes};
    if (kind == Kind::Kernels && alignment.startsFile) return {2, namedParts(file)};
    return {kind == Kind::Neighbour ? 0 : 1, alignment.matchedBytes};
  }

  /// A wrong place is worse than none. So only a calling file may differ from the program, and a kernel file that goes
  /// on differently is another version of it.
  void tryFile(const fs::path& file, Kind kind) {
    std::error_code error;
    const uintmax_t size = fs::file_size(file, error);
    if (error || size > kLargestFile || bytesRead_ > kMostBytes || !tried_.insert(file).second) return;
    bytesRead_ += size;
    std::string text = readFile(file).value_or("");
    if (kind == Kind::Caller) mentions_ += text;
    tryText(text, file, kind);
    // Python's format strings double their braces.
    const auto isDoubled = [](char one, char next) { return one == next && (one == '{' || one == '}'); };
    if (kind != Kind::Caller || file.extension() != ".py" || text.find("{{") == std::string::npos) return;
    text.erase(std::unique(text.begin(), text.end(), isDoubled), text.end());
    tryText(text, file, kind);
  }

  void tryText(std::string_view text, const fs::path& file, Kind kind) {
    for (const Alignment& alignment : alignmentsOf(program_, text)) {
      if (kind == Kind::Caller || (alignment.isExact && (alignment.endsFile || kind == Kind::Neighbour)))
        finds_.emplace(rankOf(alignment, file, kind), Find{file, alignment});
    }
  }

  const std::string& program_;
  std::string mentions_ = join(commandLineOf(getpid()), " ");
  std::set<fs::path> tried_;
  uintmax_t bytesRead_ = 0;
  std::multimap<Rank, Find, std::greater<>> finds_;  ///< The best first.
};

/// Takes the number from the start of the text, and gives 0 if there is none.
unsigned takeNumber(std::string_view& text) {
  unsigned number = 0;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

/// Each such comment goes on with a line of the program, a line of a file, the shift of its columns and the file.
constexpr std::string_view kLineComment = "\n// clarify-line ";

std::map<unsigned, LineMap::Line> attachedLines(const std::string& program) {
  std::map<unsigned, LineMap::Line> lines;
  for (size_t at = program.find(kLineComment); at != std::string::npos; at = program.find(kLineComment, at)) {
    at += kLineComment.size();
    std::istringstream comment(program.substr(at, program.find('\n', at) - at));
    unsigned number = 0;
    LineMap::Line own{};
    if (std::getline(comment >> number >> own.line >> own.columnShift >> std::ws, own.file)) lines[number] = own;
  }
  return lines;
}

/// Build logs and other tools count lines in the program's text, so a reader needs those numbers too.
std::string describeInProgramText(std::span<const FilePlace> places) {
  constexpr size_t kMostListed = 4;
  const auto describe = [](const FilePlace& place) { return format("{}:{}:{}", place.file, place.line, place.column); };
  return format("counted in the program's text, the {} {}{}", places.size() == 1 ? "place is" : "places are",
                join(places.first(std::min(places.size(), kMostListed)), ", ", describe),
                places.size() > kMostListed ? " and more" : "");
}

}  // namespace

std::shared_ptr<const LineMap> LineMap::of(const std::string& program) {
  const std::string key = digest({program});
  std::unique_lock lock(known().mutex);
  if (const auto found = known().maps.find(key); found != known().maps.end()) return found->second;
  const std::deque<CallSite> sites = known().sites;
  lock.unlock();
  const auto map = std::make_shared<LineMap>();
  map->lines_ = attachedLines(program);
  if (map->lines_.empty()) map->lines_ = Search(program).run(sites);
  lock.lock();
  if (known().maps.size() == kMostMaps) known().maps.clear();
  return known().maps[key] = map;
}

std::string LineMap::attach(std::string program, const std::map<unsigned, Line>& lines) {
  program += '\n';
  for (const auto& [number, own] : lines) {
    if (own.file.find_first_of("\r\n") == std::string::npos)
      program += format("{}{} {} {} {}", kLineComment, number, own.line, own.columnShift, own.file);
  }
  return program + "\n\n";
}

FilePlace LineMap::find(unsigned line, unsigned column) const {
  const auto found = lines_.find(line);
  if (found == lines_.end()) return {};
  const int shifted = std::max(static_cast<int>(column) + found->second.columnShift, 1);
  return {found->second.file, found->second.line, column == 0 ? 0U : shifted};
}

std::string LineMap::relocate(const std::string& log, std::vector<FilePlace>* renumbered) const {
  const std::string prefix = format("{}:", kProgramTextName);
  std::string result;
  std::istringstream lines(log);
  bool quotesProgram = false;
  for (std::string line; std::getline(lines, line); result += line + '\n') {
    std::string_view rest = line;
    const size_t start = line.find(prefix);
    if (!line.starts_with(' ')) quotesProgram = start != std::string::npos;
    if (!quotesProgram) continue;
    if (line.starts_with(' ')) {
      // A quoted line of source has its number in the margin.
      rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
      const FilePlace place = find(takeNumber(rest), 0);
      if (place.line != 0 && rest.starts_with(" |"))
        line = format("{:>{}}{}", place.line, line.size() - rest.size(), rest);
      continue;
    }
    rest.remove_prefix(start + prefix.size());
    const unsigned number = takeNumber(rest);
    std::string_view afterColumn = rest.substr(rest.starts_with(':'));
    const unsigned column = takeNumber(afterColumn);
    const FilePlace place = find(number, column);
    if (place.line == 0) continue;
    if (renumbered && place.line != number) renumbered->push_back({std::string(kProgramTextName), number, column});
    line = format("{}{}:{}{}", line.substr(0, start), place.file, place.line,
                  place.column == 0 ? std::string(rest) : format(":{}{}", place.column, afterColumn));
  }
  return result;
}

void noteProgramMade() {
  const CallSite site = CallSite::captureIfCheap();
  if (!site) return;
  const std::lock_guard lock(known().mutex);
  std::deque<CallSite>& sites = known().sites;
  std::erase_if(sites, [&](const CallSite& other) { return other.identity() == site.identity(); });
  sites.push_front(site);
  sites.resize(std::min(sites.size(), kMostSites));
}

void locateInOwnFiles(Report& report) {
  std::vector<FilePlace> renumbered;
  for (SourcePlace& place : report.places) {
    const ProgramText& program = place.program ? place.program : report.program;
    if (!program || place.file != kProgramTextName || place.own.line != 0) continue;
    place.own = LineMap::of(*program)->find(place.line, place.column);
    if (place.shown().line != place.line) renumbered.push_back({place.file, place.line, place.column});
  }
  if (report.program && report.excerpt.find(kProgramTextName) != std::string::npos)
    report.excerpt = LineMap::of(*report.program)->relocate(report.excerpt, &renumbered);
  if (!renumbered.empty()) report.notes.push_back(describeInProgramText(renumbered));
  if (std::ranges::count(report.places, spirv::kUnknownFile, &SourcePlace::file) != 0)
    report.notes.emplace_back("the SPIR-V module has no source lines; compile it with -g to see them here");
  // A kernel is looked up by its symbol, so there the exact spelling matters.
  if (report.rule == Rule::KernelNotFound) return;
  makeKernelNamesReadable(report.message);
  std::ranges::for_each(report.notes, makeKernelNamesReadable);
}

}  // namespace clarify
