#include "support/mpi_launcher.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

std::optional<unsigned> numberIn(std::string_view text) {
  unsigned value = 0;
  const bool isNumber = std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc();
  return isNumber ? std::optional(value) : std::nullopt;
}

std::optional<unsigned> firstNumber(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const std::optional<unsigned> value = numberIn(variable(name))) return value;
  }
  return std::nullopt;
}

/// The values of the variables, or an empty text if none is set.
std::string valuesOf(std::initializer_list<const char*> names) {
  const std::string values = join(names, " ", variable);
  return values.find_first_not_of(' ') == std::string::npos ? "" : values;
}

/// Slurm also sets its variables for a batch script and for an interactive shell. Those run one command after another,
/// so their commands are not ranks of one job.
std::optional<unsigned> slurmRank() {
  constexpr unsigned kFirstSpecialStep = 0xfffffff0;
  const std::optional<unsigned> rank = firstNumber({"SLURM_PROCID"});
  const bool isInStep = firstNumber({"SLURM_STEP_ID", "SLURM_STEPID"}).value_or(kFirstSpecialStep) < kFirstSpecialStep;
  const bool isAlone = firstNumber({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"}) == 1U;
  return rank == 0U && (!isInStep || isAlone || std::getenv("SLURM_PTY_PORT")) ? std::nullopt : rank;
}

std::string slurmJob() {
  if (valuesOf({"SLURM_STEP_ID", "SLURM_STEPID"}).empty()) return "";
  return valuesOf({"SLURM_JOB_ID", "SLURM_JOBID", "SLURM_STEP_ID", "SLURM_STEPID", "SLURM_RESTART_COUNT"});
}

/// Hydra, the launcher of MPICH and Intel MPI, puts no name into the environment. But each rank inherits a socket to
/// the proxy that started it, and all proxies of a job have the address of mpiexec on their command line.
std::string hydraJob() {
  const std::optional<unsigned> socket = firstNumber({"PMI_FD"});
  ucred proxy{};
  socklen_t size = sizeof proxy;
  if (!socket || getsockopt(static_cast<int>(*socket), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0) return "";
  const std::vector<std::string> words = split(readFile(format("/proc/{}/cmdline", proxy.pid)).value_or(""), '\0');
  const auto option = std::ranges::find(words, "--control-port");
  return words.end() - option >= 2 ? option[1] : "";
}

void readOpenMpiPolicy(RankPlacement& placement) {
  const auto isOneOf = [](std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) != 0;
  };
  const auto wordsOf = [](const char* name) {
    std::string text = variable(name);
    std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
    std::vector<std::string> words = split(text, ':');
    words.resize(std::max<size_t>(words.size(), 3));
    return words;
  };
  const std::vector<std::string> mapBy = wordsOf("OMPI_MCA_rmaps_base_mapping_policy");
  const std::string rankBy = wordsOf("OMPI_MCA_rmaps_base_ranking_policy").front();
  const bool ranksByCore = isOneOf(rankBy, {"core", "hwthread"});

  std::optional<unsigned> perPart = firstNumber({"OMPI_MCA_rmaps_ppr_n_persocket"});
  std::string kind = perPart ? "socket" : mapBy[0];
  if (kind == "ppr") {
    perPart = numberIn(mapBy[1]);
    kind = mapBy[2];
  }
  // Without --map-by, a job of two ranks is mapped by core, and a larger one takes turns among the sockets.
  if (kind.empty() && firstNumber({"OMPI_COMM_WORLD_SIZE"}).value_or(placement.count) <= 2) kind = "core";
  // With PE=n, each rank is bound to the next n cores.
  const bool hasOwnCores = std::ranges::any_of(
      mapBy, [](const std::string& word) { return word.starts_with("pe=") || word.find(",pe=") != std::string::npos; });
  placement.policy = RankPlacement::Policy::Mapped;
  placement.partKind = hasOwnCores || isOneOf(kind, {"slot", "node", "board"}) ? "" : kind;
  if (perPart && (ranksByCore || isOneOf(rankBy, {"", "slot", "node"}))) {
    placement.runLength = *perPart;
  } else if (ranksByCore) {
    placement.runLength = 0;
  }
}

}  // namespace

std::optional<unsigned> launcherRank() {
  const std::optional<unsigned> rank =
      firstNumber({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PMI_ID", "MV2_COMM_WORLD_RANK", "FLUX_TASK_RANK",
                   "PALS_RANKID", "ALPS_APP_PE"});
  return rank ? rank : slurmRank();
}

std::string launcherJob() {
  // Launchers nest, as when mpirun starts its daemons through srun. Only the innermost name is the same for all ranks.
  // Open MPI's job number has 16 bits, so its random key for the transports is taken too.
  const std::array names = {
      valuesOf({"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}),
      valuesOf({"I_MPI_HYDRA_UUID"}),
      hydraJob(),
      valuesOf({"MPIRUN_ID", "FLUX_JOB_ID", "PALS_APID", "ALPS_APP_ID"}),
      slurmJob(),
      valuesOf({"PMI_KVSNAME", "PMI_JOBID"})};
  const auto* const name = std::ranges::find_if_not(names, &std::string::empty);
  return name == names.end() ? "" : *name;
}

RankPlacement rankPlacement() {
  RankPlacement placement{.own = firstNumber({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID"}).value_or(0),
                          .count = firstNumber({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}).value_or(1)};
  if (placement.own >= placement.count) return {};
  // Only Open MPI up to version 4 passes its options on to the ranks.
  const bool isBound = std::getenv("OMPI_MCA_orte_bound_at_launch") != nullptr;
  if (isBound || std::getenv("OMPI_MCA_rmaps_base_mapping_policy")) readOpenMpiPolicy(placement);
  if (!isBound && std::getenv("OMPI_MCA_orte_launch")) placement.policy = RankPlacement::Policy::Unbound;
  return placement;
}

}  // namespace clarify
