#pragma once

#include <memory>

#include "rules/handles.hpp"

namespace clarify {

class Context;

/// Anything that an application may hold a handle to. The runtime's own references are shared pointers; the
/// application's are counted apart, in the HandleTable.
class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  ObjectKind kind() const { return kind_; }
  /// Null until the object is entered in the HandleTable.
  void* handle() const { return handle_; }
  /// The context that the object belongs to, if it belongs to one.
  const std::shared_ptr<Context>& context() const { return context_; }

  /// The handle keeps this after the object is gone.
  virtual std::string kernelName() const { return {}; }

  /// An object lives on after its last release while others need it, and queries may hand out its handle again.
  virtual bool isUsableAfterRelease() const { return true; }

 protected:
  explicit Object(ObjectKind kind, std::shared_ptr<Context> context = nullptr)
      : kind_(kind), context_(std::move(context)) {}

 private:
  friend class HandleTable;

  ObjectKind kind_;
  void* handle_ = nullptr;
  std::shared_ptr<Context> context_;
};

}  // namespace clarify
