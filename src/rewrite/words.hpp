#pragma once

#include <optional>

#include "rewrite/tokens.hpp"

// The reserved words and built-in functions of OpenCL C.

namespace clarify::rewrite {

bool isQualifier(std::string_view word);
/// Such as `static`, `inline` and `kernel`, which say nothing of a type.
bool isStorageWord(std::string_view word);
inline bool isAttributeWord(std::string_view word) { return word == "__attribute__" || word == "__attribute"; }
inline bool isTagWord(std::string_view word) { return isAmong(word, " struct union enum "); }
/// A word of a statement or an operator.
bool isKeyword(std::string_view word);

/// What matters about a type when a variable of it is copied for several work-items.
enum class TypeClass : uint8_t {
  Integer,
  Pointer,
  Number,  ///< A floating number or a vector.
  Record,  ///< A struct, a union, or a type that is not known.
  Array,
  Opaque,  ///< Such as an image, of which there are no arrays.
};
std::optional<TypeClass> classOfBuiltInType(std::string_view word);

enum class BuiltIn : uint8_t {
  Unknown,
  Plain,       ///< It does the same however work-items are grouped.
  GroupQuery,  ///< It tells of the group, or of the place in it.
  RangeQuery,  ///< It tells of the whole range, or of the place in it.
  Barrier,
  Atomic,
  Fence,
  Collective,  ///< All work-items of a group or a sub-group take part.
};
BuiltIn classifyBuiltIn(std::string_view name);

}  // namespace clarify::rewrite
