#include "observers/timeline/upload_watch.hpp"

#include "runtime/guarded_memory.hpp"
#include "support/digest.hpp"

namespace clarify::timeline {
namespace {

template <class Value>
void remember(std::deque<Value>& latest, Value value) {
  constexpr size_t kMostKept = 64;
  if (latest.size() == kMostKept) latest.pop_front();
  latest.push_back(std::move(value));
}

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

Range boundsOf(const MemoryAccess& access) { return {access.box.offset, access.box.end(access.region)}; }

/// `const` is no promise, since kernels cast it away.
bool mayWrite(const Parameter& parameter, const MemoryFacts& facts) {
  return parameter.mayBeWritten && parameter.kind != ParameterKind::ConstantPointer &&
         parameter.access != ImageAccess::ReadOnly && !(facts.flags & CL_MEM_READ_ONLY);
}

}  // namespace

/// The uploads to one storage that nothing has overwritten.
class Uploads {
 public:
  struct Upload {
    Range target;
    std::string contents;  ///< A digest of the bytes.
    std::string place;     ///< A digest of where they went within `target`.
    uint64_t era;
  };

  explicit Uploads(UploadWatch& watch) : watch_(watch) {}
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;
  ~Uploads() {
    // The child of a fork may have the parent's mutex in any state.
    const std::unique_lock lock(watch_.mutex_, std::try_to_lock);
    for (Upload& upload : intact) {
      if (lock && upload.era == watch_.era_) remember(watch_.released_, std::move(upload.contents));
    }
  }

  std::deque<Upload> intact;

 private:
  UploadWatch& watch_;
};

void UploadWatch::noteWrite(Storage& storage, Range range) const {
  if (storage.uploads)
    std::erase_if(storage.uploads->intact, [&](const auto& upload) { return overlap(upload.target, range); });
}

bool UploadWatch::mayChangeLater(Range source) const {
  return std::ranges::any_of(readTargets_, [&](Range target) { return overlap(target, source); });
}

bool UploadWatch::noteCommand(const Operation& operation, const EventList& waitList, bool isBlocking) {
  std::unique_lock lock(mutex_);
  hasUserEvents_ |= std::ranges::any_of(waitList, [](const auto& event) { return !event->queue(); });
  if (const auto* launch = operation.as<Launch>()) {
    era_ += !launch->executable;  // `explain` could not judge the launch, and knows none of its arguments.
    for (size_t i = 0; i < launch->arguments.size(); ++i) {
      const Memory* memory = launch->arguments[i].memory.get();
      if (!memory || !memory->storage().uploads) continue;
      const MemoryFacts& facts = memory->facts();
      if (mayWrite(launch->kernel.parameters[i], facts))
        noteWrite(memory->storage(), {facts.rootOffset, facts.rootOffset + facts.size});
    }
    return false;
  }
  if (operation.as<NoAction>()) {
    era_ += !operation.isMarkerOrBarrier();
    return false;
  }
  const std::vector<MemoryAccess> accesses = accessesOf(operation.action);
  const auto* copy = operation.as<Copy>();
  // Kernels may reach SVM through any pointer, and the host may change its own array at any time.
  const bool isUpload = copy && copy->to.owner && !copy->from.owner && !copy->from.allocation &&
                        !(copy->to.owner->root().facts().flags & CL_MEM_USE_HOST_PTR);
  if (isUpload && (isBlocking || !hasUserEvents_) && !mayChangeLater(boundsOf(accesses.back()))) {
    lock.unlock();
    if (mayCompare(volumeOf(copy->region))) return true;
    lock.lock();
  }
  for (const MemoryAccess& access : accesses) {
    if (access.writes() && access.storage) noteWrite(*access.storage, boundsOf(access));
    if (access.writes() && !access.storage && !isBlocking) remember(readTargets_, boundsOf(access));
  }
  return false;
}

bool UploadWatch::mayCompare(size_t bytes) {
  constexpr size_t kSmall = 4096;
  constexpr size_t kLarge = size_t{64} << 20;
  if (bytes < kSmall || !reading_.allows(currentTime())) return false;
  if (bytes <= kLarge) return true;
  // Most uploads this large happen once, and reading them would be in vain.
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(largeSizes_, bytes) != 0) return true;
  remember(largeSizes_, bytes);
  return false;
}

bool UploadWatch::isUnchanged(Storage& storage, const Ranges& target, const Ranges& source) {
  const cl_ulong began = currentTime();
  Uploads::Upload upload{boundsOf(target), digestOf(source),
                         digest({{reinterpret_cast<const char*>(target.data()), target.size() * sizeof(Range)}})};
  reading_.pay(began, currentTime() - began);

  const std::lock_guard lock(mutex_);
  upload.era = era_;
  bool isKnown = false;
  if (storage.uploads) {
    isKnown = std::ranges::any_of(storage.uploads->intact, [&](const Uploads::Upload& earlier) {
      return earlier.contents == upload.contents && earlier.place == upload.place && earlier.era == era_;
    });
  } else {
    storage.uploads = std::make_shared<Uploads>(*this);
    // A released object could have served as only one new one.
    const auto released = std::ranges::find(released_, upload.contents);
    isKnown = released != released_.end();
    if (isKnown) released_.erase(released);
  }
  noteWrite(storage, upload.target);
  if (!upload.contents.empty()) remember(storage.uploads->intact, std::move(upload));
  return isKnown;
}

}  // namespace clarify::timeline
