#include "checker/local_screen.hpp"

namespace clarify::checker {

LocalScreen::LocalScreen(const LaunchContext& context, ObjectTable& objects, CheckSet checks)
    : checksUnwritten_(checks.has(Check::Uninitialised) && context.launch.localBytes != 0),
      memory_(context.localMemory),
      marks_(checksUnwritten_ ? context.launch.localBytes + 2 * kLocalMargin : 0),
      marksDistance_(static_cast<ptrdiff_t>(reinterpret_cast<uintptr_t>(marks_.data()) + kLocalMargin -
                                            reinterpret_cast<uintptr_t>(memory_))),
      objects_(objects.namedCount()) {
  for (uint32_t number = 0; number < objects_.size() && checks.has(Check::Races); ++number) {
    const TrackedObject& tracked = *objects.find(number);
    if (tracked.space != MemorySpace::Local || !tracked.base) continue;
    const size_t granules = tracked.granules.countIn(tracked.size);
    Object& object = objects_[number] = {tracked.base, tracked.size, std::vector<uint32_t>(2 * granules)};
    object.sheet = {object.stamps.data(), object.stamps.data() + granules, 0, tracked.granules};
  }
}

void LocalScreen::beginGroup() {
  passBarrier();
  if (checksUnwritten_) std::fill(marks_.begin() + kLocalMargin, marks_.end() - kLocalMargin, kUnwritten);
}

void LocalScreen::passBarrier() {
  identity_ = layout_.identity(0, ++epoch_);
  if (identity_ != 0) return;
  for (Object& object : objects_) std::ranges::fill(object.stamps, 0);
  identity_ = layout_.identity(0, ++epoch_);
}

void LocalScreen::mark(const TrackedObject& object, Range bytes, bool isUnwritten) {
  if (checksUnwritten_)
    std::fill_n(marksOf(object.base + bytes.begin), bytes.size(), isUnwritten ? kUnwritten : std::byte());
}

void LocalScreen::forget(const TrackedObject& object, Range bytes, uint32_t item) {
  const StampSheet& sheet = objects_[object.number].sheet;
  if (!sheet.writers) return;
  const auto isOwn = [own = stampOf(item)](uint32_t stamp) { return (stamp ^ own) < StampLayout::kManyItems; };
  for (uint32_t* stamps : {sheet.writers, sheet.others})
    std::replace_if(stamps + (bytes.begin >> sheet.granules.shift), stamps + sheet.granules.countIn(bytes.end), isOwn,
                    0);
}

}  // namespace clarify::checker
