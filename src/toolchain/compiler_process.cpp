#include "toolchain/compiler_process.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <mutex>

#include "host/affinity.hpp"
#include "protocol/channel.hpp"
#include "protocol/revision.hpp"
#include "rules/process.hpp"
#include "support/digest.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/resource_limits.hpp"

namespace clarify::toolchain {
namespace {

/// The path of the library or program that this code is in, as it was loaded.
std::string_view ownPath() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&askCompiler), &own);
  return own.dli_fname;
}

/// The compiler lies beside the driver in lib/clarify/. The command, which also has this code, lies in bin/.
const std::string& compilerPath() {
  static const Immortal<std::string> path([] {
    const bool isLibrary = ownPath().ends_with(".so");
    std::error_code ignored;
    const std::filesystem::path self = std::filesystem::canonical(isLibrary ? ownPath() : "/proc/self/exe", ignored);
    return ((isLibrary ? self.parent_path() : self.parent_path().parent_path() / "lib/clarify") / "clarify-compiler")
        .string();
  }());
  return *path;
}

/// A relative path must be resolved before the application can change its directory.
[[gnu::constructor]] void findCompiler() {
  if (!ownPath().starts_with('/')) compilerPath();
}

[[noreturn]] void cannotStart(int error) {
  const bool isLimited = !limitsBehind(error).empty();
  Refusal refusal(isLimited ? Rule::SystemFailure : Rule::CompilerFailed, CL_OUT_OF_RESOURCES,
                  "Clarify's compiler cannot be started: {}", describeError(error));
  (isLimited ? refusal.help("raise that limit") : refusal.note("it should be {}", compilerPath())).raise();
}

template <class Record>
Record readAt(const FileDescriptor& file, size_t offset) {
  Record record{};
  if (pread(file.get(), &record, sizeof record, static_cast<off_t>(offset)) < 0) cannotStart(errno);
  return record;
}

/// The build id is one of the executable's notes.
std::string digestOfNotes() {
  const FileDescriptor file(open(compilerPath().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) cannotStart(errno);
  const auto header = readAt<Elf64_Ehdr>(file, 0);
  std::string notes;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = readAt<Elf64_Phdr>(file, header.e_phoff + i * header.e_phentsize);
    if (segment.p_type != PT_NOTE) continue;
    const auto bytes = readAt<std::array<char, 256>>(file, segment.p_offset);
    notes.append(bytes.data(), std::min<size_t>(bytes.size(), segment.p_filesz));
  }
  // After an upgrade, an old driver must not take from the cache what the new compiler has made for the new one.
  return digest({notes, protocolRevision()});
}

/// Copied on loading, since a worker may start a compiler while the application calls setenv.
const Immortal<std::vector<std::string>> compilerEnvironment([] {
  std::vector<std::string> entries;
  for (char** entry = environ; entry && *entry; ++entry) {
    // What was preloaded for the application, such as a sanitizer, is not meant for the compiler.
    if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) entries.emplace_back(*entry);
  }
  return entries;
}());

class SpawnSettings {
 public:
  SpawnSettings(int socket, int messages) {
    posix_spawn_file_actions_init(&actions_);
    posix_spawnattr_init(&attributes_);
    posix_spawn_file_actions_adddup2(&actions_, messages, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions_, socket, kCompilerSocket);
    posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions_, STDERR_FILENO, STDOUT_FILENO);
    // In a session of its own, it does not get the Ctrl-C that is meant for the application.
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes_, &none);
    posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  SpawnSettings& operator=(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    posix_spawn_file_actions_destroy(&actions_);
    posix_spawnattr_destroy(&attributes_);
  }

  pid_t spawn(std::string path) const {
    std::vector<char*> environment;
    for (std::string& entry : *compilerEnvironment) environment.push_back(entry.data());
    environment.push_back(nullptr);
    std::string revision(protocolRevision());
    const std::array<char*, 3> arguments = {path.data(), revision.data(), nullptr};
    pid_t child = 0;
    if (const int error =
            posix_spawn(&child, path.c_str(), &actions_, &attributes_, arguments.data(), environment.data()))
      cannotStart(error);
    return child;
  }

 private:
  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
};

/// Gives the descriptor a number above those that the child's are moved to, even if the application has closed its
/// standard streams.
FileDescriptor raised(FileDescriptor descriptor) {
  if (descriptor.get() > kCompilerSocket) return descriptor;
  FileDescriptor copy(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kCompilerSocket + 1));
  if (!copy) cannotStart(EMFILE);
  return copy;
}

/// A descriptor that is kept between calls. The application may close it meanwhile, and reuse its number.
class KeptDescriptor {
 public:
  KeptDescriptor() = default;
  explicit KeptDescriptor(FileDescriptor original)
      : descriptor_(raised(std::move(original))), identity_(identityNow()) {}
  KeptDescriptor(KeptDescriptor&&) = default;
  KeptDescriptor& operator=(KeptDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    std::swap(identity_, other.identity_);
    return *this;
  }
  ~KeptDescriptor() {
    if (!isIntact()) descriptor_.release();
  }

  int get() const { return descriptor_.get(); }
  bool isIntact() const { return descriptor_ && identityNow() == identity_; }

 private:
  std::pair<dev_t, ino_t> identityNow() const {
    struct stat status{};
    fstat(descriptor_.get(), &status);
    return {status.st_dev, status.st_ino};
  }

  FileDescriptor descriptor_;
  std::pair<dev_t, ino_t> identity_;
};

/// Stores one end of a new pipe or socket pair, and returns the other, which is for the child.
FileDescriptor keepFirstEnd(const std::array<int, 2>& ends, KeptDescriptor& ours) {
  FileDescriptor theirs(ends[1]);
  ours = KeptDescriptor(FileDescriptor(ends[0]));
  return raised(std::move(theirs));
}

}  // namespace

/// A running compiler, which ends when the socket is closed.
class Connection {
 public:
  Connection() {
    // The compiler's stderr is a pipe, since `ulimit -f` would cut a file short. It never blocks either side.
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) cannotStart(errno);
    const FileDescriptor theirMessages = keepFirstEnd(ends, messages_);
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) cannotStart(errno);
    const FileDescriptor theirSocket = keepFirstEnd(ends, socket_);
    // The child inherits this thread's cores, and OpenMP may have bound this thread to one.
    const host::ScopedAffinity affinity(host::allowedCores());
    // This child forks the real compiler and exits at once.
    const pid_t child = SpawnSettings(theirSocket.get(), theirMessages.get()).spawn(compilerPath());
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    hasStarted_ = status == 0;
  }

  /// After a fork, the parent still talks on this socket.
  bool isOurs() const { return owner_ == getpid() && socket_.isIntact() && messages_.isIntact(); }
  /// If this fails, so does awaitReply.
  void send(const std::string& request) { isSent_ = sendMessage(socket_.get(), request); }
  bool isReady() const {
    pollfd reply{.fd = socket_.get(), .events = POLLIN};
    return !isSent_ || poll(&reply, 1, 0) > 0;
  }
  /// Waits until the reply starts. False if the compiler died without having read the request.
  bool awaitReply() const {
    if (!isSent_) return false;
    char first = 0;
    while (recv(socket_.get(), &first, 1, MSG_PEEK) < 0) {
      if (errno != EINTR) return false;
    }
    return true;
  }

  std::string receive() const {
    std::optional<std::string> reply = receiveMessage(socket_.get());
    const std::string messages = takeMessages();
    if (reply) return std::move(*reply);
    if (messages == kOtherRevisionMessage)
      Refusal(Rule::CompilerFailed, CL_OUT_OF_RESOURCES, "{}", messages).help("start the program again").raise();
    if (const size_t mark = messages.rfind(kLimitMark); mark != std::string::npos)
      rules::compilerLimit(messages.substr(mark + kLimitMark.size())).raise();
    if (const size_t mark = messages.rfind(kUlimitMark); mark != std::string::npos)
      rules::compilerUlimit(messages.substr(mark + kUlimitMark.size())).raise();
    if (const std::string limits = limitsBehind(ENOMEM); !hasStarted_ && !limits.empty())
      rules::compilerUlimit("Clarify's compiler has too little memory to start" + limits).excerpt(messages).raise();
    Refusal(Rule::CompilerFailed, CL_OUT_OF_RESOURCES, "Clarify's compiler stopped before it had finished{}",
            limitsBehind(ENOMEM))
        .excerpt(messages)
        .help(
            "unless it was killed or ran out of memory, this is a fault in Clarify: please report it with the kernel's "
            "source")
        .raise();
  }

 private:
  std::string takeMessages() const {
    std::string messages;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = read(messages_.get(), block.data(), block.size())) > 0;)
      messages.append(block.data(), count);
    return messages;
  }

  KeptDescriptor messages_;
  KeptDescriptor socket_;
  pid_t owner_ = getpid();
  bool hasStarted_ = false;
  bool isSent_ = false;
};

namespace {

class IdleConnections {
 public:
  static IdleConnections& instance() {
    static const Immortal<IdleConnections> idle;
    return *idle;
  }

  /// Starts a compiler if none is idle.
  std::unique_ptr<Connection> take() {
    std::unique_lock lock(mutex_);
    std::erase_if(idle_, [](const auto& connection) { return !connection->isOurs(); });
    if (idle_.empty()) return lock.unlock(), std::make_unique<Connection>();
    std::unique_ptr<Connection> connection = std::move(idle_.back());
    idle_.pop_back();
    return connection;
  }

  void giveBack(std::unique_ptr<Connection> connection) {
    constexpr size_t kMostKept = 4;
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMostKept) idle_.push_back(std::move(connection));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> idle_;
};

}  // namespace

const std::string& compilerIdentity() {
  static const Immortal<std::string> identity(digestOfNotes());
  return *identity;
}

std::string askCompiler(const std::string& request) { return PendingReply(request).take(); }

PendingReply::PendingReply(std::string request)
    : request_(std::move(request)), connection_(IdleConnections::instance().take()) {
  connection_->send(request_);
}

PendingReply::~PendingReply() = default;

bool PendingReply::isReady() const { return !connection_->isOurs() || connection_->isReady(); }

std::string PendingReply::take() {
  // A compiler that ended while it was idle is replaced.
  if (!connection_->isOurs() || !connection_->awaitReply()) {
    connection_ = std::make_unique<Connection>();
    connection_->send(request_);
  }
  std::string reply = connection_->receive();
  IdleConnections::instance().giveBack(std::move(connection_));
  return reply;
}

}  // namespace clarify::toolchain
