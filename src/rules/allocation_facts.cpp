#include "rules/allocation_facts.hpp"

#include <array>

#include "support/text.hpp"

namespace clarify {

std::string_view nameOf(AllocationKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"SVM", "host USM", "device USM", "shared USM"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string AllocationFacts::text() const { return format("{} bytes of {} from {}", size, nameOf(kind), madeBy); }

}  // namespace clarify
