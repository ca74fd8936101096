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
  void completeUserEvent(Chain& chain) {
    cl_event event = clCreateUserEvent(context, MustSucceed());
    OK(clSetEventCallback(event, CL_COMPLETE, stepOnEvent, &chain));
    OK(clSetUserEventStatus(event, CL_COMPLETE));
    OK(clReleaseEvent(event));
  }

  /// The first step comes from a callback too, so that the depth counts only those.
  void startInCallback(Chain& chain) {
    std::future<void> ended = chain.ended.get_future();
    completeUserEvent(chain);
    ended.wait();
    EXPECT_FALSE(chain.hasNested);
  }
};

TEST_F(Callbacks, EachEnqueuesTheNextLaunch) {
  constexpr int kSteps = 50000;
  cl_mem cell = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(build("kernel void k(global int* cell) { ++*cell; }"), cell);
  Chain chain(kSteps);
  chain.next = [&] {
    cl_event event = nullptr;
    OK(clEnqueueTask(queue, kernel, 0, nullptr, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, stepOnEvent, &chain));
    OK(clReleaseEvent(event));
  };
  startInCallback(chain);
  EXPECT_THAT(read(cell), ElementsAre(kSteps));
}

TEST_F(Callbacks, EachSetsTheNextUserEvent) {
  Chain chain(50000);
  chain.next = [&] { completeUserEvent(chain); };
  startInCallback(chain);
}

TEST_F(Callbacks, EachReleasesTheNextBuffer) {
  Chain chain(50000);
  chain.next = [&] {
    cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, MustSucceed());
    OK(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void* data) { static_cast<Chain*>(data)->step(); }, &chain));
    OK(clReleaseMemObject(buffer));
  };
  startInCallback(chain);
}

TEST_F(Callbacks, EachStartsTheNextBuild) {
  cl_program program = newProgram("kernel void k() {}");
  Chain chain(3);
  chain.next = [&] {
    OK(clBuildProgram(
        program, 0, nullptr, "", [](cl_program, void* data) { static_cast<Chain*>(data)->step(); }, &chain));
  };
  startInCallback(chain);
}

TEST_F(Callbacks, EndlessChainGivesTheThreadBack) {
  Chain chain(INT32_MAX);
  chain.next = [&] { completeUserEvent(chain); };
  std::future<void> ended = chain.ended.get_future();
  completeUserEvent(chain);
  EXPECT_GT(chain.left.exchange(0), 0);
  ended.wait();
}

TEST_F(Callbacks, OneMayWaitForWhatAnotherDoes) {
  cl_event gate = newUserEvent();
  Chain inner(1);
  inner.next = [&] { OK(clSetUserEventStatus(gate, CL_COMPLETE)); };
  Chain outer(1);
  outer.next = [&] {
    completeUserEvent(inner);
    OK(clWaitForEvents(1, &gate));
    completeUserEvent(outer);
  };
  startInCallback(outer);
  std::future<void> ended = inner.ended.get_future();
  completeUserEvent(inner);
  ended.wait();
  EXPECT_FALSE(inner.hasNested);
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
