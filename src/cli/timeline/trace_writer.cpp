#include "cli/timeline/trace_writer.hpp"

#include <fcntl.h>

#include "support/text.hpp"

namespace clarify::cli {

TraceWriter::TraceWriter(std::filesystem::path path)
    : path_(std::move(path)), file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) throwSystemError(format("cannot write {}", path_.native()));
}

void TraceWriter::write(std::string_view text) {
  constexpr size_t kBufferBytes = 1 << 16;
  buffer_ += text;
  if (buffer_.size() >= kBufferBytes) flush();
}

void TraceWriter::flush() {
  if (!writeAll(file_.get(), buffer_)) throwSystemError(format("cannot write {}", path_.native()));
  buffer_.clear();
}

}  // namespace clarify::cli
