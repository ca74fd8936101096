#include "report/native_frames.hpp"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "report/test_names.hpp"
#include "support/immortal.hpp"
#include "support/symbols.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

struct Free {
  void operator()(void* block) const { std::free(block); }
};

/// The functions of libdw. It is loaded at the first report, so that the driver starts quickly and also works without
/// it.
struct Libdw {
  void* library = dlopen(CLARIFY_LIBDW, RTLD_NOW | RTLD_LOCAL);
#define CLARIFY_IMPORT(name) \
  decltype(&::name) name = library ? reinterpret_cast<decltype(&::name)>(dlsym(library, #name)) : nullptr  // NOLINT
  CLARIFY_IMPORT(dwfl_begin);
  CLARIFY_IMPORT(dwfl_report_elf);
  CLARIFY_IMPORT(dwfl_report_end);
  CLARIFY_IMPORT(dwfl_module_addrname);
  CLARIFY_IMPORT(dwfl_module_build_id);
  CLARIFY_IMPORT(dwfl_module_nextcu);
  CLARIFY_IMPORT(dwarf_haspc);
  CLARIFY_IMPORT(dwarf_getsrc_die);
  CLARIFY_IMPORT(dwarf_linesrc);
  CLARIFY_IMPORT(dwarf_lineno);
  CLARIFY_IMPORT(dwarf_getscopes);
  CLARIFY_IMPORT(dwarf_getscopes_die);
  CLARIFY_IMPORT(dwarf_getsrcfiles);
  CLARIFY_IMPORT(dwarf_filesrc);
  CLARIFY_IMPORT(dwarf_attr);
  CLARIFY_IMPORT(dwarf_formudata);
#undef CLARIFY_IMPORT
};

const Libdw& dw() {
  static const Libdw kLibrary;
  return kLibrary;
}

/// Opens a module's separate debug file where a distribution's packages put it. libdw's own search would go on to ask
/// debuginfod servers on the network.
int findDebugFile(Dwfl_Module* module, void** /*data*/, const char* /*name*/, Dwarf_Addr /*base*/, const char* /*file*/,
                  const char* /*link*/, GElf_Word /*checksum*/, char** /*found*/) {
  const unsigned char* id = nullptr;
  GElf_Addr address = 0;
  const int length = dw().dwfl_module_build_id(module, &id, &address);
  if (length < 2) return -1;
  const std::string hex = join(std::span(id, length), "", [](unsigned char byte) { return format("{:02x}", byte); });
  return open(format("/usr/lib/debug/.build-id/{}/{}.debug", hex.substr(0, 2), hex.substr(2)).c_str(),
              O_RDONLY | O_CLOEXEC);
}

std::string functionName(const char* symbol) {
  const std::string name = demangled(symbol);
  return name.substr(0, name.find('(', 1));
}

/// Returns the source line of the address, followed by each call site that its code was inlined into.
std::vector<HostFrame> linesIn(Dwarf_Die& unit, Dwarf_Addr address) {
  std::vector<HostFrame> places;
  const auto add = [&](const char* file, Dwarf_Word line) {
    if (file && line != 0) places.push_back({file, static_cast<unsigned>(line)});
  };
  Dwarf_Line* row = dw().dwarf_getsrc_die(&unit, address);
  if (int line = 0; row && dw().dwarf_lineno(row, &line) == 0) add(dw().dwarf_linesrc(row, nullptr, nullptr), line);

  Dwarf_Die* scopes = nullptr;
  Dwarf_Files* files = nullptr;
  if (dw().dwarf_getsrcfiles(&unit, &files, nullptr) != 0 || dw().dwarf_getscopes(&unit, address, &scopes) <= 0) {
    return places;
  }
  const std::unique_ptr<Dwarf_Die, Free> innermost(std::exchange(scopes, nullptr));
  const int count = std::max(dw().dwarf_getscopes_die(innermost.get(), &scopes), 0);
  const std::unique_ptr<Dwarf_Die, Free> owner(scopes);
  for (Dwarf_Die& scope : std::span(scopes, count)) {
    const auto number = [&](unsigned name) {
      Dwarf_Attribute attribute{};
      Dwarf_Word value = 0;
      dw().dwarf_formudata(dw().dwarf_attr(&scope, name, &attribute), &value);
      return value;
    };
    add(dw().dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr), number(DW_AT_call_line));
  }
  return places;
}

class DebugInformation {
 public:
  /// Returns the source lines of an address, innermost first. Without debug information, there is one entry that names
  /// the binary. The last entry names the function.
  const std::vector<HostFrame>& framesAt(const CodeAddress& code) {
    const std::lock_guard lock(mutex_);
    std::vector<HostFrame>& frames = known_[{code.binary, code.address}];
    if (!frames.empty()) return frames;
    Dwfl_Module* module = moduleOf(code.binary);
    // libdw's own look-up needs the section .debug_aranges, which Clang does not write. So each compilation unit is
    // asked.
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr;
         module && frames.empty() && (unit = dw().dwfl_module_nextcu(module, unit, &bias));) {
      if (dw().dwarf_haspc(unit, code.address - bias) == 1) frames = linesIn(*unit, code.address - bias);
    }
    if (frames.empty()) frames = {code.fallback};
    if (const char* symbol = module ? dw().dwfl_module_addrname(module, code.address) : nullptr)
      frames.back().function = functionName(symbol);
    return frames;
  }

 private:
  /// Each binary has a session of its own, in which it lies where its tables say.
  Dwfl_Module* moduleOf(const std::string& binary) {
    const auto [entry, isNew] = modules_.try_emplace(binary);
    if (!isNew || !dw().library) return entry->second;
    Dwfl* session = dw().dwfl_begin(&callbacks_);
    entry->second = dw().dwfl_report_elf(session, binary.c_str(), binary.c_str(), -1, 0, /*add_p_vaddr=*/true);
    dw().dwfl_report_end(session, nullptr, nullptr);
    sessions_.push_back(session);
    return entry->second;
  }

  std::mutex mutex_;
  Dwfl_Callbacks callbacks_{.find_debuginfo = findDebugFile};
  std::vector<Dwfl*> sessions_;
  std::map<std::string, Dwfl_Module*> modules_;
  std::map<std::pair<std::string, uint64_t>, std::vector<HostFrame>> known_;
};

/// Whose code a frame runs, from the least to the most useful in a report.
enum class Author : uint8_t { Header, Library, User };

Author authorOf(const HostFrame& frame, const CodeAddress& code) {
  const auto isIn = [](const std::string& text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string::npos; });
  };
  if (isLibraryHeader(frame.file) ||
      (frame.line == 0 && frame.function.find("cl::") != std::string::npos && !isIn(frame.function, {"::ocl::"})))
    return Author::Header;
  const bool isInstalled = code.binary.starts_with("/usr/") || code.binary.starts_with("/lib") ||
                           (frame.line == 0 && isIn(code.binary, {"/lib/", "/lib64/"}));
  return isInstalled && !code.isInExecutable ? Author::Library : Author::User;
}

/// The program may have changed its directory since it loaded the library.
std::string pathOf(link_map& library) {
  namespace fs = std::filesystem;
  const fs::path name = library.l_name;
  std::error_code ignored;
  if (name.empty()) return fs::read_symlink("/proc/self/exe", ignored);
  std::array<char, PATH_MAX> folder{};
  if (name.is_absolute() || !name.has_parent_path() || dlinfo(&library, RTLD_DI_ORIGIN, folder.data()) != 0)
    return name;
  return folder.data() / name.filename();
}

}  // namespace

std::vector<CodeAddress> applicationAddressesIn(std::span<const uintptr_t> frames) {
  Dl_info ours{};
  dladdr(reinterpret_cast<void*>(&nativePlaceIn), &ours);
  std::vector<CodeAddress> addresses;
  for (const uintptr_t frame : frames) {
    // The byte before a return address lies within the call.
    const uintptr_t call = frame - 1;
    Dl_info file{};
    link_map* library = nullptr;
    if (frame == 0 ||
        dladdr1(reinterpret_cast<void*>(call), &file, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP) == 0)
      continue;
    const std::string name = std::filesystem::path(file.dli_fname).filename();
    if (file.dli_fbase == ours.dli_fbase || name.starts_with("libOpenCL") || name == "libclarify-explain.so") continue;
    std::string path = pathOf(*library);
    const bool isInExecutable = *library->l_name == '\0';
    // The command's own calls, as in a replay, have no place that would help a user.
    if (isInExecutable && path.ends_with("/clarify")) return {};
    addresses.push_back({std::move(path),
                         call - library->l_addr,
                         {format("{}+{:#x}", name, call - reinterpret_cast<uintptr_t>(file.dli_fbase)), 0,
                          file.dli_sname ? functionName(file.dli_sname) : ""},
                         isInExecutable});
  }
  return addresses;
}

std::optional<HostPlace> nativePlaceIn(std::span<const CodeAddress> addresses) {
  static const Immortal<DebugInformation> information;
  HostPlace place;
  std::vector<Author> authors;
  for (const CodeAddress& code : addresses) {
    const std::vector<HostFrame>& frames = information->framesAt(code);
    for (const HostFrame& frame : frames) {
      place.stack.push_back(frame);
      authors.push_back(authorOf(frame, code));
    }
    // What lies beyond these only starts the program or the test.
    place.test = googleTestOf(frames.back().function);
    if (!place.test.empty() || frames.back().function == "main" || frames.back().function == "__libc_start_main") break;
  }
  const auto best = std::ranges::max_element(authors);
  if (best == authors.end() || *best == Author::Header) return std::nullopt;
  const auto end = std::ranges::find_if(best, authors.end(), [](Author author) { return author == Author::Library; });
  place.depth = best - authors.begin();
  static_cast<HostFrame&>(place) = place.stack[place.depth];
  place.stack.resize(place.depth + std::clamp<size_t>(end - best, 1, kMostUserFrames));
  return place;
}

}  // namespace clarify
