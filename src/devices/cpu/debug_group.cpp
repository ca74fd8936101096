#include "devices/cpu/debug_group.hpp"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <nlohmann/json.hpp>
#include <thread>

#include "report/publish.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"

// gdb keeps breakpoints in these two, and reads their argument. They differ so that no linker folds them.
extern "C" [[gnu::noinline, gnu::visibility("default")]] void clarifyDebugGroup(const char* json) {
  asm volatile("nop" : : "r"(json) : "memory");
}
extern "C" [[gnu::noinline, gnu::visibility("default")]] void clarifyDebugFinding(const char* text) {
  asm volatile("nop; nop" : : "r"(text) : "memory");
}

namespace clarify::cpu {
namespace {

class Turns;

struct Runner : DebugItem {
  enum class State : uint8_t { Ready, AtBarrier, Finished };

  Turns* turns = nullptr;
  size_t index = 0;
  State state = State::Ready;
  std::condition_variable wake;
};

/// One work-item runs until it waits or ends. Those of a sub-group go round until all have.
class Turns {
 public:
  Turns(std::deque<Runner>& runners, size_t subGroupSize) : runners_(runners), subGroupSize_(subGroupSize) {}

  /// False if the group is given up before it starts.
  bool await(Runner& runner) {
    std::unique_lock lock(mutex_);
    runner.wake.wait(lock, [&] { return current_ == &runner || isCancelled_; });
    return !isCancelled_;
  }

  void start() {
    const std::lock_guard lock(mutex_);
    give(&runners_.front());
  }

  void cancel() {
    const std::lock_guard lock(mutex_);
    isCancelled_ = true;
    for (Runner& runner : runners_) runner.wake.notify_one();
  }

  void pass(Runner& runner, Runner::State state) {
    const std::lock_guard lock(mutex_);
    runner.state = state;
    give(after(runner));
  }

 private:
  void give(Runner* runner) {
    current_ = runner;
    if (runner) runner->wake.notify_one();
  }

  Runner* firstReady() {
    const auto found = std::ranges::find(runners_, Runner::State::Ready, &Runner::state);
    return found == runners_.end() ? nullptr : &*found;
  }

  Runner* after(const Runner& runner) {
    const size_t first = runner.index - runner.index % subGroupSize_;
    for (size_t step = 1; step <= subGroupSize_; ++step) {
      const size_t next = first + (runner.index + step) % subGroupSize_;
      if (next < runners_.size() && runners_[next].state == Runner::State::Ready) return &runners_[next];
    }
    if (Runner* ready = firstReady()) return ready;
    for (Runner& other : runners_) {
      if (other.state == Runner::State::AtBarrier) other.state = Runner::State::Ready;
    }
    return firstReady();
  }

  std::deque<Runner>& runners_;
  size_t subGroupSize_;
  std::mutex mutex_;
  Runner* current_ = nullptr;
  bool isCancelled_ = false;
};

void waitAtBarrier(DebugItem* item, uint32_t isForSubGroup) {
  Runner& runner = *static_cast<Runner*>(item);
  runner.turns->pass(runner, isForSubGroup ? Runner::State::Ready : Runner::State::AtBarrier);
  runner.turns->await(runner);
}

void runItem(Runner& runner, DebugEntry* entry) {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, reinterpret_cast<void**>(&runner.stack), &runner.stackBytes);
    pthread_attr_destroy(&attributes);
  }
  if (!runner.turns->await(runner)) return;
  entry(&runner);
  runner.turns->pass(runner, Runner::State::Finished);
}

/// Gives the global id.
std::vector<uint64_t> answerQueries(Runner& runner, const checker::Scene& scene, const Size3& group) {
  const LaunchBlock& launch = scene.launch;
  const Size3 size = scene.sizeOfGroup(group);
  const Size3 local = checker::placeOf(runner.index, size);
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
    for (size_t query = 0; query < answers.size(); ++query) runner.answers[query][d] = answers[query];
  }
  global.resize(launch.dimensions);
  return global;
}

void storeSources(const Module& module) {
  for (const SourceUnit& unit : module.units) {
    const std::filesystem::path path = settings().debugFolder / sourceFileName(unit.source);
    if (!std::filesystem::exists(path)) writeFile(path, unit.source);
  }
}

}  // namespace

std::optional<checker::WorkItem> itemToDebug(const KernelInfo& kernel, const LaunchBlock& launch) {
  const Settings& chosen = settings();
  if (chosen.debugFolder.empty() || (!chosen.debugKernel.empty() && chosen.debugKernel != kernel.name))
    return std::nullopt;
  checker::WorkItem who;
  for (size_t d = 3; d-- > 0;) {
    const uint64_t id = d < chosen.debugItem.size() ? chosen.debugItem[d] - launch.globalOffset[d] : 0;
    if (id >= launch.globalSize[d]) {
      publish({.rule = Rule::BadSetting,
               .message = format("this launch of '{}' has no work-item {} to stop at", kernel.name,
                                 join(chosen.debugItem, ",")),
               .notes = {format("its global size is {}", join(launch.globalSize, ","))}});
      return std::nullopt;
    }
    const uint64_t group = id / launch.groupSize[d];
    who.group = who.group * launch.groupCount[d] + group;
    who.item = who.item * std::min(launch.groupSize[d], launch.globalSize[d] - group * launch.groupSize[d]) +
               id % launch.groupSize[d];
  }
  return who;
}

void runDebugGroup(const BoundLaunch& launch, const checker::Scene& scene, const checker::WorkItem& chosen) {
  const LaunchBlock& block = launch.block();
  const Size3 group = checker::placeOf(chosen.group, block.groupCount);
  const Size3 size = scene.sizeOfGroup(group);
  std::deque<Runner> runners(size[0] * size[1] * size[2]);
  Turns turns(runners, subGroupSize(block.groupSize[0], block.groupSize[1] * block.groupSize[2]));
  std::vector<uint64_t> exchangeArea(kMaxGroupSize);
  nlohmann::json facts = {{"kernel", scene.kernel.name}, {"chosen", chosen.item}};
  storeSources(scene.module);
  std::vector<std::jthread> threads;
  try {
    for (Runner& runner : runners) {
      static_cast<DebugItem&>(runner) = {.launch = &block,
                                         .localMemory = scene.localMemory,
                                         .exchangeArea = exchangeArea.data(),
                                         .wait = waitAtBarrier};
      runner.turns = &turns;
      runner.index = threads.size();
      facts["ids"].push_back(answerQueries(runner, scene, group));
      threads.emplace_back(runItem, std::ref(runner), launch.choice().code->debugEntry());
      pthread_setname_np(threads.back().native_handle(), format("local id {}", runner.index).c_str());
    }
    clarifyDebugGroup(facts.dump().c_str());
  } catch (const std::exception&) {
    turns.cancel();
    throw;
  }
  turns.start();
}

void announceFinding(const Report& report) { clarifyDebugFinding(toText(report).c_str()); }

}  // namespace clarify::cpu
