#include "checker/host_layouts.hpp"

#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace clarify::checker {
namespace {

struct Habit {
  bool hasShortTriples;
  bool isPacked;
  std::string_view cause;
};

constexpr std::array<Habit, 4> kHabits = {{
    {false, false, "if vectors are aligned only like their components"},
    {true, false, "if a vector of three has no fourth place"},
    {false, true, "without padding between members"},
    {true, true, "without any padding"},
}};

uint64_t alignUp(uint64_t offset, uint64_t alignment) { return divideRoundingUp(offset, alignment) * alignment; }

uint64_t sizeUnder(const Habit& habit, const Pointee& pointee) {
  uint64_t size = 0;
  uint64_t alignment = 1;
  for (const Member& member : pointee.members) {
    const uint64_t step = habit.isPacked ? 1 : member.scalarBytes;
    const bool isShort = habit.hasShortTriples && member.lanes == 3;
    size = alignUp(size, step) + (isShort ? member.field.size / 4 * 3 : member.field.size);
    alignment = std::max(alignment, step);
  }
  return alignUp(size, alignment);
}

}  // namespace

std::vector<HostLayout> hostLayoutsOf(const Pointee& pointee) {
  std::vector<HostLayout> layouts;
  for (const Habit& habit : kHabits) {
    const uint64_t size = sizeUnder(habit, pointee);
    if (size != 0 && size < pointee.size && std::ranges::count(layouts, size, &HostLayout::size) == 0)
      layouts.push_back({size, habit.cause});
  }
  return layouts;
}

std::vector<bool> paddingOf(const Pointee& pointee) {
  std::vector<bool> isPadding(pointee.size, true);
  for (const Member& member : pointee.members) {
    for (uint64_t byte = 0; byte < member.field.size; ++byte)
      isPadding[member.field.offset + byte] = member.lanes == 3 && byte / member.scalarBytes % 4 == 3;
  }
  return isPadding;
}

std::vector<std::string> describeLayout(const Pointee& pointee) {
  std::vector<std::string> lines;
  uint64_t end = 0;
  const auto addPadding = [&](uint64_t next) {
    if (next > end)
      lines.push_back(format("offset {}: {} byte{} of padding", end, next - end, next - end == 1 ? "" : "s"));
  };
  for (const Member& member : pointee.members) {
    const Field& field = member.field;
    addPadding(field.offset);
    lines.push_back(format("offset {}: {} {}, {} byte{}", field.offset, field.type, field.name, field.size,
                           field.size == 1 ? "" : "s"));
    end = field.offset + field.size;
  }
  addPadding(pointee.size);
  return lines;
}

}  // namespace clarify::checker
