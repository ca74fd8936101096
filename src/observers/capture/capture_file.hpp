#pragma once

#include "observers/capture/description.hpp"
#include "rules/byte_ranges.hpp"
#include "support/file.hpp"

// A capture is a header and a row of chunks, each with a checksum. docs/capture.md describes them.

namespace clarify::capture {

inline constexpr std::string_view kFileExtension = ".capture";

/// Memory is stored and moved in pieces of this size, which hold whole pixels and vectors of any kind.
inline constexpr size_t kPieceBytes = size_t{3} << 18;

inline size_t pieceCount(const Block& block) { return (block.facts.size + kPieceBytes - 1) / kPieceBytes; }
inline Range pieceRange(const Block& block, size_t piece) {
  return {piece * kPieceBytes, std::min(block.facts.size, (piece + 1) * kPieceBytes)};
}

/// Gets the description, each piece of each block in order, and then perhaps each piece again and the ending. A reader
/// sees only what was written before the last `commit`. The functions throw std::system_error.
class CaptureWriter {
 public:
  CaptureWriter(FileDescriptor file, const Description& description);

  /// `unwritten` is counted from the start of the piece.
  void addInput(std::string_view bytes, const Ranges& unwritten);
  void addOutput(std::string_view bytes);
  void addUnchangedOutput();
  void addEnding(const Ending& ending);
  void commit();

 private:
  void addChunk(std::string_view tag, std::string_view payload);

  FileDescriptor file_;
  uint64_t length_ = 0;
  std::vector<std::string> inputDigests_;
  size_t outputs_ = 0;
};

class CaptureReader {
 public:
  /// Checks the whole file. Throws std::runtime_error with its name and what is wrong with it.
  explicit CaptureReader(const std::filesystem::path& path);
  CaptureReader(FileDescriptor file, std::string name);

  const Description& description() const { return description_; }
  /// Nothing if the launch was not seen to end, as after a crash.
  const std::optional<Ending>& ending() const { return ending_; }
  bool hasOutputs() const { return ending_ && ending_->status == CL_COMPLETE; }

  std::string input(size_t block, size_t piece) const;
  std::string output(size_t block, size_t piece) const;
  /// The bytes that nothing had written before the launch, if that was known. They are counted from the piece's start.
  Ranges unwritten(size_t block, size_t piece) const;

 private:
  /// Where the payload of a chunk lies in the file.
  using Payload = Range;
  struct Piece {
    Payload unwritten;
    Payload input;
    Payload output;
  };

  [[noreturn]] void refuse(std::string_view cause) const;
  std::string read(Range range) const;
  void readHeader();
  bool isNext(std::string_view tag) const;
  /// Checks the next chunk and steps over it.
  Payload take(std::string_view tag, size_t mostBytes);
  Payload takePiece(std::string_view tag, size_t size);
  void readInputs();
  void readOutputs();
  template <class Decode>
  auto takeRecord(std::string_view tag, Decode decode);

  FileDescriptor file_;
  std::string name_;
  uint64_t length_ = 0;
  uint64_t position_ = 0;
  Description description_;
  std::optional<Ending> ending_;
  std::vector<std::vector<Piece>> pieces_;  ///< For each block.
};

}  // namespace clarify::capture
