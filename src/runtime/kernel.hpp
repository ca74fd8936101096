#pragma once

#include "rules/arguments.hpp"
#include "runtime/argument_turns.hpp"
#include "runtime/program.hpp"
#include "support/spin.hpp"

namespace clarify {

/// What clSetKernelExecInfo has said that a kernel may reach besides its arguments.
struct DeclaredMemory {
  std::vector<const void*> svm;
  std::vector<const void*> usm;
  AllocationKinds kinds;  ///< It may reach every allocation of these.
};

class Kernel final : public Object {
 public:
  static constexpr ObjectKind kKind = ObjectKind::Kernel;

  /// Throws a Refusal unless every device with an executable has this kernel, with one signature.
  Kernel(std::shared_ptr<Program> program, const std::string& name);
  /// A clone, with the same arguments.
  explicit Kernel(const Kernel& original, std::in_place_t);

  /// The names of the kernels that can be created. Throws a Refusal if the program is not built.
  static std::vector<std::string> namesIn(const Program& program);
  /// A warning for each kernel that some device has, but that `namesIn` leaves out.
  static std::vector<Report> leftOutOf(const std::shared_ptr<Program>& program);

  const std::shared_ptr<Program>& program() const { return attachment_.program(); }
  /// The signature, which all devices share.
  const KernelInfo& info() const { return *info_; }

  std::string kernelName() const override { return info_->name; }
  bool isCompiledWith(std::string_view option) const;

  struct Definition {
    const KernelInfo* info = nullptr;
    std::shared_ptr<Executable> executable;
    const Module* module = nullptr;
  };
  /// Throws a Refusal if the program is not built for the device.
  const Definition& definitionOn(const Device& device) const;

  void setArgument(cl_uint index, Argument value);
  /// Remembers why an argument could not be set, for the launch that will miss it.
  void noteFailure(cl_uint index, std::string message, Origin call);
  /// The arguments for a launch. Throws a Refusal if one is unset or released, or if together they are too much for
  /// the device.
  std::vector<Argument> argumentsFor(const KernelInfo& built, const DeviceFacts& device) const;
  size_t localMemoryUse(const Device& device) const;

  /// Only for a context that has observers. Tells if this thread and another have got in each other's way.
  std::optional<ContestedArgument> noteLaunch();

  /// Changes what the kernel may reach besides its arguments.
  void declare(const std::function<void(DeclaredMemory&)>& change);
  /// The kernel is locked during the visit, which is left out if nothing was ever declared.
  template <class Visit>
  void visitDeclared(Visit visit) const {
    if (!hasDeclared_.load(std::memory_order_relaxed)) return;
    const std::lock_guard lock(mutex_);
    visit(declared_);
  }

 private:
  struct StoredArgument {
    std::optional<Argument> value;
    /// The specification does not let a kernel keep its memory objects alive.
    std::optional<std::weak_ptr<Memory>> memory;
    const void* handle = nullptr;  ///< Of that object.
  };

  Program::Attachment attachment_;
  std::vector<Program::Build> builds_;
  std::vector<Definition> definitions_;
  const KernelInfo* info_ = nullptr;
  mutable SpinLock mutex_;
  std::vector<StoredArgument> arguments_;
  std::vector<rules::ArgumentFacts> facts_;
  std::vector<rules::ArgumentHistory> history_;
  DeclaredMemory declared_;
  std::atomic<bool> hasDeclared_ = false;
  ArgumentTurns turns_;
};

}  // namespace clarify
