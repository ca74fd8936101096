#include "compiler/checks/results.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/image_checks.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

uint8_t kindOf(const Type* type) {
  type = type->getScalarType();
  if (type->isFloatingPointTy()) return type->isHalfTy() ? kHalves : type->isFloatTy() ? kFloats : kDoubles;
  return type->isIntegerTy() ? kIntegers : kCopiedBytes;
}

bool isReal(const Value* value) { return value->getType()->isFPOrFPVectorTy(); }

bool startsWithAny(StringRef name, std::initializer_list<StringRef> prefixes) {
  return any_of(prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
}

void noteBuiltin(const CallInst& call, Arithmetic& arithmetic) {
  const std::string builtin = builtinName(call);
  const auto* real = find_if(call.args(), isReal);
  if (builtin.starts_with("read_image")) {
    // Devices choose and weigh the pixels around a coordinate with few bits.
    const bool samples = real != call.arg_end();
    arithmetic.isRelaxed |= samples;
    arithmetic.hasSteps |= samples;
    if (samples || isReal(&call)) arithmetic.roundedKinds |= kFloats;
    return;
  }
  if (startsWithAny(builtin, {"vload", "select", "shuffle", "bitselect", "fabs", "copysign"}) ||
      (builtin.starts_with("vstore") && !StringRef(builtin).contains("half")) ||
      (real == call.arg_end() && !isReal(&call)))
    return;
  arithmetic.roundedKinds |= kindOf(real != call.arg_end() ? (*real)->getType() : call.getType());
  arithmetic.isRelaxed |= startsWithAny(builtin, {"native_", "half_", "fast_"});
  arithmetic.hasSteps |= (!isReal(&call) && !call.getType()->isVoidTy()) ||
                         startsWithAny(builtin, {"floor", "ceil", "trunc", "round", "rint", "fract", "modf", "fmod",
                                                 "rem", "step", "sign", "frexp", "logb", "atan2", "maxmag", "minmag"});
}

/// Whether what the work-item does next may depend on how far the others are.
bool seesOrder(const Instruction& access, const Roots& roots) {
  return (roots.mayBeGlobal || roots.mayBeLocal) && !access.use_empty() &&
         (access.isAtomic() || (access.isVolatile() && roots.mayBeGlobal));
}

/// Of several such writes to one place, the last one stays.
bool lastOneWins(const Instruction& write) {
  const auto* update = dyn_cast<AtomicRMWInst>(&write);
  return update ? update->getOperation() == AtomicRMWInst::Xchg : write.isAtomic() || write.isVolatile();
}

struct Access {
  Value* address = nullptr;
  Value* written = nullptr;  ///< Null for a read. For a copy it is the address.
};

Access accessOf(Instruction& instruction) {
  if (auto* load = dyn_cast<LoadInst>(&instruction)) return {load->getPointerOperand()};
  if (auto* store = dyn_cast<StoreInst>(&instruction)) return {store->getPointerOperand(), store->getValueOperand()};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return {instruction.getOperand(0), instruction.getOperand(1)};
  auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return {};
  const std::string builtin = builtinName(*call);
  if (isa<MemIntrinsic>(call) || builtin == kGroupCopy) return {call->getArgOperand(0), call->getArgOperand(0)};
  const std::optional<PixelAccess> pixel = PixelAccess::of(*call, builtin);
  return pixel && pixel->colour ? Access{pixel->image, pixel->image} : Access();
}

void noteWrite(ObjectUse& use, Value* written, bool dependsOnOrder) {
  if (auto* bits = dyn_cast<BitCastInst>(written); bits && isReal(bits->getOperand(0))) written = bits->getOperand(0);
  const uint8_t kind = kindOf(written->getType());
  use.storedKinds |= kind;
  if (kind == kIntegers) use.storedIntegerBytes |= written->getType()->getScalarSizeInBits() / 8;
  use.dependsOnOrder |= dependsOnOrder;
}

/// Atomic operations of one kind give the same result in any order, but an addition and a maximum do not.
class MixedUpdates {
 public:
  void note(const Instruction& write, const Roots& roots) {
    const auto* update = dyn_cast<AtomicRMWInst>(&write);
    if (!update) return;
    AtomicRMWInst::BinOp kind = update->getOperation();
    if (kind == AtomicRMWInst::Sub) kind = AtomicRMWInst::Add;
    if (kind == AtomicRMWInst::FSub) kind = AtomicRMWInst::FAdd;
    for (const uint32_t object : roots.objects) {
      if (kinds_.try_emplace(object, kind).first->second == kind) continue;
      mixed_.insert(object);
      reachesAll_ |= roots.mayBeLocal;
    }
  }

  void mark(CheckTables& tables) const {
    for (const auto [object, use] : enumerate(tables.uses))
      use.dependsOnOrder |= reachesAll_ || mixed_.contains(object);
  }

 private:
  DenseMap<uint32_t, AtomicRMWInst::BinOp> kinds_;
  DenseSet<uint32_t> mixed_;
  bool reachesAll_ = false;  ///< What local memory holds may reach any result.
};

/// Without a race, plain accesses leave a counter alone while atomic operations may be changing it.
class CounterSearch {
 public:
  void noteAtomicWrite(const Instruction& write, const Roots& roots, bool dependsOnOrder) {
    int64_t offset = 0;
    const Value* address = getLoadStorePointerOperand(&write);
    const Value* base =
        GetPointerBaseWithConstantOffset(address ? address : write.getOperand(0), offset, write.getDataLayout());
    const auto* update = dyn_cast<AtomicRMWInst>(&write);
    if (!update || dependsOnOrder || !update->getType()->isIntegerTy() || !isa<Argument>(base) || offset < 0 ||
        offset > INT32_MAX || roots.objects.size() != 1) {
      hasUnknown_ |= roots.hasUnknown;
      return unsure_.insert(roots.objects.begin(), roots.objects.end());
    }
    const Counter counter{roots.objects.front(), static_cast<uint32_t>(offset),
                          update->getType()->getIntegerBitWidth() / 8};
    if (operations_.try_emplace(counter, update->getOperation()).first->second != update->getOperation())
      unsure_.insert(counter.object);
  }

  std::vector<Counter> counters() const {
    std::vector<Counter> found;
    for (const auto& [counter, operation] : operations_) {
      if (!hasUnknown_ && !unsure_.contains(counter.object)) found.push_back(counter);
    }
    return found;
  }

 private:
  std::map<Counter, AtomicRMWInst::BinOp> operations_;
  DenseSet<uint32_t> unsure_;
  bool hasUnknown_ = false;
};

}  // namespace

bool usesAddressesAsNumbers(Function& item) {
  const auto isDistance = [](const User* user) {
    return Operator::getOpcode(user) == Instruction::Sub && all_of(user->operand_values(), IsaPred<PtrToIntInst>);
  };
  return any_of(instructions(item), [&](const Instruction& instruction) {
    if (isa<PtrToIntInst>(instruction)) return !all_of(instruction.users(), isDistance);
    const auto* store = dyn_cast<StoreInst>(&instruction);
    return store && store->getValueOperand()->getType()->isPointerTy() &&
           store->getPointerAddressSpace() == kGlobalSpace;
  });
}

Arithmetic describeArithmetic(Function& item) {
  Arithmetic arithmetic;
  for (const Instruction& instruction : instructions(item)) {
    if (const auto* call = dyn_cast<CallInst>(&instruction)) noteBuiltin(*call, arithmetic);
    if (isa<BinaryOperator, FPTruncInst, SIToFPInst, UIToFPInst>(instruction) && isReal(&instruction))
      arithmetic.roundedKinds |= kindOf(instruction.getType());
    arithmetic.hasSteps |= isa<FCmpInst, FPToSIInst, FPToUIInst>(instruction) ||
                           (isa<BitCastInst>(instruction) && isReal(instruction.getOperand(0)) &&
                            !all_of(instruction.users(), IsaPred<StoreInst>));
    arithmetic.isRelaxed |= isa<FPMathOperator>(instruction) && instruction.hasAllowReassoc();
  }
  return arithmetic;
}

void describeStores(Function& item, ProvenanceBuilder& provenance, CheckTables& tables) {
  CounterSearch search;
  MixedUpdates updates;
  const auto visit = [&](BasicBlock& block, bool hasSeenOrder) {
    for (Instruction& instruction : block) {
      const auto [address, written] = accessOf(instruction);
      if (!address || instruction.hasMetadata(LLVMContext::MD_invariant_load)) continue;
      const Roots& roots = provenance.rootsOf(address);
      const bool dependsOnOrder = hasSeenOrder || lastOneWins(instruction);
      if (written) {
        if (instruction.isAtomic()) search.noteAtomicWrite(instruction, roots, dependsOnOrder);
        updates.note(instruction, roots);
        for (const uint32_t object : roots.objects) noteWrite(tables.uses[object], written, dependsOnOrder);
        if (roots.hasUnknown && roots.mayBeGlobal)
          for_each(tables.uses, [&](ObjectUse& use) { noteWrite(use, written, dependsOnOrder); });
      }
      // The winner in local memory reaches the results through plain reads.
      hasSeenOrder |= seesOrder(instruction, roots) ||
                      (written && roots.mayBeLocal && instruction.isAtomic() && lastOneWins(instruction));
    }
    return hasSeenOrder;
  };
  SetVector<BasicBlock*> later;
  for (BasicBlock& block : item) {
    if (visit(block, false)) later.insert(succ_begin(&block), succ_end(&block));
  }
  for (size_t next = 0; next < later.size(); ++next) {
    BasicBlock* block = later[next];
    visit(*block, true);
    later.insert(succ_begin(block), succ_end(block));
  }
  updates.mark(tables);
  tables.counters = search.counters();
}

}  // namespace clarify::compiler
