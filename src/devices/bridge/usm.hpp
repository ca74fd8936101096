#pragma once

#include "devices/bridge/transfers.hpp"

// Unified shared memory of the driver, and what it has in common with SVM. The application gets the driver's own
// addresses.

namespace clarify::bridge {

/// SVM or USM in one session.
class SessionMemory : public DriverMemory {
 public:
  SessionMemory(std::shared_ptr<Session> session, void* address) : session_(std::move(session)), address_(address) {}

  void* address() const final { return address_; }
  Session& session() const { return *session_; }

 private:
  std::shared_ptr<Session> session_;
  void* address_;
};

/// False for a null allocation.
bool isOf(const Session& session, const std::shared_ptr<Allocation>& allocation);

/// What the bridge can pass on of the device's own capabilities.
UsmCapabilities bridgedUsm(const FoundDevice& device, UsmCapabilities own);

std::unique_ptr<DriverMemory> allocateUsm(std::shared_ptr<Session> session, AllocationKind kind, size_t size,
                                          size_t alignment, cl_bitfield flags);

/// For an operation that names no memory object.
Enqueue preparePointerCopy(const Copy& copy, Session& session);
Enqueue preparePointerFill(const Fill& fill, Session& session);

/// Tells the driver's kernel what a launch may reach besides its arguments. It remembers what it last said.
class IndirectAccess {
 public:
  /// The session must be locked.
  void declare(const Launch& launch, cl_kernel kernel, const Session& session);

 private:
  AllocationKinds kinds_;
  bool hasSvm_ = false;
  bool hasUsm_ = false;
};

/// Whether the launch may reach memory that only a driver can.
bool mayNeedDriver(const Launch& launch);

}  // namespace clarify::bridge
