#include "compiler/backend/shared_object.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <lld/Common/Driver.h>
#include <llvm/Object/ObjectFile.h>

#include "support/file.hpp"

LLD_HAS_DRIVER(elf)

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The dynamic loader knows where a run-time library is, even on a machine with no development files.
std::string pathOfLibrary(const char* name) {
  void* library = dlopen(name, RTLD_LAZY);
  const link_map* loaded = nullptr;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    throw std::runtime_error(std::string("kernels need ") + name + ", which cannot be loaded: " + dlerror());
  }
  return loaded->l_name;
}

/// The compiler and the driver both link SLEEF, so the name that a wheel gives to its copy does not matter.
std::string pathOfSleef() {
  Dl_info library{};
  dladdr(dlsym(RTLD_DEFAULT, "Sleef_sin_u10"), &library);
  return library.dli_fname;
}

/// Reading a library's symbols takes the linker longer than the link itself, so only the needed ones are named.
std::vector<std::string> librariesFor(StringRef object) {
  bool needsSleef = false;
  bool needsSystem = false;
  const auto file = cantFail(object::ObjectFile::createObjectFile(MemoryBufferRef(object, "object")));
  for (const object::SymbolRef& symbol : file->symbols()) {
    if (!(cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined)) continue;
    const StringRef name = cantFail(symbol.getName());
    if (name != "_GLOBAL_OFFSET_TABLE_") (name.starts_with("Sleef_") ? needsSleef : needsSystem) = true;
  }
  std::vector<std::string> paths;
  if (needsSleef) paths.push_back(pathOfSleef());
  if (needsSystem) {
    for (const char* name : {"libm.so.6", "libgcc_s.so.1", "libc.so.6"}) paths.push_back(pathOfLibrary(name));
  }
  return paths;
}

}  // namespace

std::string linkSharedObject(std::string_view object) {
  const std::vector<std::string> libraries = librariesFor(object);
  const FileDescriptor input = createMemoryFile("object", object);
  const FileDescriptor output = createMemoryFile("shared object");
  // LLD writes to a path by renaming a file beside it, which a file in memory does not allow.
  if (dup2(output.get(), STDOUT_FILENO) < 0) throwSystemError("cannot redirect the linker's output");
  const std::string inputPath = "/proc/self/fd/" + std::to_string(input.get());
  std::vector<const char*> arguments = {"ld.lld",
                                        "--shared",
                                        "--threads=1",
                                        "--no-undefined",
                                        "--as-needed",
                                        "--eh-frame-hdr",
                                        "--no-rosegment",
                                        "-znorelro",
                                        "-znow",
                                        "-o",
                                        "-",
                                        inputPath.c_str()};
  for (const std::string& library : libraries) arguments.push_back(library.c_str());
  std::string errors;
  raw_string_ostream messages(errors);
  const lld::Result result = lld::lldMain(arguments, messages, messages, {{lld::Gnu, &lld::elf::link}});
  if (!result.canRunAgain) report_fatal_error(Twine("the linker failed: ") + errors);
  outs().flush();
  auto linked = readAll(output.get());
  if (result.retCode != 0 || !linked) throw std::runtime_error("cannot link the kernel: " + errors);
  return std::move(*linked);
}

}  // namespace clarify::compiler
