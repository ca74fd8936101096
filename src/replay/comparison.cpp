#include "replay/comparison.hpp"

namespace clarify::replay {
namespace {

using capture::Argument;
using capture::Description;

/// A part of a block, seen as the elements of one argument.
class Output {
 public:
  Output(std::string name, const MemoryFacts& facts, const rules::ElementLayout& element,
         const rules::Tolerance& tolerance)
      : name_(std::move(name)), facts_(facts), differences_(element, tolerance) {}

  Range range() const { return {facts_.rootOffset, facts_.rootOffset + facts_.size}; }

  /// The pieces come in order. An element that reaches into the next one is held back until then.
  void compare(Range piece, const ReplayedMemory::Results& results) {
    const size_t begin = std::max(piece.begin, range().begin);
    const size_t end = std::min(piece.end, range().end);
    if (begin >= end) return;
    held_.captured.append(results.captured, begin - piece.begin, end - begin);
    held_.replayed.append(results.replayed, begin - piece.begin, end - begin);
    const size_t size = held_.captured.size();
    const size_t ready = end == range().end ? size : size - size % differences_.layout().size;
    differences_.compare(end - range().begin - size, std::as_bytes(std::span(held_.captured).first(ready)),
                         std::as_bytes(std::span(held_.replayed).first(ready)));
    held_.captured.erase(0, ready);
    held_.replayed.erase(0, ready);
  }

  /// Such bytes may be parts of numbers whose type is not known.
  bool differsInBytes() const {
    const auto isByte = [&](const rules::Differences::Example& example) {
      const auto& scalars = differences_.layout().scalars;
      return std::ranges::find(scalars, example.member, &rules::ElementLayout::Scalar::name)->type.bytes == 1;
    };
    return !facts_.isImage() && std::ranges::any_of(differences_.examples(), isByte);
  }

  std::string describe() const {
    const size_t count = differences_.count();
    if (count == 0) return {};
    const rules::ElementLayout& element = differences_.layout();
    const size_t total =
        facts_.isImage() ? volumeOf(facts_.image.size) : (facts_.size + element.size - 1) / element.size;
    std::string text = format("{} differs in {} of its {} {} ({}):\n", printable(name_), count, total,
                              facts_.isImage() ? "pixels" : "elements", printable(element.type));
    for (const auto& [index, member, captured, replayed] : differences_.examples())
      text += format("  {}{}: captured {}, replayed {}\n", placeOf(index), printable(member), captured, replayed);
    const size_t more = count - differences_.examples().size();
    return more == 0 ? text : format("{}  and {} more\n", text, more);
  }

 private:
  std::string placeOf(size_t index) const {
    if (!facts_.isImage()) return format("[{}]", index);
    const size_t width = facts_.image.rowPitch / facts_.image.pixelBytes;
    std::vector<size_t> coordinates = {index % width};
    if (hasRows(facts_.type)) coordinates.push_back(index / width % facts_.image.size[1]);
    if (hasSlices(facts_.type)) coordinates.push_back(index / width / facts_.image.size[1]);
    return format("({})", join(coordinates, ", "));
  }

  std::string name_;
  MemoryFacts facts_;
  rules::Differences differences_;
  ReplayedMemory::Results held_;
};

/// What a pointer points to is taken to end where the next argument's starts.
MemoryFacts partBehind(const Argument& pointer, const Description& description) {
  size_t end = description.blocks[pointer.index].facts.size;
  for (const Argument& other : description.arguments) {
    if (other.kind == Argument::Kind::Pointer && other.index == pointer.index && other.number > pointer.number)
      end = std::min<size_t>(end, other.number);
  }
  return {.size = end - pointer.number, .rootOffset = pointer.number};
}

/// Nothing if the argument is no memory.
std::optional<capture::View> viewOf(const Argument& argument, const Description& description) {
  switch (argument.kind) {
    case Argument::Kind::Block: return capture::View{argument.index, description.blocks[argument.index].facts};
    case Argument::Kind::View: return description.views[argument.index];
    case Argument::Kind::Pointer: return capture::View{argument.index, partBehind(argument, description)};
    default: return std::nullopt;
  }
}

std::vector<Output> outputsIn(size_t index, const Description& description, const rules::Tolerance& tolerance) {
  const capture::Block& block = description.blocks[index];
  std::vector<Output> outputs;
  size_t firstNamed = block.facts.size;
  for (size_t i = 0; i < description.arguments.size(); ++i) {
    const Argument& argument = description.arguments[i];
    const std::optional<capture::View> view = viewOf(argument, description);
    if (!view || view->block != index) continue;
    const Range range{view->facts.rootOffset, view->facts.rootOffset + view->facts.size};
    if (std::ranges::count(outputs, range, &Output::range) != 0) continue;
    firstNamed = std::min(firstNamed, range.begin);
    outputs.emplace_back(argument.name.empty() ? format("argument {}", i) : format("argument '{}'", argument.name),
                         view->facts, argument.element, tolerance);
  }
  if (firstNamed != 0) {
    outputs.emplace_back(format("the {} that was at {:#x}", nameOf(block.kind), block.address),
                         MemoryFacts{.size = firstNamed}, rules::layoutOf(rules::ScalarType()), tolerance);
  }
  return outputs;
}

}  // namespace

std::string describeDifferences(const Description& description, ReplayedMemory& memory,
                                const rules::Tolerance& tolerance) {
  std::string text;
  bool differsInBytes = false;
  for (size_t index = 0; index < description.blocks.size(); ++index) {
    const capture::Block& block = description.blocks[index];
    std::vector<Output> outputs = outputsIn(index, description, tolerance);
    for (size_t piece = 0; piece < pieceCount(block); ++piece) {
      const ReplayedMemory::Results results = memory.resultsOf(index, piece);
      for (Output& output : outputs) output.compare(pieceRange(block, piece), results);
    }
    for (const Output& output : outputs) text += output.describe();
    differsInBytes |= std::ranges::any_of(outputs, &Output::differsInBytes);
  }
  if (differsInBytes && tolerance.relative != 0) {
    text +=
        "note: --tolerance does not apply to memory that is compared as bytes\n"
        "help: if it holds floating-point numbers, replay on Clarify's own driver, which knows typedefs and structs; "
        "if it is still bytes there, declare the parameter as a pointer to those numbers in a file for --source\n";
  }
  if (!text.empty() && memory.hasLeftGaps())
    text += "note: bytes that nothing had written hold other values here than in the capture\n";
  return text;
}

}  // namespace clarify::replay
