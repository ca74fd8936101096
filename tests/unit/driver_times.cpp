#include "observers/timeline/driver_times.hpp"

#include <gtest/gtest.h>

namespace clarify::timeline {
namespace {

TEST(DeviceClock, FollowsADeviceThatDrifts) {
  constexpr cl_ulong kCall = 3000;
  for (const cl_ulong epoch : {cl_ulong{0}, cl_ulong{1'800'000'000'000'000'000}}) {
    for (const double rate : {0.9999, 1.0001}) {
      DeviceClock clock;
      for (cl_ulong host = 5'000'000'000; host < 65'000'000'000; host += 1'000'000) {
        const cl_ulong device = epoch + static_cast<cl_ulong>(static_cast<double>(host - 4'000'000'000) * rate);
        clock.noteMoment(device, host - kCall / 3, host + 2 * kCall / 3);
        ASSERT_NEAR(clock.toHost(device), host, kCall);
      }
    }
  }
}

TEST(DeviceClock, StaysWhileNothingContradictsIt) {
  DeviceClock clock;
  clock.noteMoment(100, 5000, 5010);
  clock.noteMoment(300, 4000, 9000);
  EXPECT_EQ(clock.toHost(400), 5300);
}

struct FakeEvent {
  std::atomic<cl_int> status = CL_QUEUED;
  std::atomic<int> references = 1;
  cl_ulong length = 0;
  std::shared_ptr<Entry> entry = std::make_shared<Entry>();
};

FakeEvent& fakeOf(cl_event event) { return *reinterpret_cast<FakeEvent*>(event); }

const cl_icd_dispatch& fakeDriver() {
  static const cl_icd_dispatch kTable = [] {
    cl_icd_dispatch table{};
    table.clGetEventInfo = [](cl_event event, cl_event_info, size_t, void* value, size_t*) {
      *static_cast<cl_int*>(value) = fakeOf(event).status;
      return CL_SUCCESS;
    };
    table.clGetEventProfilingInfo = [](cl_event event, cl_profiling_info moment, size_t, void* value, size_t*) {
      *static_cast<cl_ulong*>(value) = 1000 + (moment == CL_PROFILING_COMMAND_END ? fakeOf(event).length : 0);
      return fakeOf(event).status == CL_COMPLETE ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE;
    };
    table.clReleaseEvent = [](cl_event event) { return --fakeOf(event).references, CL_SUCCESS; };
    return table;
  }();
  return kTable;
}

/// The parameter says whether the queue is out of order.
class DriverTimesTest : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(Queues, DriverTimesTest, testing::Bool());

TEST_P(DriverTimesTest, KeepsOnlyTheEventsOfUnfinishedCommands) {
  // Its thread outlives the test.
  static auto* kept = new std::deque<DriverTimes>;
  DriverTimes& times = kept->emplace_back();
  times.stop();
  std::vector<FakeEvent> events(300);
  for (size_t i = 0; i < events.size(); ++i) {
    events[i].length = i + 1;
    events[i].entry->queue = 1;
    events[i].entry->isOutOfOrder = GetParam();
    times.add(events[i].entry, {fakeDriver(), reinterpret_cast<cl_event>(&events[i]), currentTime()});
  }
  for (size_t i = 100; i < events.size(); ++i) events[i].status = i == 200 ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
  for (int round = 0; round < 2; ++round) times.collect();
  for (size_t i = 0; i < events.size(); ++i) {
    EXPECT_EQ(events[i].references, i < 100) << i;
    EXPECT_EQ(times.holds(reinterpret_cast<cl_event>(&events[i])), i < 100) << i;
    events[i].status = CL_COMPLETE;
  }
  times.collect();
  for (size_t i = 0; i < events.size(); ++i) {
    const Entry& entry = *events[i].entry;
    EXPECT_EQ(events[i].references, 0);
    EXPECT_EQ(entry.hasFailed, i == 200);
    EXPECT_EQ(entry.ended - entry.started, i == 200 ? 0 : i + 1);
  }
}

}  // namespace
}  // namespace clarify::timeline
