#pragma once

#include "devices/bridge/usm.hpp"

namespace clarify::bridge {

/// One kernel in the driver, which serves all the application's objects for it.
class DriverKernel {
 public:
  DriverKernel(Session& session, cl_program program, const KernelInfo& info);

  size_t reportedLimit() const { return reportedLimit_; }
  /// The local memory that it tells is that of the kernel without its arguments.
  std::optional<std::string> askAboutGroups(cl_uint query);
  /// As in Device::ownSubGroupAnswer.
  Size3 askAboutSubGroups(cl_uint query, const Size3& given);
  /// Without `keepsGroups`, the driver chooses the groups.
  Enqueue prepare(const Launch& launch, bool keepsGroups);
  Size3 suggestGroupSize(const Launch& launch);
  /// For a parameter that follows those of the application's kernel. The session must be locked.
  void setAddedArgument(cl_uint index, std::string_view bytes);

 private:
  /// The value that an argument was last set to. Comparing with it is faster than setting it in the driver again.
  struct Remembered {
    bool isSet = false;
    bool hasHadAllocation = false;
    std::string bytes;
    std::weak_ptr<Memory> memory;
    std::weak_ptr<Allocation> allocation;
    size_t localBytes = 0;
    uint32_t samplerBits = 0;

    bool equals(const Argument& argument) const;
  };

  cl_int enqueue(const Launch& launch, bool keepsGroups, const EnqueueParameters& where);
  cl_int setPointer(cl_uint index, const void* pointer, const Allocation* allocation);
  void renew(const KernelInfo& info);
  void makeReplicas(const Launch& launch);
  void setArguments(const Launch& launch);
  cl_int setArgument(cl_uint index, ParameterKind kind, const Argument& argument);

  Session& session_;
  cl_program program_;  ///< The driver keeps it for as long as the kernel.
  Shared<cl_kernel> handle_;
  size_t reportedLimit_;
  std::optional<std::string> ownLocalBytes_;
  // These are under the session's lock.
  std::vector<Remembered> arguments_;
  std::map<cl_uint, std::string> addedArguments_;
  IndirectAccess indirectAccess_;
};

}  // namespace clarify::bridge
