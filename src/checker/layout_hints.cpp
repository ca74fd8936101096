#include "checker/layout_hints.hpp"

#include <cstring>

#include "checker/element_guess.hpp"
#include "checker/host_layouts.hpp"
#include "support/arithmetic.hpp"
#include "support/immortal.hpp"

namespace clarify::checker {
namespace {

/// The bytes of an argument, of which only the written ones mean anything.
struct Contents {
  bool isWritten(size_t offset, size_t count) const {
    const size_t start = bytes.data() - shadow.base + offset;
    return offset + count <= bytes.size() && !shadow.unwritten.intersects({start, start + count});
  }

  std::span<const std::byte> bytes;
  const Shadow& shadow;
};

/// Says which arguments of which launches are worth a look.
class Looks {
 public:
  bool mayTakeAnother(const std::shared_ptr<Shadow>& buffer, const std::string& kernel, const Parameter& parameter) {
    const std::lock_guard lock(mutex_);
    if (buffers_.size() >= sweepAt_) {
      std::erase_if(buffers_, [](const auto& entry) { return entry.first.expired(); });
      sweepAt_ = 2 * buffers_.size() + kMostLooks;
    }
    Buffer& known = buffers_[buffer];
    if (known.settledType == parameter.pointee.type) return false;
    unsigned& count = known.looks[{kernel, parameter.name}];
    if (count == kMostLooks) return false;
    ++count;
    return true;
  }

  void settle(const std::shared_ptr<Shadow>& buffer, const Parameter& parameter) {
    const std::lock_guard lock(mutex_);
    buffers_[buffer].settledType = parameter.pointee.type;
  }

 private:
  static constexpr unsigned kMostLooks = 4;

  struct Buffer {
    std::map<std::pair<std::string, std::string>, unsigned> looks;  ///< By kernel and parameter.
    std::string settledType;  ///< A kernel has written it as this type, or it has been reported as not holding it.
  };

  std::mutex mutex_;
  std::map<std::weak_ptr<Shadow>, Buffer, std::owner_less<>> buffers_;
  size_t sweepAt_ = 0;
};

Looks& looks() {
  static const Immortal<Looks> all;
  return *all;
}

/// Short runs from all over the buffer, so that neither a border nor a regular pattern fills the sample.
std::vector<uint64_t> sampleWords(const Contents& contents, const Pointee& pointee) {
  constexpr size_t kRuns = 16;
  constexpr size_t kWordsInRun = 16;
  const size_t total = contents.bytes.size() / sizeof(uint64_t);
  const size_t step = std::max(total / kRuns, kWordsInRun);
  const Member& member = pointee.members.front();
  std::vector<uint64_t> words;
  for (size_t run = 0; run < total; run += step) {
    for (size_t index = run; index < std::min(run + kWordsInRun, total); ++index) {
      const size_t offset = index * sizeof(uint64_t);
      const bool hasPadding = member.lanes == 3 && (offset + sizeof(uint64_t)) % (size_t{4} * member.scalarBytes) == 0;
      if (!hasPadding && contents.isWritten(offset, sizeof(uint64_t)))
        std::memcpy(&words.emplace_back(), &contents.bytes[offset], sizeof(uint64_t));
    }
  }
  return words;
}

/// The type of all numbers in the pointee, if they have one type of four or eight bytes, and leave no gaps.
std::optional<NumberType> numberTypeOf(const Pointee& pointee) {
  const Member& first = pointee.members.front();
  uint64_t size = 0;
  for (const Member& member : pointee.members) {
    if (member.kind != first.kind || member.scalarBytes != first.scalarBytes ||
        (member.lanes == 3 && pointee.members.size() > 1))
      return std::nullopt;
    size += member.field.size;
  }
  if (first.kind == NumberKind::None || first.scalarBytes < 4 || size != pointee.size) return std::nullopt;
  return NumberType{first.kind, first.scalarBytes};
}

std::string pluralOf(NumberType type) {
  if (type.kind == NumberKind::Integer) return format("{}-bit integers", 8 * type.bytes);
  return type.bytes == 4 ? "floats" : "doubles";
}

std::string firstNumbers(std::span<const std::byte> bytes, NumberType type) {
  constexpr size_t kShown = 4;
  std::vector<std::string> numbers;
  for (size_t at = 0; at + type.bytes <= bytes.size() && numbers.size() < kShown; at += type.bytes) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], type.bytes);
    numbers.push_back(textOf(word, type));
  }
  return join(numbers, ", ");
}

std::optional<Report> judgeElements(const Parameter& parameter, const Contents& contents) {
  const Pointee& pointee = parameter.pointee;
  const std::optional<NumberType> expected = numberTypeOf(pointee);
  if (!expected || !pointee.isComputedWith) return std::nullopt;
  const std::vector<uint64_t> words = sampleWords(contents, pointee);
  const std::optional<NumberType> found =
      guessOtherType(*expected, words, pointee.isStrided || pointee.size != expected->bytes);
  if (!found) return std::nullopt;
  const auto shown = std::as_bytes(std::span(std::ranges::find_if(words, std::identity()), words.end()));
  const bool areDenormal = expected->kind == NumberKind::Floating && found->kind == NumberKind::Integer;
  const char* hostType = expected->kind == NumberKind::Floating ? (expected->bytes == 4 ? "cl_float" : "cl_double")
                                                                : (expected->bytes == 4 ? "cl_int" : "cl_long");
  return Report{
      .rule = Rule::BufferElementType,
      .message =
          format("reads argument '{}' as {}, but it seems to hold {}", parameter.name, pointee.type, pluralOf(*found)),
      .notes = {format("as {}, some of its values are {}{}", pluralOf(*expected), areDenormal ? "the denormals " : "",
                       firstNumbers(shown, *expected)),
                format("as {}, they are {}", pluralOf(*found), firstNumbers(shown, *found))},
      .helps = {format("fill it with {} on the host, such as {} or NumPy's {}{}, or change the parameter's type",
                       pluralOf(*expected), hostType, expected->kind == NumberKind::Floating ? "float" : "int",
                       8 * expected->bytes)}};
}

void addLayout(Report& report, const Pointee& pointee, const HostLayout& host, std::string_view evidence) {
  report.notes.push_back(format("{} takes {} bytes in the kernel, but {} elements of {} bytes", pointee.type,
                                pointee.size, evidence, host.size));
  report.notes.push_back(format("on the host it takes {} bytes {}", host.size, host.cause));
  if (pointee.members.front().field.name.empty()) {
    const std::string scalar = pointee.type.substr(0, pointee.type.size() - 1);
    report.helps = {format("take a pointer to {} and use vload3 and vstore3, or give the host an array of cl_{}",
                           scalar, pointee.type)};
    return;
  }
  std::ranges::move(describeLayout(pointee), std::back_inserter(report.notes));
  report.helps = {"give the host's struct this layout, padding included; the cl_* types have the kernel's sizes"};
}

/// Compares the start of a buffer with the kernel's layout and with a host's.
class StrideSample {
 public:
  static constexpr size_t kMostElements = 64;
  static constexpr size_t kLargestElement = 1024;

  StrideSample(const Contents& contents, const Pointee& pointee) : contents_(contents), size_(pointee.size) {
    const auto isZero = [](std::byte byte) { return byte == std::byte{}; };
    size_t length = 0;
    while (length < kMostElements * size_ && contents.isWritten(length, 1)) ++length;
    while (length != 0 && isZero(contents.bytes[length - 1])) --length;
    bytes_ = contents.bytes.first(length);
    const std::vector<bool> isPadding = paddingOf(pointee);
    for (size_t start = 0; start + size_ <= length; start += size_) {
      bool isUsed = false;
      for (size_t byte = 0; byte < size_; ++byte) isUsed |= isPadding[byte] && !isZero(bytes_[start + byte]);
      usedPaddings_ += isUsed;
    }
  }

  /// Why the elements seem to have that size, if they do. Padding may hold anything, so data in it proves nothing
  /// alone.
  std::optional<std::string> evidenceFor(uint64_t stride, uint64_t workItems) const {
    const size_t elements = bytes_.size() / size_;
    if (usedPaddings_ == 0 || 4 * usedPaddings_ < elements) return std::nullopt;
    const double own = changeOver(size_);
    const double other = changeOver(stride);
    if (own < 0.8 * other) return std::nullopt;
    const size_t total = contents_.bytes.size();
    if (total % size_ != 0 && total % stride == 0) return format("the buffer's {} bytes are {}", total, total / stride);
    if (endsAfter(workItems, stride)) return format("the data ends after {}", workItems);
    if (elements >= kFewestElements && other < 0.75 * own && own - other >= 0.1) return "the data repeats like";
    return std::nullopt;
  }

 private:
  static constexpr size_t kFewestElements = 6;

  /// The share of the bytes that differ from the one that far ahead. It is least for the true size of an element.
  double changeOver(size_t distance) const {
    size_t changes = 0;
    for (size_t at = 0; at + distance < bytes_.size(); ++at) changes += bytes_[at] != bytes_[at + distance];
    return distance < bytes_.size() ? static_cast<double>(changes) / static_cast<double>(bytes_.size() - distance) : 1;
  }

  bool hasData(size_t offset, size_t count) const {
    for (size_t at = offset; at < offset + count; ++at) {
      if (contents_.isWritten(at, 1) && contents_.bytes[at] != std::byte{}) return true;
    }
    return false;
  }

  /// Whether there is room for an element for each work-item, but the data stops where that many smaller ones would.
  bool endsAfter(uint64_t count, uint64_t stride) const {
    if (count < kFewestElements || count > contents_.bytes.size() / size_) return false;
    const size_t end = count * stride;
    return hasData(end - stride, stride) && !hasData(end, std::min(count * size_ - end, kLargestElement));
  }

  const Contents& contents_;
  size_t size_;
  std::span<const std::byte> bytes_;
  size_t usedPaddings_ = 0;
};

std::optional<Report> judgeStride(const Parameter& parameter, const Contents& contents, uint64_t workItems) {
  const Pointee& pointee = parameter.pointee;
  const std::vector<HostLayout> layouts = hostLayoutsOf(pointee);
  if (layouts.empty() || pointee.size > StrideSample::kLargestElement) return std::nullopt;
  const StrideSample sample(contents, pointee);
  for (const HostLayout& host : layouts) {
    const std::optional<std::string> evidence = sample.evidenceFor(host.size, workItems);
    if (!evidence) continue;
    Report report{.rule = Rule::BufferLayout,
                  .message = format("reads argument '{}' as {} of {} bytes, but it seems to hold elements of {} bytes",
                                    parameter.name, pointee.type, pointee.size, host.size)};
    addLayout(report, pointee, host, *evidence);
    return report;
  }
  return std::nullopt;
}

}  // namespace

std::optional<LayoutHint> findLayoutHint(const KernelInfo& kernel, size_t parameter, std::span<const std::byte> bytes,
                                         const std::shared_ptr<Shadow>& shadow, uint64_t workItems) {
  const Parameter& described = kernel.parameters[parameter];
  const Pointee& pointee = described.pointee;
  if (!shadow || !pointee.isRead || pointee.isReinterpreted || !looks().mayTakeAnother(shadow, kernel.name, described))
    return std::nullopt;
  const Contents contents{bytes, *shadow};
  std::optional<Report> report = judgeElements(described, contents);
  if (!report) report = judgeStride(described, contents, workItems);
  if (!report) return std::nullopt;
  looks().settle(shadow, described);
  report->kernel = kernel.name;
  report->message = format("kernel '{}' {}", kernel.name, report->message);
  return LayoutHint{described.name, std::move(*report)};
}

std::vector<LayoutHint> findLayoutHints(const KernelInfo& kernel, std::span<const KernelObject> arguments,
                                        uint64_t workItems) {
  std::vector<LayoutHint> hints;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const KernelObject& object = arguments[i];
    if (!object.shadow) continue;
    const auto bytes = std::span(object.base, object.size).subspan(object.argumentOffset);
    if (auto hint = findLayoutHint(kernel, i, bytes, object.shadow, workItems)) hints.push_back(std::move(*hint));
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].shadow && kernel.parameters[i].mayBeWritten)
      looks().settle(arguments[i].shadow, kernel.parameters[i]);
  }
  return hints;
}

void addLayoutHints(std::vector<LayoutHint> hints, std::vector<Report>& findings) {
  // Numbers of another type overflow at once.
  if (!hints.empty()) std::erase_if(findings, [](const Report& finding) { return !finding.isError(); });
  for (auto& [argument, hint] : hints) {
    const std::string subject = format("argument '{}'", argument);
    const auto overrun = std::ranges::find_if(findings, [&](const Report& finding) {
      return finding.rule == Rule::OutOfBounds && finding.message.find(subject) != std::string::npos;
    });
    if (overrun == findings.end()) {
      // It comes first, since it may well have caused the others.
      findings.insert(findings.begin(), std::move(hint));
    } else if (overrun->helps != hint.helps) {
      overrun->notes.push_back(hint.message);
      std::ranges::move(hint.notes, std::back_inserter(overrun->notes));
      std::ranges::move(hint.helps, std::back_inserter(overrun->helps));
    }
  }
}

bool addLayoutAdvice(Report& overrun, const KernelInfo& kernel, std::string_view argument, uint64_t bufferBytes,
                     uint64_t neededBytes) {
  const auto parameter = std::ranges::find(kernel.parameters, argument, &Parameter::name);
  if (parameter == kernel.parameters.end() || parameter->pointee.isReinterpreted || neededBytes <= bufferBytes)
    return false;
  const Pointee& pointee = parameter->pointee;
  // An exact count of elements is better evidence than a size that merely divides.
  for (const bool isExact : {true, false}) {
    for (const HostLayout& host : hostLayoutsOf(pointee)) {
      const uint64_t count = divideRoundingUp(neededBytes, pointee.size);
      const bool fits =
          isExact ? bufferBytes == count * host.size
                  : bufferBytes % pointee.size != 0 && bufferBytes % host.size == 0 && bufferBytes >= count * host.size;
      if (!fits) continue;
      addLayout(overrun, pointee, host, format("the buffer's {} bytes are {}", bufferBytes, bufferBytes / host.size));
      return true;
    }
  }
  return false;
}

}  // namespace clarify::checker
