#include "compiler/vectorizer/narrowing.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr unsigned kWide = 32;
constexpr unsigned kNarrow = 16;

class Narrower {
 public:
  explicit Narrower(Function& item) {
    for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&item)) {
      for (Instruction& instruction : *block) {
        const std::optional<ConstantRange> range =
            instruction.getType()->isIntegerTy(kWide) ? rangeOf(instruction) : std::nullopt;
        if (!range || range->getMinSignedBits() > kNarrow) continue;
        ranges_.try_emplace(&instruction, *range);
        order_.push_back(&instruction);
      }
    }
  }

  void run() {
    // Each result that other code uses must be widened again, which a single operation does not repay.
    const auto isResult = [&](const Instruction* value) { return !isa<CastInst>(value) && hasWideUser(*value); };
    const auto operations = count_if(order_, [](const Instruction* value) { return !isa<CastInst>(value); });
    if (operations <= 2 * count_if(order_, isResult)) return;
    SmallVector<WeakTrackingVH> replaced;
    for (Instruction* value : order_) narrowed_[value] = narrow(*value);
    for (Instruction* value : order_) {
      if (!isa<CastInst>(value))
        value->replaceAllUsesWith(Builder(value).CreateSExt(narrowed_[value], value->getType()));
      replaced.append({value, narrowed_[value]});
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(replaced);
  }

 private:
  bool hasWideUser(const Instruction& value) const {
    return any_of(value.users(), [&](const User* user) { return !ranges_.contains(user); });
  }

  /// Empty unless the value is a small constant, or can itself be narrowed.
  std::optional<ConstantRange> known(const Value* value) const {
    if (const auto* constant = dyn_cast<ConstantInt>(value); constant && constant->getValue().isSignedIntN(kNarrow))
      return ConstantRange(constant->getValue());
    const auto found = ranges_.find(value);
    return found == ranges_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<ConstantRange> rangeOf(const Instruction& instruction) const {
    if (isa<ZExtInst, SExtInst>(instruction) && instruction.getOperand(0)->getType()->isIntegerTy(8))
      return ConstantRange::getFull(8).castOp(cast<CastInst>(instruction).getOpcode(), kWide);
    if (!isa<BinaryOperator, IntrinsicInst>(instruction) || instruction.getNumOperands() < 2) return std::nullopt;
    const std::optional<ConstantRange> first = known(instruction.getOperand(0));
    const auto* call = dyn_cast<IntrinsicInst>(&instruction);
    if (first && call && call->getIntrinsicID() == Intrinsic::abs) return first->abs();
    const std::optional<ConstantRange> second = known(instruction.getOperand(1));
    if (!first || !second) return std::nullopt;
    // Extending the sign keeps both the signed and the unsigned order.
    if (isa<MinMaxIntrinsic>(instruction)) return ConstantRange::intrinsic(call->getIntrinsicID(), {*first, *second});
    if (call || instruction.isIntDivRem()) return std::nullopt;
    if (instruction.isShift() && second->getUnsignedMax().uge(kNarrow)) return std::nullopt;
    if (instruction.getOpcode() == Instruction::LShr && !first->isAllNonNegative()) return std::nullopt;
    // LLVM knows no range for a negative number that is shifted left.
    if (instruction.getOpcode() == Instruction::Shl)
      return first->multiply(ConstantRange(APInt(kWide, 1)).shl(*second));
    return first->binaryOp(cast<BinaryOperator>(instruction).getOpcode(), *second);
  }

  Value* narrow(Instruction& instruction) const {
    Builder builder(&instruction);
    Type* type = builder.getIntNTy(kNarrow);
    const auto operand = [&](unsigned index) {
      Value* wide = instruction.getOperand(index);
      return isa<Constant>(wide) ? builder.CreateTrunc(wide, type) : narrowed_.lookup(wide);
    };
    if (const auto* extension = dyn_cast<CastInst>(&instruction))
      return builder.CreateCast(extension->getOpcode(), extension->getOperand(0), type);
    if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
      return builder.CreateBinaryIntrinsic(call->getIntrinsicID(), operand(0),
                                           isa<MinMaxIntrinsic>(call) ? operand(1) : builder.getFalse());
    }
    return builder.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), operand(0), operand(1));
  }

  DenseMap<const Value*, ConstantRange> ranges_;
  std::vector<Instruction*> order_;
  DenseMap<const Value*, Value*> narrowed_;
};

}  // namespace

void narrowByteArithmetic(Function& item) { Narrower(item).run(); }

}  // namespace clarify::compiler
