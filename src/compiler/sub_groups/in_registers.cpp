#include "compiler/sub_groups/in_registers.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

namespace clarify::compiler {
namespace {

using namespace llvm;
using Operation = Exchange::Operation;
using Pattern = Exchange::Pattern;

Constant* identityOf(Operation operation, Type* type) {
  const bool isReal = type->isFPOrFPVectorTy();
  const unsigned bits = type->getScalarSizeInBits();
  switch (operation) {
    case Operation::Multiply: return isReal ? ConstantFP::get(type, 1) : ConstantInt::get(type, 1);
    case Operation::Min:
      return isReal ? ConstantFP::getInfinity(type) : ConstantInt::get(type, APInt::getSignedMaxValue(bits));
    case Operation::Max:
      return isReal ? ConstantFP::getInfinity(type, /*Negative=*/true)
                    : ConstantInt::get(type, APInt::getSignedMinValue(bits));
    case Operation::UnsignedMin:
    case Operation::And: return Constant::getAllOnesValue(type);
    default: return Constant::getNullValue(type);
  }
}

class ExchangeEmitter {
 public:
  ExchangeEmitter(Builder& builder, const Exchange& exchange, Value* mask, const Target& target)
      : builder_(builder),
        exchange_(exchange),
        mask_(mask),
        target_(target),
        lanes_(elementCount(mask->getType())),
        identity_(identityOf(exchange.operation, exchange.value->getType())),
        values_(builder.CreateSelect(mask, exchange.value, identity_)) {}

  Value* run() {
    switch (exchange_.pattern) {
      case Pattern::Shuffle: return shuffle();
      case Pattern::First: return ofFirstLane(exchange_.value);
      case Pattern::Ballot: return bitsOf(frozen(values_));
      case Pattern::Reduce: return reduce();
      case Pattern::ReduceClusters: return reduceClusters();
      case Pattern::InclusiveScan: return scan();
      case Pattern::ExclusiveScan: return movedUp(scan(), 1);
    }
    llvm_unreachable("every pattern is handled");
  }

 private:
  Value* frozen(Value* value) {
    const auto* constant = dyn_cast<Constant>(value);
    const bool isDefined = constant && !isa<UndefValue>(constant) && !constant->containsUndefOrPoisonElement();
    return isDefined ? value : builder_.CreateFreeze(value);
  }

  Value* bitsOf(Value* flags) {
    return builder_.CreateZExt(builder_.CreateBitCast(flags, builder_.getIntNTy(lanes_)), builder_.getInt64Ty());
  }

  Value* ofFirstLane(Value* vector) {
    return builder_.CreateExtractElement(
        vector, builder_.CreateBinaryIntrinsic(Intrinsic::cttz, bitsOf(mask_), builder_.getTrue()));
  }

  Value* slice(Value* vector, unsigned first, unsigned count) {
    return builder_.CreateShuffleVector(vector, createSequentialMask(first, count, 0));
  }

  Value* combine(Value* a, Value* b) {
    const bool isReal = a->getType()->isFPOrFPVectorTy();
    switch (exchange_.operation) {
      case Operation::Add: return isReal ? builder_.CreateFAdd(a, b) : builder_.CreateAdd(a, b);
      case Operation::Multiply: return isReal ? builder_.CreateFMul(a, b) : builder_.CreateMul(a, b);
      case Operation::Min: return builder_.CreateBinaryIntrinsic(isReal ? Intrinsic::minnum : Intrinsic::smin, a, b);
      case Operation::Max: return builder_.CreateBinaryIntrinsic(isReal ? Intrinsic::maxnum : Intrinsic::smax, a, b);
      case Operation::UnsignedMin: return builder_.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
      case Operation::UnsignedMax: return builder_.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
      case Operation::And: return builder_.CreateAnd(a, b);
      case Operation::Or: return builder_.CreateOr(a, b);
      default: return builder_.CreateXor(a, b);
    }
  }

  Value* reduce() {
    Value* partial = values_;
    for (unsigned half = lanes_ / 2; half != 0; half /= 2)
      partial = combine(slice(partial, 0, half), slice(partial, half, half));
    return builder_.CreateExtractElement(partial, uint64_t{0});
  }

  /// The size is a constant in the end, and then the steps beyond it vanish.
  Value* reduceClusters() {
    // Inactive lanes pass on partial results too, and have no size of their own.
    Value* size =
        frozen(exchange_.operand->getType()->isVectorTy() ? ofFirstLane(exchange_.operand) : exchange_.operand);
    Value* partial = values_;
    for (unsigned step = 1; step < lanes_; step *= 2) {
      SmallVector<int> partners;
      for (unsigned lane = 0; lane < lanes_; ++lane) partners.push_back(static_cast<int>(lane ^ step));
      partial = builder_.CreateSelect(builder_.CreateICmpUGT(size, ConstantInt::get(size->getType(), step)),
                                      combine(partial, builder_.CreateShuffleVector(partial, partners)), partial);
    }
    return partial;
  }

  Value* movedUp(Value* vector, unsigned distance) {
    return builder_.CreateShuffleVector(identity_, vector, createSequentialMask(lanes_ - distance, lanes_, 0));
  }

  Value* scan() {
    Value* partial = values_;
    for (unsigned step = 1; step < lanes_; step *= 2) partial = combine(movedUp(partial, step), partial);
    return partial;
  }

  Value* shuffle() {
    Value* sources = builder_.CreateAnd(frozen(exchange_.operand), lanes_ - 1);
    if (!sources->getType()->isVectorTy()) return builder_.CreateExtractElement(values_, sources);
    if (const auto* known = dyn_cast<Constant>(sources)) {
      SmallVector<int> picks;
      ShuffleVectorInst::getShuffleMask(known, picks);
      return builder_.CreateShuffleVector(values_, picks);
    }
    if (target_.hasGathers) return permute(sources);
    Values chosen = elementsOf(builder_, sources);
    for (Value*& element : chosen) element = builder_.CreateExtractElement(values_, element);
    return fromElements(builder_, values_->getType(), chosen);
  }

  /// Only elements of 32 bits can be permuted at run time on every target that has gathers.
  Value* permute(Value* sources) {
    Type* type = values_->getType();
    Value* bits = builder_.CreateBitCast(values_, bitsTypeOf(type));
    const auto permuteLowWords = [&](Value* vector) {
      Value* words = builder_.CreateZExtOrTrunc(vector, sources->getType());
      return builder_.CreateZExtOrTrunc(permuteWords(words, sources), bits->getType());
    };
    Value* result = permuteLowWords(bits);
    if (type->getScalarSizeInBits() > 32)
      result = builder_.CreateOr(builder_.CreateShl(permuteLowWords(builder_.CreateLShr(bits, 32)), 32), result);
    return builder_.CreateBitCast(result, type);
  }

  /// Each register of the result is chosen among the permutations of all registers of the input.
  Value* permuteWords(Value* words, Value* sources) {
    const unsigned width = std::clamp(lanes_, 8U, target_.nativeLanes());
    const Intrinsic::ID instruction = width == 16 ? Intrinsic::x86_avx512_permvar_si_512 : Intrinsic::x86_avx2_permd;
    const auto registerAt = [&](Value* vector, unsigned first) {
      SmallVector<int> picks;
      for (unsigned i = 0; i < width; ++i) picks.push_back(static_cast<int>((first + i) % lanes_));
      return builder_.CreateShuffleVector(vector, picks);
    };
    Values pieces;
    for (unsigned to = 0; to < lanes_; to += width) {
      Value* wanted = registerAt(sources, to);
      Value* piece = nullptr;
      for (unsigned from = 0; from < lanes_; from += width) {
        Value* permuted = builder_.CreateIntrinsic(instruction, {}, {registerAt(words, from), wanted});
        piece = piece ? builder_.CreateSelect(builder_.CreateICmpSLT(wanted, ConstantInt::get(wanted->getType(), from)),
                                              piece, permuted)
                      : permuted;
      }
      pieces.push_back(piece);
    }
    return pieces.size() == 1 ? slice(pieces.front(), 0, lanes_) : concatenateVectors(builder_, pieces);
  }

  Builder& builder_;
  const Exchange& exchange_;
  Value* mask_;
  const Target& target_;
  unsigned lanes_;
  Constant* identity_;
  Value* values_;  ///< Inactive lanes hold the identity.
};

}  // namespace

Value* exchangeInRegisters(Builder& builder, const Exchange& exchange, Value* mask, const Target& target) {
  return ExchangeEmitter(builder, exchange, mask, target).run();
}

}  // namespace clarify::compiler
