#pragma once

#include <unordered_map>

#include "rewrite/syntax.hpp"

namespace clarify::rewrite {

/// How variables are used. It goes by names alone, so an inner variable of the same name counts too.
class Uses {
 public:
  explicit Uses(const Code& code);

  bool isMentioned(const std::string& name, Span span) const { return !mentions(name, span).empty(); }
  /// These are for a scalar, a vector or a pointer.
  bool mayLeakAddress(const std::string& name, bool isPointer, Span span) const;
  bool mayChange(const std::string& name, bool isPointer, Span span) const;

 private:
  std::span<const size_t> mentions(const std::string& name, Span span) const;
  std::optional<Span> objectAt(size_t at, bool isPointer) const;
  bool isAddressTaken(Span object) const;

  const Code& code_;
  std::unordered_map<std::string_view, std::vector<size_t>> positions_;
};

}  // namespace clarify::rewrite
