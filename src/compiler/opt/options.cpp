#include "compiler/opt/options.hpp"

#include <CLI/CLI.hpp>

namespace clarify::compiler::opt {
namespace {

constexpr int kUsageError = 2;

/// Adds an option whose value is one of the names.
template <class Enum>
CLI::Option* addChoice(CLI::App& app, const std::string& name, Enum& value, const std::map<std::string, Enum>& names,
                       const std::string& description) {
  const auto set = [&value, names](const std::string& given) { value = names.at(given); };
  return app.add_option_function<std::string>(name, set, description)->check(CLI::IsMember(names));
}

void addStageOptions(CLI::App& app, Options& options) {
  app.add_flag("--list-stages", options.listsStages, "List the stages in the order in which they run");
  CLI::Option* stages = app.add_option("--stages", options.stages,
                                       "Run these stages, and of the earlier ones only those that are required")
                            ->delimiter(',')
                            ->allow_extra_args(false)
                            ->type_name("STAGE,...");
  app.add_option("--stop-after", options.stopAfter, "Run all stages up to this one")
      ->type_name("STAGE")
      ->excludes(stages);
  app.add_flag("--print-after-each", options.printsAfterEach, "Print the module after each stage that runs");
}

void addVariantOptions(CLI::App& app, Options& options) {
  Variant& variant = options.variant;
  app.add_option("--kernel", options.kernel, "The kernel to compile, if the file has several")->type_name("NAME");
  app.add_option("--options", options.buildOptions, "Build options for a .cl file, as in --options=-cl-std=CL3.0");
  addChoice(app, "--kind", variant.kind,
            {{"fast", CodeKind::Fast},
             {"screening", CodeKind::Screening},
             {"exact", CodeKind::Exact},
             {"debuggable", CodeKind::Debuggable},
             {"guarded", CodeKind::Guarded}},
            "Code for 'clarify run', the two kinds for 'check', that for 'debug', or PTX with tests of bounds");
  app.add_option("--compute-capability", variant.computeCapability, "Of the GPU for guarded code, such as 90 for 9.0");
  const auto setGroupSize = [&](const std::vector<uint32_t>& sizes) {
    options.hasGroupSize = true;
    variant.groupSize.fill(sizes.front() == 0 ? 0 : 1);
    std::ranges::copy(sizes, variant.groupSize.begin());
  };
  app.add_option_function<std::vector<uint32_t>>("--group-size", setGroupSize,
                                                 "0 stands for any size. The default is the required size, or 256")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->expected(1, 3)
      ->type_name("X[,Y[,Z]]");
  app.add_flag("--large-range", variant.largeRange, "Ids and buffer offsets may need 64 bits");
  app.add_flag("--short-groups", variant.hasShortGroups, "The last group of a dimension may be smaller");
  app.add_flag("--row-or-column", variant.isRowOrColumn, "A group is one row or one column of the group size");
  app.add_option("--joined-width", variant.joinedWidth, "Each group stands for several that have this width");
  app.add_flag("--source-lines", options.keepsSourceLines, "Keep the lines of the source, as for a profiler");
  app.add_flag("--aligned-ids", variant.hasAlignedIds, "The global offset in x is a multiple of 64");
  app.add_flag("--separate-buffers", variant.hasSeparateBuffers, "No buffer that is written overlaps another");
  app.add_option("--divisors", variant.divisors, "The values of the arguments by which the kernel divides")
      ->delimiter(',')
      ->allow_extra_args(false);
  app.add_flag("--lone-items", variant.hasLoneItems, "Joined groups of one work-item each have their own local memory");
  app.add_flag("--streams-output", variant.streamsOutput, "The output is larger than the cache");
}

void addPlanOptions(CLI::App& app, Options& options) {
  CLI::Option* lanes =
      app.add_option("--lanes", options.lanes, "Force the width")->check(CLI::IsMember({1, 2, 4, 8, 16, 32, 64}));
  CLI::Option* pack = app.add_flag("--pack", options.packsVectors, "Keep the values of vector types whole");
  app.add_option("--plan", options.planFile, "Follow this plan, which has the form that '--emit plan' prints")
      ->type_name("FILE")
      ->excludes(lanes, pack);
}

}  // namespace

std::variant<Options, int> parseOptions(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Runs stages of Clarify's compiler on one kernel, and prints the result.", "clarify-opt");
  app.add_option("FILE", options.input, "OpenCL C if it ends in .cl, and otherwise LLVM IR. - is the standard input");
  app.add_option("-o", options.outputFile, "Write to this file instead of the standard output")->type_name("FILE");
  addChoice(app, "--emit", options.output,
            {{"ir", Output::Ir}, {"plan", Output::Plan}, {"remarks", Output::Remarks}, {"assembly", Output::Assembly}},
            "What to print at the end. The default is ir");
  app.add_option("--target", options.target, "host, sse, avx2, avx512, neon, or an LLVM processor name such as znver4");
  addStageOptions(*app.add_option_group("Stages"), options);
  CLI::App& variant = *app.add_option_group("Kernel and variant");
  addVariantOptions(variant, options);
  addPlanOptions(*app.add_option_group("Plan"), options);
  try {
    app.parse(argc, argv);
    if (options.input.empty() && !options.listsStages) throw CLI::RequiredError("FILE");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  const auto given = variant.get_options([](const CLI::Option* option) { return option->count() > 0; });
  if (!given.empty()) options.variantOption = given.front()->get_name();
  return options;
}

}  // namespace clarify::compiler::opt
