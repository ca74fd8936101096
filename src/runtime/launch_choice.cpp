#include "runtime/launch_choice.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/process_record.hpp"
#include "support/file.hpp"
#include "support/symbols.hpp"

namespace clarify {

uint64_t LaunchChoice::numberIfChosen(const std::string& symbol) {
  const auto isNamed = [&](const std::string& name) {
    return kernels_.empty() || std::ranges::count(kernels_, name) != 0;
  };
  const std::lock_guard lock(mutex_);
  Launches& launches = launches_[symbol];
  const uint64_t number = ++launches.count;
  if (number == 1) {
    launches.name = isNamed(symbol) ? symbol : readableKernelName(symbol);
    launches.isNamed = isNamed(launches.name);
  }
  const bool isChosen = launches.isNamed && (launch_ == 0 || number == launch_);
  // The command says which names matched nothing.
  if (number == 1 || (isChosen && number == launch_)) {
    record::addNote({{"launched", launches.name}, {"chosen", isChosen}});
    if (isChosen) raiseFlagFile(flagFile_, "1");
  }
  return isChosen ? number : 0;
}

}  // namespace clarify
