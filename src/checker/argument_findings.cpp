#include "checker/argument_findings.hpp"

namespace clarify::checker {

std::optional<Report> findImageReadAndWritten(const KernelInfo& kernel, std::span<const KernelObject> arguments) {
  for (size_t read = 0; read < arguments.size(); ++read) {
    if (kernel.parameters[read].access != ImageAccess::ReadOnly) continue;
    for (size_t written = 0; written < arguments.size(); ++written) {
      const Parameter& writer = kernel.parameters[written];
      if (writer.kind != ParameterKind::Image || writer.access == ImageAccess::ReadOnly ||
          arguments[written].base != arguments[read].base)
        continue;
      return Report{.rule = Rule::ImageReadAndWritten,
                    .message = format("kernel '{}' gets the same image as '{}' and as '{}'", kernel.name,
                                      arguments[read].name, writer.name),
                    .kernel = kernel.name,
                    .notes = {"a GPU reads a read_only image through a cache that the kernel's writes do not reach"},
                    .helps = {"write to a second image, or use one read_write parameter"}};
    }
  }
  return std::nullopt;
}

}  // namespace clarify::checker
