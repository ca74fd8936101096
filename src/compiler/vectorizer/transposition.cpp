#include "compiler/vectorizer/transposition.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Makes two vectors of two others. `pick` gives the index in both that one element of one result comes from.
void mix(Builder& builder, Value*& first, Value*& second, function_ref<int(int result, int element)> pick) {
  std::array<SmallVector<int>, 2> picks;
  for (const int result : {0, 1}) {
    for (const int element : seq(static_cast<int>(elementCount(first->getType()))))
      picks[result].push_back(pick(result, element));
  }
  Value* low = builder.CreateShuffleVector(first, second, picks[0]);
  second = builder.CreateShuffleVector(first, second, picks[1]);
  first = low;
}

/// With n vectors, this transposes each square of n by n elements.
void transposeSquares(Builder& builder, MutableArrayRef<Value*> rows) {
  const auto length = static_cast<int>(elementCount(rows.front()->getType()));
  const auto forEachPair = [&](size_t distance, function_ref<int(int, int)> pick) {
    for (size_t row = 0; row < rows.size(); ++row) {
      if ((row & distance) == 0) mix(builder, rows[row], rows[row + distance], pick);
    }
  };
  int size = 1;
  if (rows.front()->getType()->getScalarSizeInBits() == 32) {
    // x86 has no single instruction for the first step of the loop below. Interleaving does the same for squares of 4,
    // except that it leaves their middle rows swapped.
    forEachPair(1, [&](int result, int at) { return at % 2 * length + at / 4 * 4 + 2 * result + at % 4 / 2; });
    size = 2;
  }
  const bool swapsMiddleRows = size == 2;
  for (; std::cmp_less(size, rows.size()); size *= 2) {
    forEachPair(size,
                [&](int result, int at) { return ((at & size) != 0 ? length : 0) + (at & ~size) + result * size; });
  }
  for (size_t row = 0; swapsMiddleRows && row < rows.size(); row += 4) std::swap(rows[row + 1], rows[row + 2]);
}

}  // namespace

bool canTranspose(const Type* type, unsigned lanes) {
  const unsigned elements = elementCount(type);
  return elements >= 4 && elements <= lanes && isPowerOf2_32(elements) &&
         is_contained({32U, 64U}, type->getScalarSizeInBits());
}

Values partsFromRows(Builder& builder, ArrayRef<Value*> rows) {
  const size_t elements = elementCount(rows.front()->getType());
  Values parts;
  for (size_t part = 0; part < elements; ++part) {
    Values pieces;
    for (size_t row = part; row < rows.size(); row += elements) pieces.push_back(rows[row]);
    parts.push_back(pieces.size() == 1 ? pieces.front() : concatenateVectors(builder, pieces));
  }
  transposeSquares(builder, parts);
  return parts;
}

Values rowsFromParts(Builder& builder, ArrayRef<Value*> parts) {
  Values squares(parts);
  transposeSquares(builder, squares);
  const size_t elements = parts.size();
  Values rows;
  for (size_t row = 0; row < elementCount(parts.front()->getType()); ++row) {
    rows.push_back(builder.CreateShuffleVector(squares[row % elements],
                                               createSequentialMask(row / elements * elements, elements, 0)));
  }
  return rows;
}

}  // namespace clarify::compiler
