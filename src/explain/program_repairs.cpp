#include "explain/program_repairs.hpp"

#include "explain/kernel_arguments.hpp"
#include "explain/program_sources.hpp"
#include "explain/stand_ins.hpp"
#include "report/names.hpp"
#include "rewrite/folding.hpp"

namespace clarify::explain {
namespace {

using rewrite::Declined;
using rules::Repair;
using SharedProgram = std::shared_ptr<_cl_program>;

vendor::Owned<cl_kernel> kernelIn(cl_program program, const std::string& name, cl_int* code = nullptr) {
  return {real().clCreateKernel(program, name.c_str(), code), real().clReleaseKernel};
}

bool hasWholeGroups(const NDRange& range) {
  return std::ranges::equal(range.global, *range.local, [](size_t all, size_t part) { return all % part == 0; });
}

std::string firstErrorIn(const std::string& log) {
  const std::vector<std::string> lines = split(log, '\n');
  const auto error =
      std::ranges::find_if(lines, [](const std::string& line) { return line.find("error") != line.npos; });
  return lines.empty() ? "it gives no log" : error == lines.end() ? lines.front() : *error;
}

}  // namespace

/// Tries the ways of running one launch, from the cheapest on.
class ProgramRepairs::Search {
 public:
  Search(ProgramRepairs& repairs, const RepairableCall& call)
      : repairs_(repairs), call_(call), name_(call.launch.kernel.name), size_(*call.launch.range.local) {}

  Way find(const Report& refusal) {
    const rewrite::Outline& outline = findOutline();
    std::optional<rewrite::KernelSurvey> survey;
    std::optional<Declined> obstacle = outline.rebuildObstacle;
    try {
      survey.emplace(outline, *outline.findKernel(name_));
    } catch (const Declined& declined) {
      obstacle = declined;
    }
    KernelInfo kernel = call_.launch.kernel;
    kernel.cooperates = !survey || survey->cooperates();
    for (const Repair repair : rules::repairsFor(refusal, kernel, call_.device, call_.launch.range)) {
      std::optional<Way> way;
      if (repair == Repair::SmallerGroups && survey) way = inSmallerGroups(*survey);
      if (repair == Repair::Rebuild && !outline.rebuildObstacle) way = rebuilt(outline);
      if (way && run(*way, call_) == CL_SUCCESS) return *way;
    }
    if (obstacle || !survey) throw Declined(obstacle.value_or(Declined("its kernel is not known")));
    return folded(*survey);
  }

 private:
  const rewrite::Outline& findOutline() {
    const std::vector<SourceUnit>& units = call_.launch.module->units;
    if (!std::ranges::all_of(units, isKnown))
      throw Declined("the program was loaded from a binary, and Clarify needs its source");
    for (const SourceUnit& unit : units) {
      if (!unit.spirv.empty()) throw Declined("the program was made from SPIR-V, and Clarify needs its source");
      options_ = rewrite::optionsAfterPreprocessing(unit);
      auto known = repairs_.outlines_.find(&unit);
      if (known == repairs_.outlines_.end())
        known =
            repairs_.outlines_.emplace(&unit, rewrite::preprocess(unit, std::bind_front(&Search::listKernels, this)))
                .first;
      if (known->second.findKernel(name_)) return known->second;
    }
    throw Declined(format("Clarify does not find the definition of '{}' in the source", name_));
  }

  std::optional<std::vector<std::string>> listKernels(const std::string& source) const {
    try {
      return split(vendor::askText(real().clGetProgramInfo, build(source).get(), CL_PROGRAM_KERNEL_NAMES), ';');
    } catch (const Declined&) {
      return std::nullopt;
    }
  }

  SharedProgram build(const std::string& source, const std::string& extraOption = "") const {
    std::vector<std::string> words = options_;
    if (!extraOption.empty()) {
      std::erase_if(words, [&](const std::string& word) {
        return word.starts_with(extraOption.substr(0, extraOption.find('=')));
      });
      words.push_back(extraOption);
    }
    const char* text = source.c_str();
    auto* context = vendor::ask<cl_context>(real().clGetKernelInfo, call_.kernel, CL_KERNEL_CONTEXT);
    cl_int code = CL_SUCCESS;
    const SharedProgram program = vendor::Owned<cl_program>(
        real().clCreateProgramWithSource(context, 1, &text, nullptr, &code), real().clReleaseProgram);
    if (!program) throw Declined(format("the driver refuses a new program with {}", errorName(code)));
    if (real().clBuildProgram(program.get(), 1, &call_.deviceHandle, join(words, " ").c_str(), nullptr, nullptr) ==
        CL_SUCCESS)
      return program;
    const std::string log =
        vendor::askText(real().clGetProgramBuildInfo, program.get(), call_.deviceHandle, CL_PROGRAM_BUILD_LOG);
    throw Declined("the driver's compiler refuses the rewritten kernel: " + firstErrorIn(log));
  }

  std::optional<Way> inSmallerGroups(const rewrite::KernelSurvey& survey) const {
    // Only a build shows that no function of another unit is called.
    const bool isWhole = call_.launch.module->units.size() == 1;
    if (isWhole && !survey.observesGroups() && call_.launch.kernel.requiredGroupSize[0] == 0)
      return Way{Repair::SmallerGroups};
    if (survey.outline.rebuildObstacle) return std::nullopt;
    return Way{Repair::SmallerGroups,
               build(survey.outline.preamble + rules::preludeForGroupsOf(size_) + survey.source())};
  }

  Way rebuilt(const rewrite::Outline& outline) const {
    const std::string source = outline.preamble + spell(outline.code[rewrite::Span{0, outline.code.size()}]);
    return {Repair::Rebuild, build(source, *rules::optionThatFits(call_.device, volumeOf(size_)))};
  }

  size_t askAbout(cl_kernel kernel, cl_kernel_work_group_info query) const {
    return vendor::ask<size_t>(real().clGetKernelWorkGroupInfo, kernel, call_.deviceHandle, query);
  }

  /// The folded kernel has a limit of its own, so each build tells how far the next must fold.
  Way folded(const rewrite::KernelSurvey& survey) const {
    if (!hasWholeGroups(call_.launch.range)) throw Declined("only whole groups can be folded, and its last is smaller");
    const size_t items = volumeOf(size_);
    size_t limit = std::min(call_.device.maxGroupSize, call_.device.maxItemSizes[0]);
    size_t warp = 1;
    const auto learnFrom = [&](cl_kernel kernel) {
      if (const size_t own = askAbout(kernel, CL_KERNEL_WORK_GROUP_SIZE)) limit = std::min(limit, own);
      warp = std::max(warp, askAbout(kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    };
    learnFrom(call_.kernel);
    while (limit >= std::min(warp, items)) {
      const size_t fold = items <= limit ? 1 : roundUp(items, limit / warp * warp) / (limit / warp * warp);
      const size_t row = std::min(items, roundUp(roundUp(items, fold) / fold, warp));
      const rewrite::FoldedKernel kernel = rewrite::foldKernel(survey, size_, fold);
      const Way way{Repair::Folded, build(kernel.source), row, kernel.earlyReturn};
      learnFrom(kernelIn(way.program.get(), name_).get());
      if (row > limit || (row < items && row % warp != 0)) continue;
      const cl_int code = run(way, call_);
      if (code == CL_SUCCESS) return way;
      if (code != CL_INVALID_WORK_GROUP_SIZE && code != CL_OUT_OF_RESOURCES)
        throw Declined(format("the driver refuses the folded kernel with {}", errorName(code)));
      limit = row > warp ? std::max(row / 2, warp) : row / 2;
    }
    throw Declined(format("the driver does not even take the folded kernel in groups of {}", std::min(warp, items)));
  }

  ProgramRepairs& repairs_;
  const RepairableCall& call_;
  const std::string& name_;
  const Size3& size_;
  std::vector<std::string> options_;
};

/// Each launch has a kernel object of its own, which no other thread shares and which keeps no argument alive.
cl_int ProgramRepairs::run(const Way& way, const RepairableCall& call) {
  const NDRange& range = call.launch.range;
  if (!way.program) return call.send(call.kernel, range.global.data(), nullptr);
  cl_int code = CL_SUCCESS;
  const vendor::Owned<cl_kernel> kernel = kernelIn(way.program.get(), call.launch.kernel.name, &code);
  if (kernel) code = copyArguments(call.kernel, kernel.get());
  if (code != CL_SUCCESS) return code;
  const Size3& size = *range.local;
  if (way.repair != Repair::Folded)
    return call.send(kernel.get(), range.global.data(), way.repair == Repair::Rebuild ? size.data() : nullptr);
  const Size3 row = {way.row, 1, 1};
  const Size3 global = {range.global[0] / size[0] * way.row, range.global[1] / size[1], range.global[2] / size[2]};
  return call.send(kernel.get(), global.data(), row.data());
}

std::optional<cl_int> ProgramRepairs::repeat(const RepairableCall& call) {
  std::unique_lock lock(mutex_);
  const auto known = ways_.empty() ? ways_.end() : ways_.find(keyOf(call.launch));
  if (known == ways_.end()) return std::nullopt;
  lock.unlock();
  return run(known->second, call);
}

Report ProgramRepairs::repair(const RepairableCall& call, const Report& refusal) {
  const Launch& launch = call.launch;
  const Key key = keyOf(launch);
  const std::lock_guard lock(mutex_);
  if (const auto known = obstacles_.find(key); known != obstacles_.end()) throw Declined(known->second);
  try {
    const Way way = Search(*this, call).find(refusal);
    ways_.emplace(key, way);
    Report report = rules::launchRepaired(way.repair, refusal, launch.kernel, call.device, launch.range);
    if (way.row != 0)
      report.notes.push_back(format("a group of {} runs as one of {}", volumeOf(*launch.range.local), way.row));
    if (!way.earlyReturn.empty()) {
      report.helps.push_back(
          format("{} returns before a barrier; if only a part of a group does so, the kernel is invalid and folding "
                 "may change its result, so run it once under 'clarify check'",
                 way.earlyReturn));
    }
    return report;
  } catch (const Declined& declined) {
    obstacles_.emplace(key, declined.what());
    throw;
  }
}

ProgramRepairs::Key ProgramRepairs::keyOf(const Launch& launch) {
  return {&launch.kernel, *launch.range.local, hasWholeGroups(launch.range)};
}

}  // namespace clarify::explain
