#pragma once

#include <sys/mman.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace clarify::compiler {

struct ForkedOutcome {
  std::optional<std::string> result;
  std::string failure;  ///< Without a result: the exception's text, or the last words of the process.
};

/// Runs the task in a copy of this process, which it may crash or corrupt.
ForkedOutcome runForked(const std::function<std::string()>& task);

/// An object that shows what a forked task did to it. What it keeps on the heap stays as it was.
template <class Object>
class Shared {
 public:
  template <class... Arguments>
  explicit Shared(Arguments&&... arguments) {
    void* place = mmap(nullptr, sizeof(Object), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (place == MAP_FAILED) throw std::bad_alloc();
    object_.reset(new (place) Object(std::forward<Arguments>(arguments)...));
  }

  Object& operator*() const { return *object_; }

 private:
  struct Unmap {
    void operator()(Object* object) const {
      std::destroy_at(object);
      munmap(object, sizeof(Object));
    }
  };

  std::unique_ptr<Object, Unmap> object_;
};

}  // namespace clarify::compiler
