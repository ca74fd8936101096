#include "debug/debug_group.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <thread>

#include "report/json.hpp"
#include "report/names.hpp"
#include "report/own_files.hpp"
#include "report/publish.hpp"
#include "support/file.hpp"

// gdb keeps breakpoints in these two, and reads their argument. They differ so that no linker folds them.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void clarifyDebugGroup(const char* json) {
  asm volatile("nop" : : "r"(json) : "memory");
}
extern "C" [[gnu::noinline, gnu::visibility("default")]] void clarifyDebugFinding(const char* json) {
  asm volatile("nop; nop" : : "r"(json) : "memory");
}

namespace clarify::debug {
namespace {

class Scheduler;

struct ItemThread : DebugItem {
  enum class State : uint8_t { Ready, Waiting, Finished };

  Scheduler* scheduler = nullptr;
  size_t index = 0;
  State state = State::Ready;
  uint32_t meeting = 0;  ///< Where it waits.
  std::condition_variable wake;
};

/// Lets one work-item run until it waits or ends, and then the next of its sub-group. When all of those wait, the ones
/// at the earliest meeting go on. Another sub-group gets its turn only when all of this one have ended or reached a
/// barrier of the whole group.
class Scheduler {
 public:
  Scheduler(std::deque<ItemThread>& items, size_t subGroupSize) : items_(items), subGroupSize_(subGroupSize) {}

  /// False if the group is given up before it starts.
  bool await(ItemThread& item) {
    std::unique_lock lock(mutex_);
    item.wake.wait(lock, [&] { return current_ == &item || isCancelled_; });
    return !isCancelled_;
  }

  void start() {
    const std::lock_guard lock(mutex_);
    give(&items_.front());
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    isCancelled_ = true;
    for (ItemThread& item : items_) item.wake.notify_one();
  }

  void pass(ItemThread& item, ItemThread::State state) {
    const std::lock_guard lock(mutex_);
    item.state = state;
    give(after(item));
  }

 private:
  void give(ItemThread* item) {
    current_ = item;
    if (item) item->wake.notify_one();
  }

  /// The first of these work-items that may run, if need be after those at the earliest meeting up to `last` are let
  /// go.
  ItemThread* nextAmong(size_t first, size_t end, uint32_t last) {
    using enum ItemThread::State;
    const std::ranges::subrange among(items_.begin() + static_cast<ptrdiff_t>(first),
                                      items_.begin() + static_cast<ptrdiff_t>(std::min(end, items_.size())));
    if (std::ranges::find(among, Ready, &ItemThread::state) == among.end()) {
      for (const ItemThread& item : among) {
        if (item.state == Waiting) last = std::min(last, item.meeting);
      }
      for (ItemThread& item : among) {
        if (item.state == Waiting && item.meeting == last) item.state = Ready;
      }
    }
    const auto found = std::ranges::find(among, Ready, &ItemThread::state);
    return found == among.end() ? nullptr : &*found;
  }

  ItemThread* after(const ItemThread& item) {
    const size_t first = item.index - item.index % subGroupSize_;
    ItemThread* neighbour = nextAmong(first, first + subGroupSize_, kGroupMeeting - 1);
    return neighbour ? neighbour : nextAmong(0, items_.size(), kGroupMeeting);
  }

  std::deque<ItemThread>& items_;
  size_t subGroupSize_;
  std::mutex mutex_;
  ItemThread* current_ = nullptr;
  bool isCancelled_ = false;
};

void waitAtMeeting(DebugItem* caller, uint32_t meeting) {
  ItemThread& item = *static_cast<ItemThread*>(caller);
  item.meeting = meeting;
  item.scheduler->pass(item, ItemThread::State::Waiting);
  item.scheduler->await(item);
}

void runItem(ItemThread& item, DebugEntry* entry) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, reinterpret_cast<void**>(&item.stack), &item.stackBytes);
    pthread_attr_destroy(&attributes);
  }
  if (!item.scheduler->await(item)) return;
  entry(&item);
  item.scheduler->pass(item, ItemThread::State::Finished);
}

/// Fills in what the work-item's get_* functions return, and gives its global id.
std::vector<uint64_t> answerQueries(ItemThread& item, const checker::LaunchContext& context, const Size3& group) {
  const LaunchBlock& launch = context.launch;
  const Size3 size = context.sizeOfGroup(group);
  const Size3 local = checker::placeOf(item.index, size);
  std::vector<uint64_t> global;
  for (size_t d = 0; d < 4; ++d) {
    using Answers = std::array<uint64_t, kWorkItemQueries.size()>;
    if (d < 3) global.push_back(launch.globalOffset[d] + group[d] * launch.groupSize[d] + local[d]);
    const Answers answers = d == 3 ? Answers{0, 1, 1, 0, 1, 0, 1, 0}
                                   : Answers{local[d],
                                             size[d],
                                             launch.groupSize[d],
                                             group[d],
                                             launch.groupCount[d],
                                             global[d],
                                             launch.globalSize[d],
                                             launch.globalOffset[d]};
    for (size_t query = 0; query < answers.size(); ++query) item.answers[query][d] = answers[query];
  }
  global.resize(launch.dimensions);
  return global;
}

void storeSources(const Module& module, const std::filesystem::path& folder) {
  for (const SourceUnit& unit : module.units) {
    const std::filesystem::path path = folder / sourceFileName(unit.source);
    if (!std::filesystem::exists(path)) writeFile(path, unit.source);
  }
}

}  // namespace

std::optional<checker::WorkItem> DebuggedLaunch::itemWithId(const Size3& id) const {
  checker::WorkItem who;
  for (size_t d = 3; d-- > 0;) {
    const uint64_t index = id[d] - launch_.globalOffset[d];
    if (index >= launch_.globalSize[d]) return std::nullopt;
    const uint64_t group = index / launch_.groupSize[d];
    who.group = who.group * launch_.groupCount[d] + group;
    who.item = who.item * std::min(launch_.groupSize[d], launch_.globalSize[d] - group * launch_.groupSize[d]) +
               index % launch_.groupSize[d];
  }
  return who;
}

void DebuggedLaunch::chooseFromOptions(const KernelInfo& kernel) {
  Size3 id = launch_.globalOffset;
  std::ranges::copy(options_.item, id.begin());
  chosen_ = itemWithId(id);
  if (chosen_) return;
  publish(
      {.rule = Rule::BadSetting,
       .message = format("this launch of '{}' has no work-item {} to stop at", kernel.name, join(options_.item, ",")),
       .notes = {format("its global size is {}", join(launch_.globalSize, ","))}});
}

void DebuggedLaunch::grantRequest() {
  chosen_ = itemWithId(request_.id);
  request_.isSet = 0;
}

void DebuggedLaunch::runGroup(DebugEntry* entry, const checker::LaunchContext& context) const {
  const checker::WorkItem chosen = chosen_.value_or(checker::WorkItem());
  const LaunchBlock& block = context.launch;
  const Size3 group = checker::placeOf(chosen.group, block.groupCount);
  const Size3 size = context.sizeOfGroup(group);
  std::deque<ItemThread> items(volumeOf(size));
  Scheduler scheduler(items, context.subGroupWidth());
  std::vector<uint64_t> exchangeArea(kMaxGroupSize);
  std::vector<std::byte> subGroupArea(kMaxGroupSize * kExchangeBytes);
  nlohmann::json facts = {
      {"kernel", context.kernel.name}, {"chosen", chosen.item},    {"request", reinterpret_cast<uintptr_t>(&request_)},
      {"offset", block.globalOffset},  {"size", block.globalSize}, {"images", nlohmann::json::array()}};
  for (const auto& [pixels, format, pixelBytes] : images_) {
    facts["images"].push_back({{"pixels", reinterpret_cast<uintptr_t>(pixels)},
                               {"order", constantName(format.image_channel_order)},
                               {"type", constantName(format.image_channel_data_type)},
                               {"pixel_bytes", pixelBytes}});
  }
  storeSources(context.module, options_.folder);
  std::vector<std::jthread> threads;
  try {
    for (ItemThread& item : items) {
      static_cast<DebugItem&>(item) = {.launch = &block,
                                       .localMemory = context.localMemory,
                                       .exchangeArea = exchangeArea.data(),
                                       .subGroupArea = subGroupArea.data(),
                                       .linearId = static_cast<uint32_t>(threads.size()),
                                       .groupItems = static_cast<uint32_t>(items.size()),
                                       .wait = waitAtMeeting};
      item.scheduler = &scheduler;
      item.index = threads.size();
      facts["ids"].push_back(answerQueries(item, context, group));
      threads.emplace_back(runItem, std::ref(item), entry);
      pthread_setname_np(threads.back().native_handle(), format("local id {}", item.index).c_str());
    }
    clarifyDebugGroup(facts.dump().c_str());
  } catch (const std::exception&) {
    scheduler.cancel();
    throw;
  }
  scheduler.start();
}

void DebuggedLaunch::announce(Report finding, const checker::WorkItem& who,
                              const checker::LaunchContext& context) const {
  locateInOwnFiles(finding);
  const Size3 group = checker::placeOf(who.group, launch_.groupCount);
  Size3 id = checker::placeOf(who.item, context.sizeOfGroup(group));
  for (size_t d = 0; d < 3; ++d) id[d] += launch_.globalOffset[d] + group[d] * launch_.groupSize[d];
  const SourcePlace place = finding.places.empty() ? SourcePlace() : finding.places.front();
  FilePlace shown = place.shown();
  if (shown.file == kProgramTextName && place.program) shown.file = sourceFileName(*place.program);
  const nlohmann::json facts = {{"text", toText(finding)},
                                {"rule", infoOf(finding.rule).name},
                                {"message", finding.message},
                                {"file", shown.file},
                                {"line", shown.line},
                                {"id", id},
                                {"request", reinterpret_cast<uintptr_t>(&request_)}};
  clarifyDebugFinding(toLine(facts).c_str());
}

}  // namespace clarify::debug
