#include "support/threads.hpp"

#include <pthread.h>

#include <cerrno>
#include <memory>

#include "support/file.hpp"
#include "support/resource_limits.hpp"
#include "support/signals.hpp"

namespace clarify {
namespace {

constexpr size_t kUsualStack = size_t{8} << 20;

struct ThreadStart {
  const char* name;
  std::function<void()> body;
};

void* runThread(void* argument) {
  const std::unique_ptr<ThreadStart> start(static_cast<ThreadStart*>(argument));
  pthread_setname_np(pthread_self(), start->name);
  start->body();
  return nullptr;
}

sigset_t asynchronousSignals() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGPROF}) sigdelset(&signals, fault);
  return signals;
}

/// The default size of a stack follows `ulimit -s`, which may be too small for a callback or too large to be mapped.
int createThread(ThreadStart* start) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  size_t defaultStack = 0;
  pthread_attr_getstacksize(&attributes, &defaultStack);
  pthread_t thread{};
  int error = defaultStack > kUsualStack ? pthread_create(&thread, &attributes, runThread, start) : EAGAIN;
  pthread_attr_setstacksize(&attributes, kUsualStack);
  if (error != 0) error = pthread_create(&thread, &attributes, runThread, start);
  pthread_attr_destroy(&attributes);
  return error;
}

}  // namespace

void startThread(const char* name, std::function<void()> body) {
  const BlockedSignals blocked(asynchronousSignals());
  auto start = std::make_unique<ThreadStart>(ThreadStart{name, std::move(body)});
  // A stack that cannot be mapped gives the same code as too many threads.
  if (const int error = createThread(start.get()))
    throwSystemError("cannot start a thread" + limitsBehind(ENOMEM), error);
  std::ignore = start.release();
}

}  // namespace clarify
