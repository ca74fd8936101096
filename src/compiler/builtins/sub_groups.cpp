// The sub-group functions that exchange values, and the block reads and writes of cl_intel_subgroups.

#include <llvm/ADT/StringSwitch.h>

#include "compiler/builtins/families.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/sub_groups/exchange.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using Operation = Exchange::Operation;
using Pattern = Exchange::Pattern;

class SubGroupOverload {
 public:
  explicit SubGroupOverload(const Overload& overload)
      : overload_(overload), builder_(overload.builder), count_(overload.function.arg_size()) {}

  Emitted emit(StringRef name) const {
    if (name.starts_with("block_read")) return readBlock();
    if (name.starts_with("block_write")) return writeBlock();
    if (!all_of(overload_.function.args(), [](const Argument& argument) { return holdsNumbers(argument.getType()); }))
      return std::nullopt;
    name.consume_front("non_uniform_");
    if (const Emitted result = vote(name)) return result;
    if (count_ == 0 || overload_.resultType() != argument(0)->getType()) return std::nullopt;
    const Emitted result = move(name);
    return result ? result : combine(name);
  }

 private:
  Value* argument(unsigned index) const { return overload_.argument(index); }
  Value* number(unsigned index) const { return builder_.CreateZExtOrTrunc(argument(index), builder_.getInt32Ty()); }
  Value* lane() const { return emitSubGroupQuery(builder_, Primitive::SubGroupLane); }
  Value* size() const { return emitSubGroupQuery(builder_, Primitive::SubGroupSize); }
  Value* asResult(Value* condition) const { return builder_.CreateZExt(condition, overload_.resultType()); }

  /// Whether so many arguments come first, and are followed by so many integers.
  bool takes(unsigned values, unsigned integers) const {
    return count_ == values + integers && all_of(drop_begin(overload_.function.args(), values),
                                                 [](const Argument& index) { return index.getType()->isIntegerTy(); });
  }

  Value* forEachElement(Exchange exchange) const {
    Type* type = exchange.value->getType();
    Values elements = elementsOf(builder_, exchange.value);
    for (Value*& element : elements) {
      exchange.value =
          element->getType()->isIntegerTy(1) ? builder_.CreateZExt(element, builder_.getInt8Ty()) : element;
      element = builder_.CreateTrunc(exchange.emit(builder_), element->getType());
    }
    return fromElements(builder_, type, elements);
  }

  Value* shuffle(Value* value, Value* source) const {
    return forEachElement({Pattern::Shuffle, value, source, Operation::None, overload_.signature.name});
  }
  Value* ofFirstLane(Value* value) const { return forEachElement({Pattern::First, value}); }
  Value* holdsForAll(Value* condition) const {
    return asResult(builder_.CreateIsNull(emitBallot(builder_, builder_.CreateNot(condition))));
  }

  Emitted vote(StringRef name) const {
    const bool givesInteger = overload_.resultType()->isIntegerTy();
    if (name == "ballot" && takes(0, 1) && overload_.resultType() == FixedVectorType::get(builder_.getInt32Ty(), 4)) {
      Value* halves = Constant::getNullValue(FixedVectorType::get(builder_.getInt64Ty(), 2));
      Value* bits = emitBallot(builder_, builder_.CreateIsNotNull(argument(0)));
      return builder_.CreateBitCast(builder_.CreateInsertElement(halves, bits, uint64_t{0}), overload_.resultType());
    }
    if (!givesInteger) return std::nullopt;
    if (name == "elect" && count_ == 0) return asResult(builder_.CreateICmpEQ(lane(), emitFirstLane(builder_)));
    if (name == "all" && takes(0, 1)) return holdsForAll(builder_.CreateIsNotNull(argument(0)));
    if (name == "any" && takes(0, 1))
      return asResult(builder_.CreateIsNotNull(emitBallot(builder_, builder_.CreateIsNotNull(argument(0)))));
    if (name == "all_equal" && count_ == 1) {
      const auto predicate = argument(0)->getType()->isFPOrFPVectorTy() ? CmpInst::FCMP_OEQ : CmpInst::ICMP_EQ;
      Value* isEqual = builder_.CreateCmp(predicate, argument(0), ofFirstLane(argument(0)));
      return holdsForAll(builder_.CreateAnd(elementsOf(builder_, isEqual)));
    }
    if (name != "inverse_ballot" || count_ != 1 || argument(0)->getType()->getPrimitiveSizeInBits() != 128)
      return std::nullopt;
    Value* halves = builder_.CreateBitCast(argument(0), FixedVectorType::get(builder_.getInt64Ty(), 2));
    // The ballot changes no result. It makes this a meeting, at which the checker compares the arguments.
    Value* bits = builder_.CreateAnd(builder_.CreateExtractElement(halves, uint64_t{0}),
                                     emitBallot(builder_, builder_.getTrue()));
    bits = builder_.CreateLShr(bits, builder_.CreateZExt(lane(), builder_.getInt64Ty()));
    return asResult(builder_.CreateTrunc(bits, builder_.getInt1Ty()));
  }

  Emitted move(StringRef name) const {
    Value* value = argument(0);
    if (name == "broadcast_first" && count_ == 1) return ofFirstLane(value);
    if (takes(1, 1)) {
      if (name == "broadcast") return broadcast(value);
      if (name == "shuffle") return shuffle(value, number(1));
      if (name == "shuffle_xor") return shuffle(value, builder_.CreateXor(lane(), number(1)));
      if (name == "shuffle_up") return shuffle(value, builder_.CreateSub(lane(), number(1)));
      if (name == "shuffle_down") return shuffle(value, builder_.CreateAdd(lane(), number(1)));
      if (name == "rotate") return shuffle(value, rotated(size()));
    }
    if (name == "clustered_rotate" && takes(1, 2)) {
      Value* within = builder_.CreateSub(number(2), builder_.getInt32(1));
      Value* moved = builder_.CreateAnd(builder_.CreateAdd(lane(), number(1)), within);
      return shuffle(value, builder_.CreateOr(builder_.CreateAnd(lane(), builder_.CreateNot(within)), moved));
    }
    if (!takes(2, 1) || argument(1)->getType() != value->getType()) return std::nullopt;
    // Intel's forms choose from two sub-groups' worth of values, which lie side by side.
    if (name == "shuffle_down") return shufflePair(builder_.CreateAdd(lane(), number(2)));
    if (name == "shuffle_up") return shufflePair(builder_.CreateAdd(builder_.CreateSub(lane(), number(2)), size()));
    return std::nullopt;
  }

  /// All must name the same lane. With the first one's choice, the vectoriser knows that the result is uniform.
  Value* broadcast(Value* value) const { return shuffle(value, ofFirstLane(number(1))); }

  Value* rotated(Value* period) const {
    Value* remainder = builder_.CreateSRem(builder_.CreateAdd(lane(), builder_.CreateSRem(number(1), period)), period);
    return builder_.CreateURem(builder_.CreateAdd(remainder, period), period);
  }

  Value* shufflePair(Value* source) const {
    Value* isInFirst = builder_.CreateICmpULT(source, size());
    Value* first = shuffle(argument(0), source);
    return builder_.CreateSelect(isInFirst, first, shuffle(argument(1), builder_.CreateSub(source, size())));
  }

  Emitted combine(StringRef name) const {
    const std::optional<Pattern> pattern = name.consume_front("clustered_reduce_") ? Pattern::ReduceClusters
                                           : name.consume_front("reduce_")         ? Pattern::Reduce
                                           : name.consume_front("scan_inclusive_") ? Pattern::InclusiveScan
                                           : name.consume_front("scan_exclusive_") ? Pattern::ExclusiveScan
                                                                                   : std::optional<Pattern>();
    const bool isLogical = name.consume_front("logical_");
    const bool isUnsigned = !overload_.signature.parameters[0].isSigned();
    const Operation operation = StringSwitch<Operation>(name)
                                    .Case("add", Operation::Add)
                                    .Case("mul", Operation::Multiply)
                                    .Case("min", isUnsigned ? Operation::UnsignedMin : Operation::Min)
                                    .Case("max", isUnsigned ? Operation::UnsignedMax : Operation::Max)
                                    .Case("and", Operation::And)
                                    .Case("or", Operation::Or)
                                    .Case("xor", Operation::Xor)
                                    .Default(Operation::None);
    const bool hasClusters = pattern == Pattern::ReduceClusters;
    const bool needsIntegers = isLogical || operation >= Operation::And;
    if (!pattern || operation == Operation::None || !takes(1, hasClusters ? 1 : 0) ||
        (needsIntegers && !overload_.resultType()->isIntOrIntVectorTy()))
      return std::nullopt;
    Value* value = isLogical ? asResult(builder_.CreateIsNotNull(argument(0))) : argument(0);
    Value* result = forEachElement({*pattern, value, hasClusters ? number(1) : nullptr, operation});
    return isLogical ? builder_.CreateAnd(result, 1) : result;
  }

  bool takesImage() const { return StringRef(overload_.signature.parameters[0].element).starts_with("ocl_image2d"); }

  Value* addressInBlock(Type* element, unsigned index) const {
    Value* place = builder_.CreateNUWAdd(builder_.CreateNUWMul(size(), builder_.getInt32(index)), lane());
    return builder_.CreateInBoundsGEP(element, argument(0), builder_.CreateZExt(place, builder_.getInt64Ty()));
  }

  /// The first arguments of the library's functions for the work-item's piece of one row of an image.
  SmallVector<Value*> pieceOfImage(const Type* element, unsigned row) const {
    Value* image = builder_.CreateExtractValue(argument(0), 0);
    const auto member = [&](Type* type, size_t offset) { return loadInvariant(builder_, type, image, offset); };
    Value* bytes = builder_.getInt32(element->getScalarSizeInBits() / 8);
    const Values corner = elementsOf(builder_, argument(1));
    return {member(builder_.getPtrTy(kGlobalSpace), offsetof(ImageArgument, pixels)),
            member(builder_.getInt64Ty(), offsetof(ImageArgument, rowPitch)),
            member(builder_.getInt32Ty(), offsetof(ImageArgument, width)),
            member(builder_.getInt32Ty(), offsetof(ImageArgument, height)),
            builder_.CreateExtractValue(argument(0), 1),
            builder_.CreateAdd(corner[0], builder_.CreateMul(lane(), bytes)),
            builder_.CreateAdd(corner[1], builder_.getInt32(row)),
            bytes};
  }

  bool isBlockAccess(Type* data, unsigned dataArguments) const {
    if (count_ <= dataArguments || !data->isIntOrIntVectorTy() || data->getScalarSizeInBits() < 8) return false;
    if (!takesImage()) return count_ == 1 + dataArguments && argument(0)->getType()->isPointerTy();
    return count_ == 2 + dataArguments && argument(1)->getType() == FixedVectorType::get(builder_.getInt32Ty(), 2);
  }

  Emitted readBlock() const {
    Type* type = overload_.resultType();
    if (!isBlockAccess(type, 0)) return std::nullopt;
    Type* element = type->getScalarType();
    Values elements;
    for (unsigned i = 0; i < elementCount(type); ++i) {
      Value* piece = takesImage()
                         ? overload_.call(*overload_.library.import("read_block_piece"), pieceOfImage(element, i))
                         : builder_.CreateLoad(element, addressInBlock(element, i));
      elements.push_back(builder_.CreateTrunc(piece, element));
    }
    return fromElements(builder_, type, elements);
  }

  Emitted writeBlock() const {
    if (count_ == 0 || !isBlockAccess(argument(count_ - 1)->getType(), 1)) return std::nullopt;
    for (const auto [index, piece] : enumerate(elementsOf(builder_, argument(count_ - 1)))) {
      if (!takesImage()) {
        builder_.CreateStore(piece, addressInBlock(piece->getType(), index));
        continue;
      }
      SmallVector<Value*> arguments = pieceOfImage(piece->getType(), index);
      arguments.push_back(builder_.CreateZExt(piece, builder_.getInt64Ty()));
      overload_.call(*overload_.library.import("write_block_piece"), arguments);
    }
    return nullptr;
  }

  const Overload& overload_;
  Builder& builder_;
  unsigned count_;
};

}  // namespace

Emitted emitSubGroupFunction(const Overload& overload) {
  StringRef name = overload.signature.name;
  name.consume_front("intel_");
  return name.consume_front("sub_group_") ? SubGroupOverload(overload).emit(name) : std::nullopt;
}

}  // namespace clarify::compiler
