#include "compiler/frontend/source_files.hpp"

#include <llvm/Support/Path.h>

#include "compiler/embedded_files.hpp"
#include "compiler/frontend/clang_arguments.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/prelude.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The working directory while a binary is rebuilt from its recorded files. It is deep, so that paths with different
/// numbers of leading `..` stay distinct.
constexpr StringLiteral kReplayDirectory = "/r/e/p/l/a/y/e/d/f/i/l/e/s";

class RecordingDisk final : public vfs::ProxyFileSystem {
 public:
  RecordingDisk(FileContents& read, std::vector<std::string>& missing)
      : ProxyFileSystem(vfs::createPhysicalFileSystem().release()), read_(read), missing_(missing) {}

  // LLVM's own working directory must have a real path, which a deleted one lacks. So it is kept here.
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return directory_; }
  std::error_code setCurrentWorkingDirectory(const Twine& path) override {
    directory_ = path.str();
    return {};
  }

  ErrorOr<vfs::Status> status(const Twine& path) override {
    const auto result = ProxyFileSystem::status(onDisk(path));
    if (result) return vfs::Status::copyWithNewName(*result, path);
    missing_.push_back(path.str());
    // A folder that may not be searched must not end the search in the others.
    if (result.getError() == std::errc::permission_denied) return std::errc::no_such_file_or_directory;
    return result.getError();
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine& path) override {
    const auto kind = status(path);
    if (!kind) return kind.getError();
    if (!kind->isRegularFile()) return std::errc::no_such_file_or_directory;
    auto contents = getUnderlyingFS().getBufferForFile(onDisk(path));
    if (!contents) return contents.getError();
    // The compiler gets the very bytes that were recorded, even if the file is being edited.
    const std::string& kept = read_.try_emplace(path.str(), (*contents)->getBuffer()).first->second;
    return std::make_unique<KeptFile>(vfs::Status::copyWithNewSize(*kind, kept.size()), kept);
  }

 private:
  class KeptFile final : public vfs::File {
   public:
    KeptFile(vfs::Status status, StringRef contents) : status_(std::move(status)), contents_(contents) {}
    ErrorOr<vfs::Status> status() override { return status_; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine& name, int64_t /*size*/, bool /*terminated*/,
                                                     bool /*isVolatile*/) override {
      return MemoryBuffer::getMemBuffer(contents_, name.str());
    }
    std::error_code close() override { return {}; }

   private:
    vfs::Status status_;
    StringRef contents_;
  };

  std::string onDisk(const Twine& path) const {
    return sys::path::is_absolute(path) ? path.str() : (directory_ + "/" + path).str();
  }

  std::string directory_ = "/";
  FileContents& read_;
  std::vector<std::string>& missing_;
};

/// Neither file system looks at the folder, so this cannot fail.
void enter(vfs::FileSystem& files, const Twine& folder) {
  [[maybe_unused]] const std::error_code ignored = files.setCurrentWorkingDirectory(folder);
}

IntrusiveRefCntPtr<vfs::FileSystem> withEmbeddedHeaders(IntrusiveRefCntPtr<vfs::FileSystem> files,
                                                        const FileContents& headers) {
  if (headers.empty()) return files;
  auto overlay = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(std::move(files));
  auto embedded = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  overlay->pushOverlay(embedded);
  // With a working directory of its own, this layer answers alike in every directory and when a binary is rebuilt.
  enter(*embedded, kEmbeddedFolder);
  for (const auto& [name, contents] : headers) embedded->addFile(name, 0, MemoryBuffer::getMemBuffer(contents, name));
  enter(*embedded, kReplayDirectory);
  return overlay;
}

}  // namespace

IntrusiveRefCntPtr<vfs::FileSystem> createSourceFiles(SourceUnit& unit, const std::string& workingDirectory,
                                                      std::vector<std::string>& missing) {
  auto memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  IntrusiveRefCntPtr<vfs::FileSystem> files = memory;
  if (workingDirectory.empty()) {
    enter(*memory, kReplayDirectory);
  } else {
    auto overlay =
        makeIntrusiveRefCnt<vfs::OverlayFileSystem>(makeIntrusiveRefCnt<RecordingDisk>(unit.includedFiles, missing));
    overlay->pushOverlay(memory);
    enter(*overlay, workingDirectory);
    files = overlay;
  }
  const auto add = [&](const Twine& path, StringRef contents) {
    memory->addFile(path, 0, MemoryBuffer::getMemBuffer(contents, path.str()));
  };
  add(kSourceName, unit.source);
  add(Twine(kSystemFolder) + "opencl-c-base.h", baseHeader());
  add(Twine(kSystemFolder) + "opencl-c.h", fullHeader());
  memory->addFile(Twine(kSystemFolder) + kPreludeName, 0, MemoryBuffer::getMemBufferCopy(preludeFor(unit)));
  for (const auto& [path, contents] : unit.includedFiles) add(path, contents);
  return withEmbeddedHeaders(files, unit.embeddedHeaders);
}

}  // namespace clarify::compiler
