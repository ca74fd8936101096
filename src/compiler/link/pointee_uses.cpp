#include "compiler/link/pointee_uses.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "compiler/builtins/signature.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

bool isInBuffer(const Value& pointer) {
  unsigned space = pointer.getType()->getPointerAddressSpace();
  // C++ copies a struct through a generic pointer.
  if (space == kGenericSpace) space = getUnderlyingObject(&pointer)->getType()->getPointerAddressSpace();
  return space == kGlobalSpace || space == kConstantSpace;
}

/// Whether the index is computed with a constant factor, as in `a[2 * i + 1]`.
bool hasFactor(const Value& index, SmallPtrSetImpl<const Value*>& seen) {
  const auto* instruction = dyn_cast<Instruction>(&index);
  if (!instruction || !seen.insert(instruction).second) return false;
  if (const auto* load = dyn_cast<LoadInst>(instruction)) {
    const Value* variable = load->getPointerOperand();
    return isa<AllocaInst>(variable) && any_of(variable->users(), [&](const User* user) {
             return isa<StoreInst>(user) && hasFactor(*user->getOperand(0), seen);
           });
  }
  if (!isa<BinaryOperator, CastInst>(instruction)) return false;
  const bool scales = instruction->getOpcode() == Instruction::Mul || instruction->getOpcode() == Instruction::Shl;
  return any_of(instruction->operands(),
                [&](const Use& operand) { return isa<Constant>(operand) ? scales : hasFactor(*operand, seen); });
}

/// Follows the carriers of a buffer's contents: pointers into it, the values that are loaded through them, and the
/// variables that hold either. It takes no account of the order of instructions.
class UseSearch {
 public:
  UseSearch(const Argument& pointer, Pointee& pointee)
      : layout_(pointer.getParent()->getDataLayout()), pointee_(pointee) {
    carriers_.insert(&pointer);
  }

  void run() {
    for (size_t next = 0; next != carriers_.size();) {
      for (const Use& use : carriers_[next++]->uses()) follow(use);
    }
  }

 private:
  void follow(const Use& use) {
    const User* user = use.getUser();
    if (const auto* load = dyn_cast<LoadInst>(user)) {
      if (isInBuffer(*use)) read(*load->getType());
      carriers_.insert(load);
    } else if (const auto* store = dyn_cast<StoreInst>(user)) {
      if (use.getOperandNo() == 0) addHolder(*store->getPointerOperand());
    } else if (const auto* element = dyn_cast<GEPOperator>(user)) {
      use.getOperandNo() == 0 ? step(*element) : computeWith(*use);
    } else if (const auto* exit = dyn_cast<ReturnInst>(user)) {
      carriers_.insert(exit->getFunction()->user_begin(), exit->getFunction()->user_end());
    } else if (const auto* call = dyn_cast<CallInst>(user)) {
      pass(use, *call);
    } else if (isa<AddrSpaceCastInst, PHINode, SelectInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst,
                   ExtractValueInst, UnaryOperator>(user)) {
      carriers_.insert(user);
    } else if (isa<BitCastInst, PtrToIntInst>(user)) {
      pointee_.isReinterpreted = true;
    } else if (const auto* instruction = dyn_cast<Instruction>(user); instruction && isArithmetic(*instruction)) {
      computeWith(*use);
    }
  }

  /// Masks, shifts and comparisons of integers are also how the bits of floats are sorted.
  static bool isArithmetic(const Instruction& instruction) {
    if (isa<BinaryOperator>(instruction)) return !instruction.isBitwiseLogicOp() && !instruction.isShift();
    if (isa<ZExtInst>(instruction)) return any_of(instruction.users(), IsaPred<GetElementPtrInst>);
    return isa<FCmpInst, CastInst>(instruction) && !isa<TruncInst>(instruction);
  }

  void step(const GEPOperator& element) {
    carriers_.insert(&element);
    if (!isInBuffer(element) || element.getNumIndices() != 1 || element.hasAllConstantIndices()) return;
    if (layout_.getTypeAllocSize(element.getSourceElementType()) != pointee_.size) pointee_.isReinterpreted = true;
    SmallPtrSet<const Value*, 16> seen;
    pointee_.isStrided |= hasFactor(*element.getOperand(1), seen);
  }

  /// A pointer that was itself loaded from a variable is represented by that variable.
  void addHolder(const Value& destination) {
    if (isInBuffer(destination)) return;
    const Value* object = getUnderlyingObject(&destination);
    if (const auto* load = dyn_cast<LoadInst>(object)) object = load->getPointerOperand();
    carriers_.insert(object);
  }

  void pass(const Use& use, const CallInst& call) {
    const Function* callee = call.getCalledFunction();
    if (!callee || !call.isArgOperand(&use) || callee->isVarArg()) return;
    if (!callee->isDeclaration()) {
      carriers_.insert(callee->getArg(use.getOperandNo()));
      return;
    }
    const std::optional<Signature> builtin = Signature::demangle(callee->getName());
    const StringRef name = builtin ? StringRef(builtin->name) : callee->getName();
    if (!use->getType()->isPointerTy()) {
      if (computes(name, *use->getType())) computeWith(*use);
    } else if (name.starts_with("vload")) {
      read(*call.getType());
      pointee_.isStrided = true;
      pointee_.isReinterpreted |= pointee_.members.front().lanes != 1;
      carriers_.insert(&call);
    } else if ((isa<MemTransferInst>(call) || name.starts_with("async_work_group")) && use.getOperandNo() == 1) {
      pointee_.isRead |= isInBuffer(*use);
      addHolder(*call.getArgOperand(0));
    }
  }

  static bool computes(StringRef builtin, const Type& type) {
    if (type.isIntOrIntVectorTy()) return startsWithAny(builtin, {"convert_float", "convert_double", "mul24", "mad24"});
    // These move a float, or exist to look at unusual ones.
    return !builtin.contains("shuffle") && !builtin.contains("broadcast") &&
           !startsWithAny(builtin, {"vstore", "select", "bitselect", "write_image", "atom", "is", "signbit", "frexp",
                                    "ilogb", "logb", "ldexp", "nextafter", "copysign"});
  }

  bool isMemberType(const Type& type) const {
    const NumberKind kind = type.isFPOrFPVectorTy() ? NumberKind::Floating : NumberKind::Integer;
    return any_of(pointee_.members, [&](const Member& member) {
      return member.kind == kind && member.scalarBytes * 8 == type.getScalarSizeInBits();
    });
  }

  void read(const Type& type) {
    pointee_.isRead = true;
    if (type.isFPOrFPVectorTy() || type.isIntOrIntVectorTy()) pointee_.isReinterpreted |= !isMemberType(type);
  }

  void computeWith(const Value& value) { pointee_.isComputedWith |= isMemberType(*value.getType()); }

  const DataLayout& layout_;
  Pointee& pointee_;
  SetVector<const Value*> carriers_;
};

}  // namespace

void describeUses(const llvm::Argument& pointer, Pointee& pointee) {
  if (!pointee.members.empty()) UseSearch(pointer, pointee).run();
}

}  // namespace clarify::compiler
