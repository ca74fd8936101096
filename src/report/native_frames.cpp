#include "report/native_frames.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <vector>

#include "support/immortal.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

struct Free {
  void operator()(void* block) const { std::free(block); }
};

/// The functions of libdw. It is loaded at the first report, so that the driver starts quickly and also works without
/// it.
struct Libdw {
  void* library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
#define CLARIFY_IMPORT(name) \
  decltype(&::name) name = library ? reinterpret_cast<decltype(&::name)>(dlsym(library, #name)) : nullptr  // NOLINT
  CLARIFY_IMPORT(dwfl_begin);
  CLARIFY_IMPORT(dwfl_report_begin);
  CLARIFY_IMPORT(dwfl_linux_proc_report);
  CLARIFY_IMPORT(dwfl_linux_proc_find_elf);
  CLARIFY_IMPORT(dwfl_report_end);
  CLARIFY_IMPORT(dwfl_addrmodule);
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

std::string demangled(const char* symbol) {
  const std::unique_ptr<char, Free> text(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr));
  const std::string name = text && std::string_view(symbol).starts_with("_Z") ? text.get() : symbol;
  return name.substr(0, name.find('(', 1));
}

/// Returns the source line of the address, followed by each call site that its code was inlined into.
std::vector<HostPlace> linesIn(Dwarf_Die& unit, Dwarf_Addr address) {
  std::vector<HostPlace> places;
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
  /// the binary and the function.
  const std::vector<HostPlace>& placesOf(uintptr_t address, const Dl_info& library) {
    const std::lock_guard lock(mutex_);
    std::vector<HostPlace>& places = known_[address];
    if (!places.empty()) return places;
    Dwfl_Module* module = moduleAt(address);
    // libdw's own look-up needs the section .debug_aranges, which Clang does not write. So each compilation unit is
    // asked.
    Dwarf_Addr bias = 0;
    for (Dwarf_Die* unit = nullptr;
         module && places.empty() && (unit = dw().dwfl_module_nextcu(module, unit, &bias));) {
      if (dw().dwarf_haspc(unit, address - bias) == 1) places = linesIn(*unit, address - bias);
    }
    if (!places.empty()) return places;
    const char* symbol = module ? dw().dwfl_module_addrname(module, address) : library.dli_sname;
    const std::string name = std::filesystem::path(library.dli_fname).filename();
    return places = {{format("{}+{:#x}", name, address - reinterpret_cast<uintptr_t>(library.dli_fbase)), 0,
                      symbol ? demangled(symbol) : ""}};
  }

 private:
  Dwfl_Module* moduleAt(uintptr_t address) {
    if (!dw().library) return nullptr;
    if (!session_) session_ = dw().dwfl_begin(&callbacks_);
    // The program may have loaded libraries since the last report.
    dw().dwfl_report_begin(session_);
    dw().dwfl_linux_proc_report(session_, getpid());
    dw().dwfl_report_end(session_, nullptr, nullptr);
    return dw().dwfl_addrmodule(session_, address);
  }

  std::mutex mutex_;
  Dwfl_Callbacks callbacks_{.find_elf = dw().dwfl_linux_proc_find_elf, .find_debuginfo = findDebugFile};
  Dwfl* session_ = nullptr;
  std::map<uintptr_t, std::vector<HostPlace>> known_;
};

bool isWrapper(const HostPlace& place) {
  return place.file.starts_with("/usr/include/") || place.file.find("/CL/") != std::string::npos ||
         place.file.find("/include/c++/") != std::string::npos || place.function.find("cl::") != std::string::npos;
}

/// The file that a return address lies in, unless that is Clarify, the loader or unknown.
std::optional<Dl_info> applicationFileAt(uintptr_t frame) {
  Dl_info ours{};
  dladdr(reinterpret_cast<void*>(&applicationPlaceIn), &ours);
  // The byte before a return address lies within the call.
  Dl_info file{};
  if (frame == 0 || dladdr(reinterpret_cast<void*>(frame - 1), &file) == 0) return std::nullopt;
  const std::string name = std::filesystem::path(file.dli_fname).filename();
  const bool isLoader = name.starts_with("libOpenCL") || name == "libclarify-explain.so";
  return file.dli_fbase == ours.dli_fbase || isLoader ? std::nullopt : std::optional(file);
}

}  // namespace

std::optional<HostPlace> applicationPlaceIn(std::span<const uintptr_t> frames) {
  static const Immortal<DebugInformation> information;
  for (const uintptr_t frame : frames) {
    const std::optional<Dl_info> file = applicationFileAt(frame);
    if (!file) continue;
    for (const HostPlace& place : information->placesOf(frame - 1, *file)) {
      if (!isWrapper(place)) return place;
    }
  }
  return std::nullopt;
}

bool isCalledByExecutable(std::span<const uintptr_t> frames) {
  for (const uintptr_t frame : frames) {
    const std::optional<Dl_info> file = applicationFileAt(frame);
    Dl_info executable{};
    if (file)
      return dladdr(reinterpret_cast<void*>(getauxval(AT_ENTRY)), &executable) != 0 &&
             file->dli_fbase == executable.dli_fbase;
  }
  return false;
}

}  // namespace clarify
