#pragma once

#include <array>

#include "report/call_site.hpp"

namespace clarify {

/// Shared virtual memory (SVM), or one of the three kinds of unified shared memory (USM).
enum class AllocationKind : uint8_t { Svm, Host, Device, Shared };
inline constexpr std::array kUsmKinds = {AllocationKind::Host, AllocationKind::Device, AllocationKind::Shared};

class AllocationKinds {
 public:
  bool operator==(const AllocationKinds&) const = default;

  bool isEmpty() const { return bits_ == 0; }
  bool has(AllocationKind kind) const { return (bits_ & bitOf(kind)) != 0; }
  void set(AllocationKind kind, bool isMember) { bits_ = isMember ? bits_ | bitOf(kind) : bits_ & ~bitOf(kind); }

 private:
  static unsigned bitOf(AllocationKind kind) { return 1U << static_cast<unsigned>(kind); }

  unsigned bits_ = 0;
};

/// Such as `device USM`.
std::string_view nameOf(AllocationKind kind);

/// What reports say of memory that the application names by its address.
struct AllocationFacts {
  bool isUsm() const { return kind != AllocationKind::Svm; }
  /// Such as `400 bytes of device USM from clDeviceMemAllocINTEL at main.c:12`.
  std::string text() const;

  AllocationKind kind = AllocationKind::Svm;
  const void* start = nullptr;
  size_t size = 0;
  Origin madeBy;
  std::optional<Origin> freedBy;
};

}  // namespace clarify
