#include <iostream>

#include "cli/commands.hpp"
#include "devices/profile/profile_device.hpp"
#include "report/publish.hpp"
#include "rules/programs.hpp"
#include "rules/spirv.hpp"
#include "support/file.hpp"
#include "support/settings.hpp"

namespace clarify::cli {
namespace {

struct Row {
  std::string file;
  std::string profile;
  std::string kernel = "-";
  std::string largestGroup = "-";
  std::optional<Report> refusal;
};

/// The shell has already split the options into words. Spaces and quotes are escaped, so that the parser of build
/// options does not split them again.
std::string joinOptions(const Words& words) {
  return join(words, " ", [](const std::string& word) {
    std::string escaped;
    for (const char character : word)
      escaped += character == ' ' || character == '"' ? std::string{'\\', character} : std::string{character};
    return escaped;
  });
}

/// Returns the first error line of the build log, with the file's name in place of <source>. Without a log, returns the
/// message.
std::string reasonFor(const Report& report, const std::string& file) {
  for (std::string line : split(report.excerpt, '\n')) {
    if (line.find("error") == std::string::npos) continue;
    return line.starts_with("<source>") ? line.replace(0, std::string_view("<source>").size(), file) : line;
  }
  return report.message;
}

class Fitter {
 public:
  explicit Fitter(const FitRequest& request) : request_(request) {}

  void open(const std::string& file) {
    const std::optional<std::string> source = readFile(file);
    if (!source) throwSystemError(format("cannot read {}", file));
    file_ = file;
    source_ = *source;
  }

  void tryOn(const std::string& name) {
    const std::shared_ptr<Device> device = profile::createDevice(profile::load(name), options_);
    try {
      const auto module = std::make_shared<const Module>(build(*device));
      const std::shared_ptr<Executable> executable = device->load(module);
      for (const KernelInfo& kernel : module->kernels) {
        kernelNames_.insert(kernel.name);
        if (request_.kernel.empty() || kernel.name == request_.kernel) tryKernel(name, *device, *executable, kernel);
      }
    } catch (const Refusal& refusal) {
      rows_.push_back({.file = file_, .profile = name, .refusal = refusal.report()});
    }
  }

  int print() const {
    if (rows_.empty()) {
      throw std::runtime_error(kernelNames_.empty() ? format("{} has no kernel", join(request_.files, " or "))
                                                    : format("there is no kernel '{}'; {}", request_.kernel,
                                                             suggest(request_.kernel, kernelNames_)));
    }
    size_t fileWidth = std::string_view("file").size();
    size_t profileWidth = std::string_view("profile").size();
    size_t kernelWidth = std::string_view("kernel").size();
    for (const Row& row : rows_) {
      fileWidth = std::max(fileWidth, row.file.size());
      profileWidth = std::max(profileWidth, row.profile.size());
      kernelWidth = std::max(kernelWidth, row.kernel.size());
    }
    const auto line = [&](const Row& row, const std::string& verdict) {
      if (request_.files.size() > 1) std::cout << format("{:<{}}  ", row.file, fileWidth);
      std::cout << format("{:<{}}  {:<{}}  {:<16}  {}\n", row.profile, profileWidth, row.kernel, kernelWidth,
                          row.largestGroup, verdict);
    };
    line({"file", "profile", "kernel", "largest group"}, "verdict");
    bool allFit = true;
    for (const Row& row : rows_) {
      const bool isRefused = row.refusal && publish(*row.refusal);
      allFit &= !isRefused;
      line(row, row.refusal ? format("{}[{}]: {}", isRefused ? "refused" : "suppressed", infoOf(row.refusal->rule).name,
                                     reasonFor(*row.refusal, row.file))
                            : "fits");
    }
    return allFit ? 0 : 1;
  }

 private:
  Module build(Device& device) const {
    namespace fs = std::filesystem;
    Words options =
        rules::parseBuildOptions(joinOptions(request_.buildOptions), BuildStep::Build, std::array{&device.facts()})
            .standard;
    options.push_back("-I" + fs::absolute(file_).parent_path().string());
    SourceUnit unit{source_, options};
    if (file_.ends_with(".spv")) {
      const std::array devices{&device.facts()};
      rules::checkSomeTakeSpirv(devices);
      unit.spirv = rules::checkSpirv(std::exchange(unit.source, {}), devices).bytes;
    }
    BuildReply reply = device.build({.units = {std::move(unit)}, .workingDirectory = workingDirectory()});
    if (!reply.module) rules::buildFailed(BuildStep::Build, device.facts().name, reply.log).raise();
    return std::move(*reply.module);
  }

  void tryKernel(const std::string& profile, Device& device, Executable& executable, const KernelInfo& kernel) {
    const KernelLimit limit = device.limitOf(executable, kernel);
    Row& row = rows_.emplace_back(
        Row{file_, profile, kernel.name,
            format("{}{}", limit.items,
                   limit.items < device.facts().maxGroupSize && limit.estimatedRegisters ? " (estimate)" : "")});
    std::vector<size_t> local = request_.local;
    if (local.empty())
      std::ranges::transform(kernel.requiredGroupSize, std::back_inserter(local),
                             [](size_t size) { return std::max<size_t>(size, 1); });
    try {
      rules::checkNDRange(kernel, device.facts(), limit, local.size(), nullptr, local.data(), local.data());
      rules::checkResources(kernel, device.facts(), std::vector<rules::ArgumentFacts>(kernel.parameters.size()));
    } catch (const Refusal& refusal) {
      row.refusal = refusal.report();
      row.refusal->kernel = kernel.name;
    }
  }

  const FitRequest& request_;
  cpu::Options options_ = cpu::optionsFrom(settings());
  std::string file_;
  std::string source_;
  std::set<std::string> kernelNames_;
  std::vector<Row> rows_;
};

}  // namespace

int showFit(const FitRequest& request) {
  // The table shows each refusal, so the full reports are not printed.
  setenv("CLARIFY_QUIET", "1", 1);
  Fitter fitter(request);
  const std::vector<std::string_view> shipped = profile::shippedNames();
  for (const std::string& file : request.files) {
    fitter.open(file);
    for (const std::string& name : request.profiles.empty() ? Words(shipped.begin(), shipped.end()) : request.profiles)
      fitter.tryOn(name);
  }
  return fitter.print();
}

}  // namespace clarify::cli
