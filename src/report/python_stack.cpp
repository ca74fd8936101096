#include "report/python_stack.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>

#include "report/python_frames.hpp"
#include "support/hash.hpp"
#include "support/immortal.hpp"
#include "support/system_copy.hpp"
#include "support/thread_id.hpp"

namespace clarify {
namespace {

using Address = uintptr_t;

/// Copies through the system, so a bad address gives zeros and no crash. An interpreter that shuts down frees the
/// frames of its daemon threads, and a future version may have another layout.
template <class Value = Address>
Value readSafely(Address address) {
  static_assert(std::is_trivially_copyable_v<Value>);
  Value value{};
  const iovec to{&value, sizeof value};
  const iovec from{reinterpret_cast<void*>(address), sizeof value};
  return systemCopy({&to, 1}, {&from, 1}) == sizeof value ? value : Value{};
}

/// Reads a word of the interpreter's.
using Reader = Address (*)(Address);

Address readDirectly(Address address) { return *reinterpret_cast<const Address*>(address); }

/// Where CPython keeps a thread's stack, in words from the start of each structure. It is fixed within a minor version.
struct Layout {
  int firstMinorVersion;
  size_t stackInThread;
  std::optional<size_t> frameInCFrame;  ///< In 3.11 and 3.12, the thread points to a record on the C stack first.
  size_t codeInFrame;
  size_t callerInFrame;
};

constexpr std::array kLayouts = {Layout{13, 9, std::nullopt, 0, 1}, Layout{12, 7, 0, 0, 1}, Layout{11, 7, 1, 4, 6},
                                 Layout{9, 3, std::nullopt, 4, 3}};

/// The start of a frame, in every version.
using Frame = std::array<Address, 10>;
constexpr size_t kInstructionInFrame = 7;
constexpr int kLastKnownMinorVersion = 14;

void appendUtf8(char32_t character, std::string& text) {
  // Python stores a byte of a file name that is not UTF-8 as one of these surrogates.
  if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff))
    return text.push_back(static_cast<char>(character));
  const int trailing = character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>((0xff80 >> trailing) | (character >> (6 * trailing))));
  for (int left = trailing; left-- > 0;) text.push_back(static_cast<char>(0x80 | ((character >> (6 * left)) & 0x3f)));
}

/// The CPython in this process. All the functions that it uses only read, so they work without the GIL.
class Interpreter {
 public:
  Interpreter() {
    if (!isInitialized_ || !isFinalizing_ || !ownThread_ || !version_ || !codeType_ || !typeType_) return;
    minorVersion_ = static_cast<int>(std::strtol(version_() + std::strlen("3."), nullptr, 10));
    const auto* layout =
        std::ranges::find_if(kLayouts, [&](const Layout& one) { return one.firstMinorVersion <= minorVersion_; });
    if (layout != kLayouts.end() && describeCodeObjects()) layout_ = layout;
  }

  void visitStack(const std::function<bool(HostFrame)>& visit) const {
    constexpr size_t kMostFrames = 1024;
    if (!layout_ || !isInitialized_() || isFinalizing_()) return;
    Address address = innermostFrame(readSafely);
    for (size_t depth = 0; address != 0 && depth < kMostFrames; ++depth) {
      const auto frame = readSafely<Frame>(address);
      // From 3.14 on, the low bits are a tag. A frame that marks a call from C may have no code.
      const Address code = frame[layout_->codeInFrame] & ~Address{7};
      const bool hasCode = code != 0 && readSafely(code + typeOffset_) == reinterpret_cast<Address>(codeType_);
      if (hasCode && !visit({fileOf(code), lineOf(address, frame, code)})) return;
      address = frame[layout_->callerInFrame];
    }
  }

  uint64_t hashOfStack() const {
    constexpr size_t kMostFrames = 64;
    if (!layout_ || !isInitialized_() || isFinalizing_()) return 0;
    // Python cannot shut down and free the frames meanwhile if this is its main thread, or one that holds the GIL.
    static thread_local const bool kIsMainThread = threadId() == getpid();
    const bool areFramesSafe = (kIsMainThread && isPythonProgram()) || (lockHolder_ && lockHolder_() == ownThread_());
    const bool isDirect = areFramesSafe && minorVersion_ <= kLastKnownMinorVersion;
    uint64_t hash = 0;
    Address address = innermostFrame(isDirect ? readDirectly : readSafely<Address>);
    for (size_t depth = 0; address != 0 && depth < kMostFrames; ++depth) {
      using Start = std::array<Address, kInstructionInFrame + 1>;
      const Start frame = isDirect ? *reinterpret_cast<const Start*>(address) : readSafely<Start>(address);
      const Address code = frame[layout_->codeInFrame] & ~Address{7};
      if (code == 0 && minorVersion_ < 11) break;
      hash = mixIntoHash(mixIntoHash(hash, code), minorVersion_ < 11 ? lineOfFrameObject_(address) : frame.back());
      address = frame[layout_->callerInFrame];
    }
    return hash;
  }

 private:
  template <class Type>
  static Type* find(const char* name, const char* olderName = nullptr) {
    void* address = dlsym(RTLD_DEFAULT, name);
    return reinterpret_cast<Type*>(address || !olderName ? address : dlsym(RTLD_DEFAULT, olderName));
  }

  /// Builds of one version differ in the size of an object's header, so these offsets come from the type objects.
  bool describeCodeObjects() {
    struct Member {
      const char* name;
      int type;
      ptrdiff_t offset;
      int flags;
      const char* description;
    };
    constexpr size_t kLongestHeader = 6;
    constexpr size_t kSizeAfterType = 3;
    constexpr size_t kMembersAfterType = 29;
    // The type of `type` is `type` itself.
    const size_t type =
        std::find(typeType_, typeType_ + kLongestHeader, reinterpret_cast<Address>(typeType_)) - typeType_;
    if (type == kLongestHeader) return false;
    typeOffset_ = type * sizeof(Address);
    bytecodeOffset_ = codeType_[type + kSizeAfterType];
    const auto* member = reinterpret_cast<const Member*>(codeType_[type + kMembersAfterType]);
    for (; member && member->name; ++member) {
      if (std::string_view(member->name) == "co_filename") fileOffset_ = member->offset;
    }
    return fileOffset_ != 0;
  }

  Address innermostFrame(Reader read) const {
    const Address thread = ownThread_();
    if (thread == 0) return 0;
    Address stack = read(thread + layout_->stackInThread * sizeof(Address));
    if (!layout_->frameInCFrame) return stack;
    if (const Address holder = minorVersion_ == 11 && lockHolder_ ? lockHolder_() : 0;
        holder != 0 && holder != thread) {
      // In a sub-interpreter, `thread` is still the state that this thread has in the main one. The state that holds
      // the GIL is this thread's too if its record lies on this thread's C stack.
      const Address inner = readSafely(holder + layout_->stackInThread * sizeof(Address));
      const bool isOnStack = stack - thread > kLargestThreadState;
      if (isOnStack && inner > reinterpret_cast<Address>(__builtin_frame_address(0)) && inner < stack) stack = inner;
    }
    return read(stack + *layout_->frameInCFrame * sizeof(Address));
  }

  std::string fileOf(Address code) const {
    const Address name = *reinterpret_cast<const Address*>(code + fileOffset_);
    std::string text;
    for (ptrdiff_t i = 0, length = lengthOf_(name); i < length; ++i) appendUtf8(characterOf_(name, i), text);
    return text;
  }

  unsigned lineOf(Address address, const Frame& frame, Address code) const {
    if (minorVersion_ < 11) return std::max(lineOfFrameObject_(address), 0);
    const int instruction =
        instructionOf_ ? instructionOf_(&frame) : static_cast<int>(frame[kInstructionInFrame] - code - bytecodeOffset_);
    int line = 0;
    int unused = 0;
    locate_(code, instruction, &line, &unused, &unused, &unused);
    return std::max(line, 0);
  }

  /// A thread that runs no Python code points to a record within its own state.
  static constexpr Address kLargestThreadState = 1024;

  int (*isInitialized_)() = find<int()>("Py_IsInitialized");
  int (*isFinalizing_)() = find<int()>("Py_IsFinalizing", "_Py_IsFinalizing");
  const char* (*version_)() = find<const char*()>("Py_GetVersion");
  Address (*ownThread_)() = find<Address()>("PyGILState_GetThisThreadState");
  Address (*lockHolder_)() = find<Address()>("PyThreadState_GetUnchecked", "_PyThreadState_UncheckedGet");
  ptrdiff_t (*lengthOf_)(Address) = find<ptrdiff_t(Address)>("PyUnicode_GetLength");
  uint32_t (*characterOf_)(Address, ptrdiff_t) = find<uint32_t(Address, ptrdiff_t)>("PyUnicode_ReadChar");
  int (*lineOfFrameObject_)(Address) = find<int(Address)>("PyFrame_GetLineNumber");
  int (*instructionOf_)(const Frame*) = find<int(const Frame*)>("PyUnstable_InterpreterFrame_GetLasti");
  int (*locate_)(Address, int, int*, int*, int*,
                 int*) = find<int(Address, int, int*, int*, int*, int*)>("PyCode_Addr2Location");
  const Address* codeType_ = find<const Address>("PyCode_Type");
  const Address* typeType_ = find<const Address>("PyType_Type");

  int minorVersion_ = 0;
  const Layout* layout_ = nullptr;  ///< Null if there is no Python that can be read.
  size_t typeOffset_ = 0;
  size_t fileOffset_ = 0;
  size_t bytecodeOffset_ = 0;
};

/// Where libpython is loaded, or 0. The list of libraries is only searched if it has changed since `known`.
struct LoadedPython {
  unsigned long long changes = 0;
  Address base = 0;
};
LoadedPython findLibpython(LoadedPython known) {
  std::pair<LoadedPython, LoadedPython> search(known, {});
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* data) {
        auto& [before, now] = *static_cast<std::pair<LoadedPython, LoadedPython>*>(data);
        now.changes = library->dlpi_adds + library->dlpi_subs;
        if (now.changes == before.changes) return now = before, 1;
        if (std::strstr(library->dlpi_name, "libpython3.") && !std::strstr(library->dlpi_name, "libpython3.so"))
          return now.base = library->dlpi_addr, 1;
        return 0;
      },
      &search);
  return search.second;
}

/// A program that embeds Python may load it after its first OpenCL call, and unload it again.
std::shared_ptr<const Interpreter> currentInterpreter() {
  struct Known {
    std::mutex mutex;
    LoadedPython library;
    std::shared_ptr<const Interpreter> interpreter;
  };
  static const Immortal<Known> known;
  std::unique_lock lock(known->mutex);
  const LoadedPython before = known->library;
  std::shared_ptr<const Interpreter> interpreter = known->interpreter;
  // The dynamic linker has locks of its own, which a library's constructor may hold while it calls OpenCL.
  lock.unlock();
  const LoadedPython now = findLibpython(before);
  if (now.changes == before.changes) return interpreter;
  if (!interpreter || now.base != before.base) interpreter = std::make_shared<Interpreter>();
  lock.lock();
  known->library = now;
  return known->interpreter = interpreter;
}

}  // namespace

void visitPythonStack(const std::function<bool(HostFrame)>& visit) { currentInterpreter()->visitStack(visit); }

uint64_t hashOfPythonStack() { return currentInterpreter()->hashOfStack(); }

}  // namespace clarify
