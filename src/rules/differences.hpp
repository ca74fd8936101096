#pragma once

#include <span>

#include "protocol/module.hpp"
#include "rules/memory_facts.hpp"

// Compares two results of one launch, as the numbers that the kernel sees.

namespace clarify::rules {

struct ScalarType {
  NumberKind kind = NumberKind::Integer;  ///< None for an address, which is never compared.
  uint32_t bytes = 1;
  bool isSigned = false;
};

/// What one element of a buffer or one pixel of an image consists of. Bytes that no scalar covers are padding.
struct ElementLayout {
  struct Scalar {
    std::string name;  ///< Such as `.low.x`. It is empty if the element is this scalar.
    size_t offset = 0;
    ScalarType type;
  };

  std::string type;
  size_t size = 1;
  std::vector<Scalar> scalars;
};

ElementLayout layoutOf(ScalarType type);
/// For a pointer. Where its type is not known, or is a struct whose members are not, the elements are bytes.
ElementLayout layoutOf(const Parameter& parameter);
ElementLayout layoutOf(const ImageFacts& image);

double valueOf(const std::byte* scalar, ScalarType type);

/// Two floating-point numbers agree if they differ by at most `absolute` plus `relative` times the larger one. Two
/// NaNs always agree. Without a tolerance, other numbers agree only if their bits do.
struct Tolerance {
  double relative = 0;
  double absolute = 0;
  uint64_t integerSteps = 0;
};

/// Compares the memory behind one argument, a piece at a time.
class Differences {
 public:
  struct Example {
    size_t index;        ///< Of the element.
    std::string member;  ///< As in ElementLayout::Scalar.
    std::string first;
    std::string second;
  };

  explicit Differences(ElementLayout layout, Tolerance tolerance = {}, size_t mostExamples = 5)
      : layout_(std::move(layout)), tolerance_(tolerance), mostExamples_(mostExamples) {}

  /// Both pieces have the same size, and start `offset` bytes after the first element. A scalar that is not wholly
  /// inside them is left out, so pieces should end between elements.
  void compare(size_t offset, std::span<const std::byte> first, std::span<const std::byte> second);

  const ElementLayout& layout() const { return layout_; }
  /// How many elements differ.
  size_t count() const { return count_; }
  /// The first scalar that differs in each of the first such elements.
  const std::vector<Example>& examples() const { return examples_; }

 private:
  bool agree(const std::byte* first, const std::byte* second, ScalarType type) const;

  ElementLayout layout_;
  Tolerance tolerance_;
  size_t mostExamples_;
  size_t count_ = 0;
  std::vector<Example> examples_;
};

}  // namespace clarify::rules
