#include "devices/cpu/launch_choice.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/process_record.hpp"
#include "support/file.hpp"
#include "support/symbols.hpp"

namespace clarify::cpu {

bool LaunchChoice::takes(const std::string& symbol) {
  const bool goesBySymbol = kernels_.empty() || std::ranges::count(kernels_, symbol) != 0;
  const std::string kernel = goesBySymbol ? symbol : readableKernelName(symbol);
  const std::lock_guard lock(mutex_);
  const uint64_t number = ++launches_[symbol];
  const bool isChosen =
      (kernels_.empty() || std::ranges::count(kernels_, kernel) != 0) && (launch_ == 0 || number == launch_);
  // The command says which names matched nothing.
  if (number == 1 || (isChosen && number == launch_)) {
    record::addNote({{"launched", kernel}, {"chosen", isChosen}});
    if (isChosen) raiseFlagFile(flagFile_, "1");
  }
  return isChosen;
}

}  // namespace clarify::cpu
