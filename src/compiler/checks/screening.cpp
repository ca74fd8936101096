#include "compiler/checks/screening.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include "compiler/checks/accumulators.hpp"
#include "compiler/checks/barrier_intervals.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/image_checks.hpp"
#include "compiler/checks/number_faults.hpp"
#include "compiler/checks/screen_calls.hpp"
#include "compiler/checks/sub_group_checks.hpp"
#include "compiler/checks/unassigned_flags.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using Limit = ScreenLimit;

/// The values that are stored, passed on or branched on. The others only make addresses, where the test of bounds
/// notices an overflow.
SetVector<const Value*> valuesThatCount(ArrayRef<Instruction*> instructions) {
  SetVector<const Value*> values;
  for (const Instruction* instruction : instructions) {
    if (instruction->mayWriteToMemory() || instruction->isTerminator()) {
      if (!isa<CallInst>(instruction) || instruction->use_empty()) values.insert(instruction);
    }
  }
  for (size_t next = 0; next < values.size(); ++next) {
    const auto* instruction = dyn_cast<Instruction>(values[next]);
    if (instruction && !isa<GetElementPtrInst>(instruction))
      values.insert(instruction->value_op_begin(), instruction->value_op_end());
  }
  return values;
}

/// False if the number is only chosen among constants and what global memory holds, as a minimum is.
bool mayBeComputed(Value* number, ProvenanceBuilder& provenance) {
  constexpr size_t kMostVisited = 32;
  SetVector<Value*> sources;
  sources.insert(number);
  for (size_t next = 0; next < sources.size(); ++next) {
    auto* source = dyn_cast<Instruction>(sources[next]);
    if (!source || !source->getType()->isFPOrFPVectorTy()) continue;
    if (auto* load = dyn_cast<LoadInst>(source)) {
      const Roots& roots = provenance.rootsOf(load->getPointerOperand());
      if (roots.hasPrivate || roots.mayBeLocal) return true;
      continue;
    }
    auto* call = dyn_cast<CallInst>(source);
    const bool chooses =
        call
            ? is_contained<std::string>({"fmin", "fmax", "min", "max", "fabs"}, builtinName(*call))
            : isa<PHINode, SelectInst, UnaryOperator, ShuffleVectorInst, InsertElementInst, ExtractElementInst>(source);
    if (!chooses || next == kMostVisited) return true;
    sources.insert(source->value_op_begin(), source->value_op_end());
  }
  return false;
}

class Screener {
 public:
  Screener(Function& item, CheckWriter& writer, ProvenanceBuilder& provenance)
      : writer_(writer),
        provenance_(provenance),
        accesses_(item, writer, provenance),
        instructions_(inOrderOfUse(item)),
        builder_(item.getContext()) {
    if (checks(Check::Races))
      raceFree_ = findRaceFreeAccesses(item, accesses_, provenance, checks(Check::Uninitialised));
    if (checks(Check::Numbers)) counting_ = valuesThatCount(instructions_);
    if (checks(Check::Uninitialised)) unassigned_.emplace(item, provenance);
    if (checks(Check::Uninitialised) && any_of(instructions(item), isChosenShuffle)) undefined_.emplace(item);
    if (followsLocal() || checks(Check::Host)) isRepeat_ = flagRepeatedAccesses(item);
    copiesResults_ = any_of(instructionsOf<MemTransferInst>(item),
                            [&](MemTransferInst* copy) { return provenance.rootsOf(copy->getRawDest()).mayBeGlobal; });
    copiesResults_ |=
        any_of(instructionsOf<CallInst>(item), [](CallInst* call) { return builtinName(*call) == kGroupCopy; });
  }

  void run() {
    for (Instruction* instruction : instructions_) {
      builder_.SetInsertPoint(instruction);
      if (undefined_) undefined_->visit(builder_, *instruction);
      visit(*instruction);
    }
    if (undefined_) undefined_->completePhis();
    if (unassigned_) unassigned_->completePhis();
  }

 private:
  bool checks(Check family) const { return writer_.checks.has(family); }

  void visit(Instruction& instruction) {
    if (std::optional<CheckedAccess> access = accesses_.describe(instruction)) {
      const bool isUnseen = needsNoChecker(*access);
      screen(access->address(), access->site, access->stored, isUnseen);
      if (isUnseen && checks(Check::Uninitialised) && access->site.kind != SiteKind::Write) screenLocalRead(*access);
      if (instruction.isAtomic() && access->writes()) screenResult(access->atomicOperand());
      if (unassigned_) unassigned_->visitAccess(builder_, *access);
      return;
    }
    if (auto* copy = dyn_cast<MemIntrinsic>(&instruction)) return screenCopy(*copy);
    if (unassigned_) unassigned_->visit(builder_, instruction);
    if (instruction.isIntDivRem()) checkDivision(cast<BinaryOperator>(instruction), builder_.getTrue(), writer_);
    if (auto* call = dyn_cast<CallInst>(&instruction)) screenCall(*call);
    if (!checks(Check::Numbers)) return;
    if (const std::optional<NumberOperation> operation = NumberOperation::of(instruction)) screenNumber(*operation);
  }

  bool followsLocal() const { return checks(Check::Races) || checks(Check::Uninitialised); }

  /// Whether it is an access of local memory that the checker need not hear of, since it cannot race and cannot make
  /// any bytes count as written.
  bool needsNoChecker(const CheckedAccess& access) {
    const Roots& roots = provenance_.rootsOf(access.address());
    if (!roots.mayBeLocal || roots.mayBeGlobal || roots.hasUnknown || roots.hasPrivate || roots.hasConstant)
      return false;
    if (!followsLocal()) return true;
    const SiteKind kind = access.site.kind;
    const bool startsFromOld = kind == SiteKind::AtomicUpdate || kind == SiteKind::AtomicRead ||
                               (kind == SiteKind::Read && access.site.hasValue);
    return startsFromOld && (!checks(Check::Races) || raceFree_.contains(access.instruction));
  }

  /// The marks of unwritten bytes are read just as the bytes themselves are, so that they are vectorised alike.
  void screenLocalRead(const CheckedAccess& access) {
    Type* type = isa<LoadInst>(access.instruction) ? bitsTypeOf(access.instruction->getType())
                                                   : builder_.getIntNTy(8 * access.site.bytes);
    Value* distance = loadInvariant(builder_, builder_.getInt64Ty(), writer_.hooksMember(builder_, 0),
                                    offsetof(ScreenHooks, localMarksDistance));
    Value* marks = builder_.CreateAlignedLoad(type, builder_.CreatePtrAdd(access.address(), distance),
                                              Align(access.site.alignment));
    emitSuspect(builder_, builder_.CreateIsNotNull(builder_.CreateOr(elementsOf(builder_, marks))), Suspicion::Fault);
  }

  /// How far the access may go without a call of the checker.
  Limit limitFor(const Roots& roots, const CheckSite& site) const {
    const bool isPlain = site.kind == SiteKind::Read || site.kind == SiteKind::Write;
    if (roots.hasUnknown || (roots.mayBeGlobal && (!isPlain || site.isVolatile)) ||
        (roots.mayBeLocal && followsLocal()))
      return Limit::None;
    if (site.kind == SiteKind::Read || site.kind == SiteKind::AtomicRead) return Limit::Read;
    return followsLocal() || checks(Check::Host) ? Limit::None : Limit::Write;
  }

  /// Vector code takes a 32-bit index to be signed, which is the same unless the access is far out of bounds. If the
  /// pointer has been moved into its object, the signed index may be inside it.
  void screenUnsignedIndices(Value* address) {
    const auto* last = dyn_cast<GEPOperator>(address->stripPointerCasts());
    if (!last || isa<Argument, GlobalVariable>(last->getPointerOperand()->stripPointerCasts())) return;
    for (const auto* step = last; step; step = dyn_cast<GEPOperator>(step->getPointerOperand()->stripPointerCasts())) {
      for (const Use& index : step->indices()) {
        auto* extension = dyn_cast<ZExtInst>(index);
        if (extension && extension->getSrcTy()->isIntegerTy(32) && screenedIndices_.insert(extension).second) {
          Builder builder(extension);
          emitSuspect(builder, builder.CreateIsNeg(extension->getOperand(0)), Suspicion::Fault);
        }
      }
    }
  }

  void screen(Value* address, CheckSite site, Value* stored, bool isUnseen = false) {
    provenance_.noteAccess(address, site);
    const Roots& roots = provenance_.rootsOf(address);
    const Provenance provenance = provenance_.of(address);
    const bool writes = site.kind != SiteKind::Read && site.kind != SiteKind::AtomicRead;
    const bool isFollowed = roots.hasUnknown || roots.hasParameter || roots.mayBeGlobal ||
                            (roots.mayBeLocal && followsLocal() && !isUnseen);
    Value* bytes = builder_.getInt64(site.bytes);
    if (writes && roots.hasConstant) emitAbandonIf(builder_, builder_.getTrue());
    // The size of a variable is a constant, so LLVM can often prove this test away.
    if (roots.hasPrivate || roots.hasConstant || !isFollowed)
      emitAbandonIf(builder_, isOutside(builder_, provenance.offset, bytes, provenance.size));
    accesses_.checkMemberArrays(builder_, address, bytes);
    if (site.alignment > 1 && (roots.hasUnknown || !provenance_.isAligned(address, site.alignment))) {
      Value* place = roots.hasUnknown ? builder_.CreatePtrToInt(address, builder_.getInt64Ty()) : provenance.offset;
      writer_.reportIf(builder_, builder_.CreateIsNotNull(builder_.CreateAnd(place, site.alignment - 1)), Check::Bounds,
                       {});
    }
    if (stored && (roots.mayBeGlobal || copiesResults_)) screenResult(stored);
    if (!isFollowed) return;
    screenUnsignedIndices(address);
    site.hasValue = stored && checks(Check::Races);
    site.limit = isUnseen ? Limit::Read : limitFor(roots, site);
    ScreenedAccess{.address = address,
                   .object = provenance.object,
                   .site = writer_.addSite(site, builder_.getCurrentDebugLocation()),
                   .bytes = site.bytes,
                   .limit = site.limit,
                   .stored = site.hasValue ? stored : nullptr,
                   .isRepeat = isRepeat_.lookup(&*builder_.GetInsertPoint())}
        .emit(builder_);
  }

  void screenCopy(MemIntrinsic& copy) {
    const auto* length = dyn_cast<ConstantInt>(copy.getLength());
    if (!length || length->getZExtValue() > kSmallRangeLimit) return emitAbandonIf(builder_, builder_.getTrue());
    if (length->isZero()) return;
    const auto side = [&](SiteKind kind, MaybeAlign alignment) {
      const uint64_t bytes = length->getZExtValue();
      return CheckSite{.kind = kind,
                       .bytes = static_cast<uint32_t>(bytes),
                       .alignment = static_cast<uint32_t>(
                           commonAlignment(std::min(alignment.valueOrOne(), Align(4)), bytes).value())};
    };
    if (auto* transfer = dyn_cast<MemTransferInst>(&copy))
      screen(transfer->getRawSource(), side(SiteKind::Read, transfer->getSourceAlign()), nullptr);
    screen(copy.getRawDest(), side(SiteKind::Write, copy.getDestAlign()), nullptr);
    if (unassigned_) unassigned_->visitCopy(builder_, copy);
  }

  /// An infinity or a NaN only counts where it is stored, so nothing is tested on the way there.
  void screenResult(Value* stored) {
    while (auto* bits = dyn_cast<BitCastInst>(stored)) {
      if (stored->getType()->isFPOrFPVectorTy()) break;
      stored = bits->getOperand(0);
    }
    if (!checks(Check::Numbers) || !stored->getType()->isFPOrFPVectorTy() || !mayBeComputed(stored, provenance_))
      return;
    stored = builder_.CreateFreeze(stored);
    Value* isNan = builder_.CreateFCmpUNO(stored, stored);
    emitSuspect(builder_, anyOf(builder_, isNan), Suspicion::NotANumber);
    emitSuspect(builder_, anyOf(builder_, builder_.CreateXor(isNotFinite(builder_, stored), isNan)),
                Suspicion::Infinity);
  }

  void screenNumber(const NumberOperation& operation) {
    Instruction& instruction = *operation.instruction;
    if (operation.kind == SiteKind::NotFinite) return;
    if (operation.kind == SiteKind::Overflow && !counting_.contains(&instruction)) return;
    const bool isReal = operation.kind == SiteKind::NotFiniteInFastMath;
    // A sum or a product passes a bad number on, so it is enough to test the last of a chain.
    const auto passesItOn = [&](const User* user) {
      const auto* next = cast<Instruction>(user);
      return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, next->getOpcode()) ||
             (isa<IntrinsicInst>(next) && cast<IntrinsicInst>(next)->getIntrinsicID() == Intrinsic::fmuladd);
    };
    if (isReal && !operation.isTest() && any_of(instruction.users(), passesItOn)) return;
    builder_.SetInsertPoint(instruction.getNextNode());
    emitSuspect(builder_, anyOf(builder_, operation.emitTest(builder_, /*isExact=*/false)),
                isReal ? Suspicion::NotANumber : Suspicion::Integer);
  }

  void screenCall(CallInst& call) {
    const std::string builtin = builtinName(call);
    if (std::optional<PixelAccess> pixel = PixelAccess::of(call, builtin)) return screenPixel(*pixel);
    if (builtin == kGroupCopy) return screenGroupCopy(call);
    const std::optional<SiteKind> kind = convergentKind(builtin);
    if (!kind || !checks(Check::Races)) return;
    builder_.SetInsertPoint(call.getNextNode());
    const uint32_t site = writer_.addSite({.kind = *kind}, call.getDebugLoc());
    if (kind == SiteKind::CopyWait) return screenCopyWait(call, site);
    emitConverge(builder_, site, kind == SiteKind::Barrier ? call.getArgOperand(0) : builder_.getInt32(0));
  }

  void screenGroupCopy(CallInst& call) {
    const auto bytes = static_cast<uint32_t>(cast<ConstantInt>(call.getArgOperand(3))->getZExtValue());
    for (const unsigned side : {1, 0}) {
      Value* address = call.getArgOperand(side);
      const CheckSite site{.kind = side == 0 ? SiteKind::Write : SiteKind::Read,
                           .bytes = bytes,
                           .alignment = bytes,
                           .isGroupCopy = true};
      provenance_.noteAccess(address, site);
      ScreenedAccess{.address = address,
                     .object = provenance_.of(address).object,
                     .site = writer_.addSite(site, call.getDebugLoc()),
                     .bytes = bytes,
                     .limit = Limit::None,
                     .stored = fromElements(builder_, FixedVectorType::get(builder_.getInt64Ty(), 2),
                                            {call.getArgOperand(2), call.getArgOperand(4 + side)})}
          .emit(builder_);
    }
  }

  void screenCopyWait(CallInst& call, uint32_t site) {
    constexpr uint64_t kMostEvents = 8;
    const auto* count = dyn_cast<ConstantInt>(call.getArgOperand(0));
    if (!count || count->getZExtValue() > kMostEvents || isa<Constant>(call.getArgOperand(1)))
      return emitAbandonIf(builder_, builder_.getTrue());
    for (uint64_t i = 0; i < count->getZExtValue(); ++i) {
      Value* event = builder_.CreateLoad(builder_.getInt64Ty(),
                                         builder_.CreateConstGEP1_64(builder_.getInt64Ty(), call.getArgOperand(1), i));
      emitConverge(builder_, site, builder_.CreateTrunc(builder_.CreateFreeze(event), builder_.getInt32Ty()));
    }
  }

  void screenPixel(PixelAccess& pixel) {
    pixel.locate(builder_, writer_);
    const Roots& roots = provenance_.rootsOf(pixel.image);
    if (!pixel.address || roots.hasUnknown) {
      writer_.tables.tracksPixels = false;
      return emitAbandonIf(builder_, builder_.getTrue());
    }
    if (pixel.colour) screenResult(pixel.colour);
    const CheckSite site{
        .kind = pixel.colour ? SiteKind::Write : SiteKind::Read, .bytes = pixel.bytes(), .alignment = pixel.bytes()};
    provenance_.noteAccess(pixel.image, site);
    if (!pixel.colour && !checks(Check::Races) && !checks(Check::Uninitialised) && !checks(Check::Host)) return;
    ScreenedAccess{pixel.address,
                   provenance_.of(pixel.image).object,
                   writer_.addSite(site, builder_.getCurrentDebugLocation()),
                   site.bytes,
                   limitFor(roots, site),
                   nullptr}
        .emit(builder_);
  }

  CheckWriter& writer_;
  ProvenanceBuilder& provenance_;
  AccessDescriber accesses_;
  std::vector<Instruction*> instructions_;
  Builder builder_;
  DenseSet<const Instruction*> raceFree_;
  DenseMap<const Instruction*, Value*> isRepeat_;
  SetVector<const Value*> counting_;
  SmallPtrSet<const Value*, 16> screenedIndices_;
  std::optional<UnassignedFlags> unassigned_;
  std::optional<UndefinedFlags> undefined_;
  bool copiesResults_ = false;  ///< Memory is copied to global memory, so a store anywhere may be that of a result.
};

}  // namespace

void addScreening(Function& item, CheckWriter& writer, ProvenanceBuilder& provenance) {
  Screener(item, writer, provenance).run();
}

}  // namespace clarify::compiler
