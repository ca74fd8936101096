#include <atomic>
#include <future>

#include "fixture.hpp"

namespace {

/// Counts the calls of a chain of callbacks, and notes whether one ever ran inside another.
struct Chain {
  explicit Chain(int length) : left(length) {}

  void step() {
    static thread_local int depth = 0;
    if (++depth > 1) hasNested = true;
    const bool isLast = left-- <= 0;
    if (!isLast) next();
    --depth;
    if (isLast) ended.set_value();
  }

  std::function<void()> next;
  std::atomic<int> left;
  std::atomic<bool> hasNested = false;
  std::promise<void> ended;
};

void stepOnEvent(cl_event /*event*/, cl_int /*status*/, void* chain) { static_cast<Chain*>(chain)->step(); }

class Callbacks : public OpenClTest {
 protected:
  void completeUserEvent(std::function<void()>& function) {
    cl_event event = newUserEvent();
    OK(clSetEventCallback(event, CL_COMPLETE, [](cl_event, cl_int, void* data) { call(data); }, &function));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
  }
  static void call(void* function) { (*static_cast<std::function<void()>*>(function))(); }

  void completeUserEvent(Chain& chain) {
    cl_event event = clCreateUserEvent(context, MustSucceed());
    OK(clSetEventCallback(event, CL_COMPLETE, stepOnEvent, &chain));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    OK(clReleaseEvent(event));
  }

  static void runToEnd(Chain& chain) {
    std::future<void> ended = chain.ended.get_future();
    chain.next();
    ended.wait();
    EXPECT_FALSE(chain.hasNested);
  }
};

TEST_F(Callbacks, EachEnqueuesTheNextLaunch) {
  constexpr int kSteps = 50000;
  cl_mem cell = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(build("kernel void k(global int* cell) { ++*cell; }"), cell);
  Chain chain(kSteps - 1);
  chain.next = [&] {
    cl_event event = nullptr;
    OK(clEnqueueTask(queue, kernel, 0, nullptr, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, stepOnEvent, &chain));
    OK(clReleaseEvent(event));
  };
  runToEnd(chain);
  EXPECT_THAT(read(cell), ElementsAre(kSteps));
}

TEST_F(Callbacks, EachSetsTheNextUserEvent) {
  Chain chain(50000);
  chain.next = [&] { completeUserEvent(chain); };
  runToEnd(chain);
}

TEST_F(Callbacks, EachReleasesTheNextBuffer) {
  Chain chain(50000);
  chain.next = [&] {
    cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, MustSucceed());
    OK(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* data) { static_cast<Chain*>(data)->step(); }, &chain));
    OK(clReleaseMemObject(buffer));
  };
  runToEnd(chain);
}

TEST_F(Callbacks, EachStartsTheNextBuild) {
  cl_program program = newProgram("kernel void k() {}");
  Chain chain(3);
  chain.next = [&] {
    OK(clBuildProgram(
        program, 0, nullptr, "", [](cl_program, void* data) { static_cast<Chain*>(data)->step(); }, &chain));
  };
  runToEnd(chain);
}

TEST_F(Callbacks, EndlessChainGivesTheThreadBack) {
  Chain chain(INT32_MAX);
  chain.next = [&] { completeUserEvent(chain); };
  std::future<void> ended = chain.ended.get_future();
  completeUserEvent(chain);
  EXPECT_GT(chain.left.exchange(0), 0);
  ended.wait();
}

TEST_F(Callbacks, OneMayWaitForOneThatItMadeDue) {
  const auto innerHasRun = std::make_shared<std::promise<void>>();
  std::function<void()> inner = [&] { std::shared_ptr(innerHasRun)->set_value(); };
  std::future_status outcome = std::future_status::timeout;
  std::function<void()> outer = [&] {
    const std::future<void> done = innerHasRun->get_future();
    completeUserEvent(inner);
    outcome = done.wait_for(std::chrono::minutes(1));
  };
  completeUserEvent(outer);
  EXPECT_EQ(outcome, std::future_status::ready);
}

TEST_F(Callbacks, ThoseOfManyBuffersComeBeforeThatOfTheirContext) {
  constexpr int kBuffers = 200;
  cl_context other = clCreateContext(nullptr, 1, &device, nullptr, nullptr, MustSucceed());
  std::vector<cl_mem> buffers;
  const auto newBufferWith = [&](std::function<void()>& destructor) {
    cl_mem buffer = clCreateBuffer(other, 0, 4, nullptr, MustSucceed());
    OK(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* data) { call(data); }, &destructor));
    return buffer;
  };
  std::atomic<int> destroyed = 0;
  std::promise<int> destroyedBeforeContext;
  std::future<int> result = destroyedBeforeContext.get_future();
  std::function<void()> count = [&] { ++destroyed; };
  std::function<void()> releaseAll = [&] { std::ranges::for_each(buffers, clReleaseMemObject); };
  std::function<void()> onContext = [&] { std::promise(std::move(destroyedBeforeContext)).set_value(destroyed); };
  std::generate_n(std::back_inserter(buffers), kBuffers, [&] { return newBufferWith(count); });
  OK(clSetContextDestructorCallback(other, [](cl_context, void* data) { call(data); }, &onContext));
  OK(clReleaseMemObject(newBufferWith(releaseAll)));
  OK(clReleaseContext(other));
  EXPECT_EQ(result.get(), kBuffers);
}

TEST_F(Callbacks, ListenerIsNotToldOfItsOwnRefusedCall) {
  struct Listener {
    cl_context context;
    int calls;
  } listener{};
  const auto notify = [](const char*, const void*, size_t, void* data) {
    auto& own = *static_cast<Listener*>(data);
    ++own.calls;
    clCreateBuffer(own.context, 0, 0, nullptr, nullptr);
  };
  listener.context = own(clCreateContext(nullptr, 1, &device, notify, &listener, MustSucceed()));
  EXPECT_EQ(clCreateBuffer(listener.context, 0, 0, nullptr, nullptr), nullptr);
  EXPECT_EQ(listener.calls, 1);
}

}  // namespace
