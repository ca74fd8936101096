#include "devices/bridge/svm.hpp"

#include <cstring>

#include "devices/bridge/usm.hpp"
#include "rules/transfers.hpp"

namespace clarify::bridge {
namespace {

class SvmInDriver final : public SessionMemory {
 public:
  SvmInDriver(std::shared_ptr<Session> session, void* address, size_t size, bool isFineGrained)
      : SessionMemory(std::move(session), address), size_(size), isFineGrained_(isFineGrained) {}

  ~SvmInDriver() override {
    if (Session::isExiting()) return;
    const auto held = session().lock();
    session().cl().clSVMFree(session().context(), address());
  }

  bool isAlwaysOnHost() const override { return isFineGrained_; }

  /// While bytes are mapped, the current ones are on the host.
  void copy(void* to, const void* from, size_t bytes) override {
    const auto held = session().lock();
    if (isMapped(to, bytes, /*forWriting=*/true) || isMapped(from, bytes, /*forWriting=*/false)) {
      std::memcpy(to, from, bytes);
      return;
    }
    finish("copying SVM",
           session().cl().clEnqueueSVMMemcpy(session().transferQueue(), CL_TRUE, to, from, bytes, 0, nullptr, nullptr));
  }

  void map(const void* start, size_t bytes, cl_bitfield flags) override {
    if (isFineGrained_) return;
    const auto held = session().lock();
    session().check("mapping SVM",
                    session().cl().clEnqueueSVMMap(session().transferQueue(), CL_TRUE, flags, const_cast<void*>(start),
                                                   bytes, 0, nullptr, nullptr));
    maps_.emplace(start, Mapped{bytes, rules::mapWrites(flags)});
  }

  void unmap(const void* start) override { session().check("unmapping SVM", tryUnmap(start)); }

  std::shared_ptr<void> lendToHost() override {
    const auto held = session().lock();
    std::shared_ptr<void> loan = loan_.lock();
    if (loan || isFineGrained_ || isMapped(address(), size_, /*forWriting=*/true)) return loan;
    map(address(), size_, CL_MAP_READ | CL_MAP_WRITE);
    loan_ = loan = std::shared_ptr<void>(address(), [this](void* start) { tryUnmap(start); });
    return loan;
  }

 private:
  struct Mapped {
    size_t bytes;
    bool writes;
  };

  bool isMapped(const void* start, size_t bytes, bool forWriting) const {
    const auto end = [](const void* first, size_t count) { return reinterpret_cast<uintptr_t>(first) + count; };
    return std::any_of(maps_.begin(), maps_.upper_bound(start), [&](const auto& map) {
      return end(start, bytes) <= end(map.first, map.second.bytes) && (map.second.writes || !forWriting);
    });
  }

  cl_int tryUnmap(const void* start) {
    const auto held = session().lock();
    const auto found = maps_.find(start);
    if (found == maps_.end()) return CL_SUCCESS;
    maps_.erase(found);
    cl_command_queue queue = session().transferQueue();
    const cl_int code = session().cl().clEnqueueSVMUnmap(queue, const_cast<void*>(start), 0, nullptr, nullptr);
    return code == CL_SUCCESS ? session().cl().clFinish(queue) : code;
  }

  /// A blocking copy to the device may return before other queues can see the bytes.
  void finish(std::string_view what, cl_int code) {
    session().check(what, code == CL_SUCCESS ? session().cl().clFinish(session().transferQueue()) : code);
  }

  size_t size_;
  bool isFineGrained_;
  // These two are under the session's lock.
  std::multimap<const void*, Mapped> maps_;
  std::weak_ptr<void> loan_;
};

}  // namespace

std::unique_ptr<DriverMemory> allocateSvm(const std::shared_ptr<Session>& session, size_t size, size_t alignment,
                                          cl_bitfield flags) {
  const auto held = session->lock();
  void* address = session->cl().clSVMAlloc(session->context(), flags, size, alignment);
  session->check("allocating SVM", address ? CL_SUCCESS : CL_OUT_OF_RESOURCES);
  return std::make_unique<SvmInDriver>(session, address, size, (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0);
}

}  // namespace clarify::bridge
