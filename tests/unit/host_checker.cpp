#include "observers/checker/host_checker.hpp"

#include <gmock/gmock.h>

#include <bitset>
#include <random>

#include "checker/shadow.hpp"
#include "observers/checker/command_order.hpp"
#include "observers/checker/range_index.hpp"
#include "runtime/guarded_memory.hpp"

namespace clarify::checker {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Mode = MemoryAccess::Mode;

/// Plays the runtime's part: it tells the checker of commands on one buffer of 64 bytes.
class HostHazards : public testing::Test {
 protected:
  HostHazards() { checker.storageCreated(buffer, std::nullopt); }

  QueueId newQueue(bool isOutOfOrder = false) {
    const QueueId queue{count++};
    checker.queueCreated(queue, isOutOfOrder);
    return queue;
  }

  EventId newUserEvent() {
    const EventId event{count++};
    checker.userEventCreated(event, {"clCreateUserEvent"});
    return event;
  }

  MemoryAccess inBuffer(Mode mode, Range bytes) { return {mode, lineAt(bytes.begin), lineOf(bytes.size()), &buffer}; }
  MemoryAccess inHost(Mode mode, Range bytes) {
    return {mode, lineAt(reinterpret_cast<uintptr_t>(host.data())), lineOf(bytes.size())};
  }
  static Operation transfer(const char* call, MemoryAccess to, MemoryAccess from) {
    const Location unused(nullptr, {});
    return {CL_COMMAND_COPY_BUFFER, {call}, Copy{unused, unused}, {to, from}};
  }
  Operation write(Range bytes) {
    return transfer("write", inBuffer(Mode::Overwrite, bytes), inHost(Mode::Read, bytes));
  }
  Operation read(Range bytes) { return transfer("read", inHost(Mode::Overwrite, bytes), inBuffer(Mode::Read, bytes)); }
  Operation fill(Range bytes) {
    return {CL_COMMAND_FILL_BUFFER, {"fill"}, Fill{{nullptr, {}}}, {inBuffer(Mode::Overwrite, bytes)}};
  }
  static Operation barrier() { return {CL_COMMAND_BARRIER, {"barrier"}}; }

  EventId enqueue(QueueId queue, const Operation& operation, const std::vector<EventId>& waitList = {}) {
    const EventId event{count++};
    note(checker.commandEnqueued({event, queue, operation, waitList, /*isBlocking=*/false}));
    return event;
  }
  void finish(EventId event, const Operation& operation, const LaunchRecord* record = nullptr) {
    note(checker.commandFinished({event, operation, CL_COMPLETE, record}));
  }
  EventId run(QueueId queue, const Operation& operation, const std::vector<EventId>& waitList = {}) {
    const EventId event = enqueue(queue, operation, waitList);
    finish(event, operation);
    return event;
  }
  void wait(const HostWait& subject) {
    note(checker.waitBegan(subject));
    note(checker.waitEnded(subject));
  }

  void note(const Reports& reports) {
    for (const Report& report : reports) found.push_back(report.rule);
  }

  HostChecker checker;
  std::array<std::byte, 64> bytes{};
  Storage buffer{Storage::Kind::Buffer, bytes.data(), bytes.size()};
  std::array<char, 64> host{};
  uint64_t count = 0;
  std::vector<Rule> found;
};

TEST_F(HostHazards, WritesOnTwoQueuesConflictOnlyWhereTheyOverlap) {
  run(newQueue(), fill({0, 32}));
  run(newQueue(), fill({32, 64}));
  EXPECT_THAT(found, IsEmpty());
  run(newQueue(), fill({31, 32}));
  EXPECT_THAT(found, ElementsAre(Rule::UnorderedCommands));
}

TEST_F(HostHazards, WaitListsOrderThroughAThirdQueue) {
  const EventId first = run(newQueue(), fill({0, 64}));
  const EventId link = run(newQueue(), barrier(), {first});
  run(newQueue(), fill({0, 64}), {link});
  EXPECT_THAT(found, IsEmpty());
}

TEST_F(HostHazards, WhatTheHostHasSeenIsOrderedBeforeLaterCommands) {
  const QueueId queue = newQueue();
  run(queue, fill({0, 64}));
  wait(queue);
  note(checker.completionSeen(run(newQueue(), fill({0, 64}))));
  run(queue, fill({0, 64}));
  EXPECT_THAT(found, IsEmpty());
}

TEST_F(HostHazards, WaitSaysNothingOfWhatAnotherThreadEnqueuesMeanwhile) {
  const QueueId queue = newQueue();
  const HostWait finishing = queue;
  note(checker.waitBegan(finishing));
  run(queue, fill({0, 64}));
  note(checker.waitEnded(finishing));
  run(newQueue(), fill({0, 64}));
  EXPECT_THAT(found, ElementsAre(Rule::UnorderedCommands));
}

TEST_F(HostHazards, OutOfOrderQueueNeedsABarrier) {
  const QueueId queue = newQueue(/*isOutOfOrder=*/true);
  run(queue, fill({0, 64}));
  run(queue, barrier());
  run(queue, fill({0, 64}));
  EXPECT_THAT(found, IsEmpty());
  run(queue, fill({0, 64}));
  EXPECT_THAT(found, ElementsAre(Rule::UnorderedCommands));
}

TEST_F(HostHazards, OnlyASingleInOrderQueueCannotRunUnordered) {
  newQueue();
  EXPECT_FALSE(checker.mayRunUnordered());
  const QueueId second = newQueue();
  EXPECT_TRUE(checker.mayRunUnordered());
  checker.queueDestroyed(second);
  EXPECT_FALSE(checker.mayRunUnordered());
}

TEST_F(HostHazards, ReadingBackWhatNothingWrote) {
  const QueueId queue = newQueue();
  run(queue, fill({0, 32}));
  run(queue, read({0, 32}));
  EXPECT_THAT(found, IsEmpty());
  run(queue, read({0, 64}));
  EXPECT_THAT(found, ElementsAre(Rule::ReadsUnwrittenBytes));
}

TEST_F(HostHazards, CodeThatRanWithoutChecksMayHaveWrittenEverything) {
  const QueueId queue = newQueue();
  run(queue, {CL_COMMAND_NATIVE_KERNEL, {"native"}, HostTask(), {inBuffer(Mode::Modify, {0, 64})}});
  run(queue, read({0, 64}));
  EXPECT_THAT(found, IsEmpty());
}

TEST_F(HostHazards, SourceMayChangeOnlyAfterItsTransferWasSeen) {
  const QueueId queue = newQueue();
  wait(run(queue, write({0, 64})));
  ++host[5];
  const EventId second = run(queue, write({0, 64}));
  EXPECT_THAT(found, IsEmpty());
  ++host[5];
  wait(second);
  EXPECT_THAT(found, ElementsAre(Rule::HostMemoryChanged));
}

TEST_F(HostHazards, LaunchOnMappedBytes) {
  const QueueId queue = newQueue();
  const KernelInfo kernel{.name = "k"};
  const Operation launch{CL_COMMAND_NDRANGE_KERNEL, {"launch"}, Launch{kernel}};
  const LaunchRecord record{.accesses = {{.shadow = buffer.shadow, .ranges = {{8, 16}}, .parameter = "cells"}}};
  run(queue, {CL_COMMAND_MAP_BUFFER, {"map"}, Map(), {inBuffer(Mode::Overwrite, {0, 64})}});
  finish(enqueue(queue, launch), launch, &record);
  run(queue, {CL_COMMAND_UNMAP_MEM_OBJECT, {"unmap"}, Unmap(), {inBuffer(Mode::Overwrite, {0, 64})}});
  finish(enqueue(queue, launch), launch, &record);
  EXPECT_THAT(found, ElementsAre(Rule::KernelUsesMappedMemory));
}

TEST_F(HostHazards, WaitOnAQueueThatWasNotFlushed) {
  const QueueId first = newQueue();
  const QueueId second = newQueue();
  const EventId flushed = run(first, barrier());
  checker.queueFlushed(first);
  wait(run(second, barrier(), {flushed}));
  EXPECT_THAT(found, IsEmpty());
  wait(run(second, barrier(), {run(first, barrier())}));
  EXPECT_THAT(found, ElementsAre(Rule::UnflushedQueue));
}

TEST_F(HostHazards, LongWaitIsBlamedOnAUserEventOnlyWhileThatIsUnset) {
  const QueueId queue = newQueue();
  const EventId gate = newUserEvent();
  enqueue(queue, barrier(), {gate});
  enqueue(queue, barrier());
  const HostWait finishing = queue;
  note(checker.waitBegan(finishing));
  note(checker.waitIsLong(finishing));
  checker.userEventSet(gate);
  note(checker.waitIsLong(finishing));
  EXPECT_THAT(found, ElementsAre(Rule::StuckOnUserEvent));
}

TEST_F(HostHazards, LongChainOrdersOnlyItsOwnCommands) {
  const QueueId queue = newQueue(/*isOutOfOrder=*/true);
  run(queue, fill({32, 64}));
  EventId last = run(queue, fill({0, 32}));
  for (size_t i = 0; i < 10 * Clock::kMostSequences; ++i) last = run(queue, fill({0, 16}), {last});
  last = run(queue, fill({0, 32}), {last});
  EXPECT_THAT(found, IsEmpty());
  run(queue, fill({32, 36}), {last});
  EXPECT_THAT(found, ElementsAre(Rule::UnorderedCommands));
}

TEST_F(HostHazards, FanInWiderThanAClockIsOrderedAndSeen) {
  const QueueId queue = newQueue(/*isOutOfOrder=*/true);
  std::vector<EventId> branches = {run(queue, barrier()), run(queue, fill({0, 32})), run(queue, write({32, 64}))};
  const Operation idle{CL_COMMAND_MIGRATE_MEM_OBJECTS, {"idle"}};
  while (branches.size() < 3 * Clock::kMostSequences) branches.push_back(run(queue, idle));
  wait(run(queue, fill({0, 64}), branches));
  ++host[5];
  wait(queue);
  EXPECT_THAT(found, IsEmpty());
}

TEST(CommandOrder, CommandsThatAreNeverAwaitedAreForgotten) {
  CommandOrder order;
  const Operation marker{CL_COMMAND_MARKER, {"marker"}};
  order.addQueue(QueueId{}, /*isOutOfOrder=*/false);
  std::weak_ptr<CommandTrace> first;
  for (uint64_t i = 0; i <= CommandOrder::kMostUnseen; ++i) {
    const TracePointer command = order.addCommand({EventId{i}, QueueId{}, marker});
    if (i == 0) first = command;
    EXPECT_FALSE(first.expired());
    order.finish(command);
    order.removeEvent(EventId{i});
  }
  EXPECT_TRUE(first.expired());
}

TEST(CommandOrder, AgreesWithASearchOfARandomGraph) {
  constexpr size_t kCount = 2000;
  std::mt19937 random(1);
  CommandOrder order;
  const Operation idle{CL_COMMAND_MIGRATE_MEM_OBJECTS, {"idle"}};
  order.addQueue(QueueId{}, /*isOutOfOrder=*/true);
  std::vector<std::bitset<kCount>> ancestors(kCount);
  for (uint64_t later = 0; later < kCount; ++later) {
    std::vector<EventId> waitList;
    for (size_t left = later == 0 ? 0 : random() % 5; left != 0; --left) {
      const uint64_t earlier = later - 1 - random() % std::min<uint64_t>(later, 200);
      waitList.push_back(EventId{earlier});
      (ancestors[later] |= ancestors[earlier]).set(earlier);
    }
    const TracePointer command = order.addCommand({EventId{later}, QueueId{}, idle, waitList});
    order.finish(command);
    for (uint64_t earlier = 0; earlier < later; ++earlier) {
      // Beyond the size of a clock, only "unordered" must be true.
      if (ancestors[later][earlier] || later - earlier <= Clock::kMostSequences) {
        ASSERT_EQ(isOrdered(*order.traceOf(EventId{earlier}), *command), ancestors[later][earlier]);
      }
    }
  }
}

TEST(RangeIndex, FindsWhatASearchOfAllFinds) {
  std::mt19937 random(1);
  RangeIndex<int> index;
  Ranges all;
  for (int i = 0; i < 500; ++i) {
    const size_t begin = random() % 2000;
    const Range range{begin, begin + 1 + random() % (size_t{1} << i % 10)};
    const auto overlaps = [&](Range other) { return other.begin < range.end && range.begin < other.end; };
    ASSERT_EQ(std::ssize(index.overlapping(range)), std::ranges::count_if(all, overlaps));
    index.insert(range, i);
    all.push_back(range);
  }
}

TEST(GuardedMemory, SampleKeepsItsBudgetAndBothEnds) {
  const Ranges sample = sampleOf({{100, 1000003}, {2000000, 3000001}}, 65536);
  EXPECT_EQ(totalSize(sample), 65536U);
  EXPECT_EQ(boundsOf(sample), (Range{100, 3000001}));
}

}  // namespace
}  // namespace clarify::checker
