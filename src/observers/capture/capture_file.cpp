#include "observers/capture/capture_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <cstring>

#include "support/digest.hpp"

namespace clarify::capture {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 8> kMagic = {'C', 'L', 'A', 'R', 'I', 'C', 'A', 'P'};
constexpr uint64_t kFormat = 1;

struct FileHeader {
  std::array<char, 8> magic = kMagic;
  uint64_t format = kFormat;
  /// How much of the file is finished. This tells a file that was cut short from one whose launch has never ended.
  uint64_t length = 0;
};

struct ChunkHeader {
  std::array<char, 8> tag;
  uint64_t length;
  std::array<char, kDigestLength> checksum;
};

constexpr std::string_view kDescriptionTag = "LAUNCH  ";
constexpr std::string_view kUnwrittenTag = "UNWRITTN";
constexpr std::string_view kInputTag = "INPUT   ";
constexpr std::string_view kOutputTag = "OUTPUT  ";
constexpr std::string_view kEndingTag = "ENDING  ";

constexpr size_t kMostRecordBytes = size_t{1} << 30;
/// A replay makes a call for each, so further ones in a piece count as written.
constexpr size_t kMostUnwrittenRanges = 1024;

template <class Plain>
std::string_view bytesOf(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain>
Plain valueIn(std::string_view bytes) {
  std::array<char, sizeof(Plain)> whole{};
  bytes.copy(whole.data(), whole.size());
  return std::bit_cast<Plain>(whole);
}

template <size_t kSize>
std::string_view textOf(const std::array<char, kSize>& field) {
  return {field.data(), kSize};
}

/// It covers the chunk's place too, so that chunks cannot change places unnoticed.
std::string checksumOf(std::string_view tag, uint64_t position, std::string_view payload) {
  return digest({tag, bytesOf(position), payload});
}

bool isAllZero(std::string_view bytes) {
  return bytes.front() == '\0' && bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

/// A named pipe must not make this wait.
FileDescriptor openForReading(const std::filesystem::path& path) {
  FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) throwSystemError(format("cannot open {}", printable(path.native())));
  return file;
}

}  // namespace

CaptureWriter::CaptureWriter(FileDescriptor file, const Description& description) : file_(std::move(file)) {
  if (!writeAll(file_.get(), bytesOf(FileHeader()))) throwSystemError("cannot write the file");
  length_ = sizeof(FileHeader);
  addChunk(kDescriptionTag, toRecord(description));
}

void CaptureWriter::addChunk(std::string_view tag, std::string_view payload) {
  ChunkHeader header{.length = payload.size()};
  std::ranges::copy(tag, header.tag.begin());
  std::ranges::copy(checksumOf(tag, length_, payload), header.checksum.begin());
  if (!writeAll(file_.get(), bytesOf(header)) || !writeAll(file_.get(), payload))
    throwSystemError("cannot write the file");
  length_ += sizeof header + payload.size();
}

void CaptureWriter::addInput(std::string_view bytes, const Ranges& unwritten) {
  if (!unwritten.empty()) {
    addChunk(kUnwrittenTag, {reinterpret_cast<const char*>(unwritten.data()),
                             std::min(unwritten.size(), kMostUnwrittenRanges) * sizeof(Range)});
  }
  inputDigests_.push_back(digest({bytes}));
  addChunk(kInputTag, isAllZero(bytes) ? "" : bytes);
}

void CaptureWriter::addOutput(std::string_view bytes) {
  addChunk(kOutputTag, digest({bytes}) == inputDigests_.at(outputs_++) ? "" : bytes);
}

void CaptureWriter::addUnchangedOutput() {
  ++outputs_;
  addChunk(kOutputTag, "");
}

void CaptureWriter::addEnding(const Ending& ending) { addChunk(kEndingTag, toRecord(ending)); }

void CaptureWriter::commit() {
  if (pwrite(file_.get(), &length_, sizeof length_, offsetof(FileHeader, length)) != sizeof length_)
    throwSystemError("cannot write the file");
}

CaptureReader::CaptureReader(const std::filesystem::path& path) : CaptureReader(openForReading(path), path) {}

template <class Decode>
auto CaptureReader::takeRecord(std::string_view tag, Decode decode) {
  const std::string record = read(take(tag, kMostRecordBytes));
  try {
    return decode(record);
  } catch (const std::runtime_error& error) {
    refuse(format("is damaged: {}", printable(error.what())));
  }
}

CaptureReader::CaptureReader(FileDescriptor file, std::string name) : file_(std::move(file)), name_(std::move(name)) {
  readHeader();
  description_ = takeRecord(kDescriptionTag, descriptionFrom);
  readInputs();
  if (position_ == length_) return;
  ending_ = takeRecord(kEndingTag, endingFrom);
  if (hasOutputs()) readOutputs();
  if (position_ != length_) refuse(format("is damaged: it should end after {} bytes", position_));
}

void CaptureReader::refuse(std::string_view cause) const {
  throw std::runtime_error(format("{} {}", printable(name_), cause));
}

std::string CaptureReader::read(Range range) const {
  std::string bytes(range.size(), '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pread(file_.get(), bytes.data() + done, bytes.size() - done, static_cast<off_t>(range.begin + done));
    if (count < 0) throwSystemError(format("cannot read {}", printable(name_)));
    if (count == 0) refuse("was cut short while it was being read");
    done += count;
  }
  return bytes;
}

void CaptureReader::readHeader() {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0 || !S_ISREG(status.st_mode)) refuse("is not a file");
  const auto size = static_cast<uint64_t>(status.st_size);
  const std::string start = read({0, std::min(size, sizeof(FileHeader))});
  if (!textOf(kMagic).starts_with(start.substr(0, kMagic.size()))) refuse("is not a capture; --capture DIR makes one");
  if (size < sizeof(FileHeader)) refuse(format("is cut short: it has only {} bytes", size));
  const auto header = valueIn<FileHeader>(start);
  if (header.format > kFormat)
    refuse(format("needs a newer Clarify: it has format {}, and this one reads format {}", header.format, kFormat));
  if (header.format == 0) refuse("is damaged: it has format 0");
  if (header.length == 0) refuse("is cut short: its process ended before the inputs were written");
  if (header.length > size) refuse(format("is cut short: it has {} of its {} bytes", size, header.length));
  length_ = header.length;
  position_ = sizeof header;
}

bool CaptureReader::isNext(std::string_view tag) const {
  return position_ + sizeof(ChunkHeader) <= length_ && read({position_, position_ + tag.size()}) == tag;
}

CaptureReader::Payload CaptureReader::take(std::string_view tag, size_t mostBytes) {
  if (!isNext(tag)) refuse(format("is damaged: the part at byte {} is not the one that belongs there", position_));
  const uint64_t start = position_ + sizeof(ChunkHeader);
  const auto header = valueIn<ChunkHeader>(read({position_, start}));
  if (header.length > std::min<uint64_t>(mostBytes, length_ - start))
    refuse(format("is damaged: the part at byte {} is too long", position_));
  const Payload payload{start, start + header.length};
  if (checksumOf(tag, position_, read(payload)) != textOf(header.checksum))
    refuse(format("is damaged: bytes {} to {} do not match their checksum", position_, payload.end - 1));
  position_ = payload.end;
  return payload;
}

CaptureReader::Payload CaptureReader::takePiece(std::string_view tag, size_t size) {
  const Payload payload = take(tag, size);
  if (payload.size() != 0 && payload.size() != size)
    refuse(format("is damaged: the part that ends at byte {} is too short", payload.end));
  return payload;
}

void CaptureReader::readInputs() {
  for (const Block& block : description_.blocks) {
    std::vector<Piece>& pieces = pieces_.emplace_back();
    while (pieces.size() < pieceCount(block)) {
      const size_t size = pieceRange(block, pieces.size()).size();
      Piece& piece = pieces.emplace_back();
      if (isNext(kUnwrittenTag)) piece.unwritten = take(kUnwrittenTag, kMostUnwrittenRanges * sizeof(Range));
      piece.input = takePiece(kInputTag, size);
      size_t end = 0;
      for (const Range& range : unwritten(pieces_.size() - 1, pieces.size() - 1)) {
        if (range.begin < std::exchange(end, range.end) || range.begin >= range.end || range.end > size)
          refuse(format("is damaged: the ranges at byte {} are out of order", piece.unwritten.begin));
      }
    }
  }
}

void CaptureReader::readOutputs() {
  for (size_t block = 0; block < pieces_.size(); ++block) {
    for (size_t piece = 0; piece < pieces_[block].size(); ++piece)
      pieces_[block][piece].output = takePiece(kOutputTag, pieceRange(description_.blocks[block], piece).size());
  }
}

std::string CaptureReader::input(size_t block, size_t piece) const {
  std::string bytes = read(pieces_[block][piece].input);
  bytes.resize(pieceRange(description_.blocks[block], piece).size());
  return bytes;
}

std::string CaptureReader::output(size_t block, size_t piece) const {
  const Payload& payload = pieces_[block][piece].output;
  return payload.size() == 0 ? input(block, piece) : read(payload);
}

Ranges CaptureReader::unwritten(size_t block, size_t piece) const {
  const std::string bytes = read(pieces_[block][piece].unwritten);
  Ranges ranges(bytes.size() / sizeof(Range));
  bytes.copy(reinterpret_cast<char*>(ranges.data()), ranges.size() * sizeof(Range));
  return ranges;
}

}  // namespace clarify::capture
