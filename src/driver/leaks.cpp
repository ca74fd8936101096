#include <unistd.h>

#include <map>

#include "report/publish.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/svm_heap.hpp"
#include "support/settings.hpp"

namespace clarify {
namespace {

/// The child of a fork does not report the objects that it inherited.
const pid_t kOwner = getpid();

void reportUnfreedUsm() {
  std::map<std::string, std::pair<Origin, size_t>> byPlace;
  for (const auto& [origin, count] : unfreedUsm())
    byPlace.try_emplace(origin.text(), origin, 0).first->second.second += count;
  for (const auto& [place, allocations] : byPlace) {
    const auto& [origin, count] = allocations;
    publish({.rule = Rule::LeakedObject,
             .message = format("{} from {} {} never freed",
                               count == 1 ? "a USM allocation" : format("{} USM allocations", count), place,
                               count == 1 ? "was" : "were"),
             .site = origin.site.place(),
             .helps = {"free each with clMemBlockingFreeINTEL, or with sycl::free in a SYCL program"},
             .occurrences = count});
  }
}

/// This runs after the program's exit handlers and destructors, which may still release objects.
[[gnu::destructor]] void reportLeaks() {
  if (!settings().reportsLeaks || getpid() != kOwner) return;
  std::map<std::string, std::vector<Origin>> byPlace;
  for (const HandleFacts& object : HandleTable::instance().held())
    byPlace[object.madeBy.text()].push_back(object.madeBy);
  for (const auto& [place, objects] : byPlace) {
    publish({.rule = Rule::LeakedObject,
             .message = format("{} from {} {} never released",
                               objects.size() == 1 ? "an object" : format("{} objects", objects.size()), place,
                               objects.size() == 1 ? "was" : "were"),
             .site = objects.front().site.place(),
             .helps = {"match each call that creates or retains an object, or that gives an event, with a release"},
             .occurrences = objects.size()});
  }
  reportUnfreedUsm();
}

}  // namespace
}  // namespace clarify
