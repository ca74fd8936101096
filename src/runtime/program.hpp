#pragma once

#include "rules/build_options.hpp"
#include "rules/source_text.hpp"
#include "rules/spirv.hpp"
#include "runtime/context.hpp"

namespace clarify {

/// Source, SPIR-V or binaries, and a separate build for each device.
class Program final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Program;

  struct Build {
    cl_build_status status = CL_BUILD_NONE;
    std::string options;
    std::string log;
    std::shared_ptr<const Module> module;
    std::shared_ptr<Executable> executable;  ///< Only after a successful build or link.
  };

  /// `modules` is empty, or has one for each device.
  Program(std::shared_ptr<Context> context, DeviceList devices, std::optional<std::string> source,
          std::vector<Module> modules = {});
  Program(std::shared_ptr<Context> context, DeviceList devices, rules::JoinedSource source);
  Program(std::shared_ptr<Context> context, DeviceList devices, rules::SpirvModule spirv);

  const DeviceList& devices() const { return devices_; }
  const std::optional<std::string>& source() const { return source_; }
  /// The strings that the source was joined from, if they are known.
  const std::vector<rules::SourceString>& strings() const { return strings_; }
  /// Null unless the program was made from SPIR-V.
  const rules::SpirvModule* spirv() const { return spirv_ ? &*spirv_ : nullptr; }
  /// Sets a specialisation constant for the builds that follow.
  void specialise(uint32_t id, std::string value);
  std::map<uint32_t, std::string> specialisations() const;
  bool isFromBinaries() const { return isFromBinaries_; }
  /// In the order of the devices. A sub-device with no build of its own has its parent's.
  std::vector<Build> builds() const;

  /// What to build for the device with that index. With no request, the module that it has is loaded as it is.
  using Recipe = std::function<std::optional<BuildRequest>(size_t device)>;
  /// Builds for each of the devices, and gives the refusal for the first that failed.
  std::optional<Refusal> build(BuildStep step, const std::vector<size_t>& devices, const std::string& options,
                               const Recipe& recipe);

  void checkMayBuild(const std::vector<size_t>& devices) const;
  void setBuild(size_t device, Build build);

  /// While one exists, the program cannot be built again.
  class Attachment {
   public:
    explicit Attachment(std::shared_ptr<Program> program);
    Attachment(const Attachment& other) : Attachment(other.program_) {}
    Attachment& operator=(const Attachment&) = delete;
    ~Attachment();

    const std::shared_ptr<Program>& program() const { return program_; }

   private:
    std::shared_ptr<Program> program_;
  };

 private:
  Build buildFor(size_t device, const Recipe& recipe, std::shared_ptr<const Module> module);
  void checkMayBuildLocked(const std::vector<size_t>& devices) const;

  DeviceList devices_;
  std::optional<std::string> source_;
  std::vector<rules::SourceString> strings_;
  std::optional<rules::SpirvModule> spirv_;
  bool isFromBinaries_;
  mutable std::mutex mutex_;
  std::map<uint32_t, std::string> specialisations_;
  std::vector<Build> builds_;
  size_t attachments_ = 0;
};

}  // namespace clarify
