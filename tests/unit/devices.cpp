#include <gmock/gmock.h>

#include "devices/cpu/cpu_device.hpp"
#include "devices/cpu/facts.hpp"
#include "observers/checker/host_checker.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"

namespace clarify::cpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Writes down what it is told. The tests run one blocking command at a time, so it needs no lock.
struct Recorder final : Observer {
  Reports commandEnqueued(const EnqueuedCommand& command) override { return note("enqueued", command.operation); }
  Reports commandStarted(EventId /*id*/, const Operation& operation) override { return note("started", operation); }
  Reports commandFinished(const FinishedCommand& command) override {
    return note(command.status == CL_COMPLETE ? "finished" : "failed", command.operation);
  }

  Reports note(std::string_view what, const Operation& operation) {
    const auto written = std::ranges::count_if(operation.accesses, &MemoryAccess::writes);
    log.push_back(format("{} {}, writing {}", what, operation.origin.call, written));
    return {};
  }

  std::vector<std::string> log;
};

/// One context with a plain device and a checked one. Their modes come from their options alone.
class MixedContext : public testing::Test {
 protected:
  std::shared_ptr<Device> newDevice(bool isChecked) {
    Options options{.device = {.observers = {recorder}},
                    .hostFacts = describeHost(1, ""),
                    .cores = host::allowedCores(),
                    .toolchain = std::make_shared<toolchain::Toolchain>(toolchain::Options())};
    if (isChecked) options.enableChecks(std::make_shared<checker::HostChecker>());
    return std::make_shared<CpuDevice>(options);
  }

  void run(const std::shared_ptr<Device>& device, const char* call, Action action, const EventList& waitList = {}) {
    const auto queue = std::make_shared<Queue>(context, device, 0, std::vector<cl_queue_properties>());
    const auto operation = std::make_shared<Operation>(CL_COMMAND_TASK, Origin{call}, std::move(action));
    operation->accesses = accessesOf(operation->action);
    queue->enqueue(operation, waitList, false, true)->wait("clWaitForEvents");
  }

  void launch(const std::shared_ptr<Device>& device, const std::string& body) {
    const std::string source = "kernel void k(global int* cell, int zero) {" + body + '}';
    const auto module = std::make_shared<const Module>(device->build({.units = {{source}}}).module.value());
    run(device, "launch",
        Launch{.kernel = module->kernels.at(0),
               .executable = device->load(module),
               .largestGroup = 1,
               .arguments = {{.memory = cell}, {.bytes = std::string(sizeof(int), '\0')}},
               .svm = &context->svm()});
  }

  std::shared_ptr<Recorder> recorder = std::make_shared<Recorder>();
  std::shared_ptr<Device> plain = newDevice(false);
  std::shared_ptr<Device> checked = newDevice(true);
  std::string reports;
  std::shared_ptr<Context> context =
      std::make_shared<Context>(DeviceList{plain, checked}, std::vector<cl_context_properties>(),
                                [this](const std::string& text) { reports += text; });
  std::shared_ptr<Memory> cell = std::make_shared<Memory>(context, Memory::Description{{.size = sizeof(int)}});
};

TEST_F(MixedContext, OnlyTheCheckedDeviceChecks) {
  launch(plain, "*cell = 7 / zero;");
  EXPECT_EQ(reports, "");
  launch(checked, "if (*cell) *cell = 1;");
  EXPECT_EQ(reports, "") << "what the plain device wrote counts as written";
  launch(checked, "*cell = 7 / zero;");
  EXPECT_THAT(reports, HasSubstr("division-by-zero"));
}

TEST_F(MixedContext, ObserverOfTwoDevicesSeesEachCommandOnce) {
  const auto failed = std::make_shared<Event>(context);
  context->notify(&Observer::userEventCreated, failed->id(), Origin());
  failed->advance(-1);
  run(plain, "fill", Fill{{cell, lineAt(0)}, lineOf(sizeof(int)), "a"});
  run(checked, "marker", NoAction(), {failed});
  EXPECT_THAT(recorder->log,
              ElementsAre("enqueued fill, writing 1", "started fill, writing 1", "finished fill, writing 1",
                          "enqueued marker, writing 0", "failed marker, writing 0"));
}

}  // namespace
}  // namespace clarify::cpu
