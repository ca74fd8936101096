#include "support/mpi.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>

namespace clarify {
namespace {

std::optional<unsigned> firstOf(std::initializer_list<const char*> variables) {
  for (const char* name : variables) {
    const char* found = std::getenv(name);
    const std::string_view text = found ? found : "";
    unsigned value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc()) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<unsigned> mpiRank() { return firstOf({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}); }

LocalRanks localMpiRanks() {
  const LocalRanks ranks{firstOf({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"}).value_or(0),
                         firstOf({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}).value_or(1)};
  return ranks.own < ranks.count ? ranks : LocalRanks();
}

}  // namespace clarify
