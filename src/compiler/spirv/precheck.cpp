#include "compiler/spirv/precheck.hpp"

#include <bit>
#include <unordered_map>

#include "compiler/spirv/translator.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

constexpr size_t kMostWords = 0xffff;

void checkSupport(const spirv::Binary& module) {
  for (const spirv::Instruction& instruction : module.instructions()) {
    const auto refuse = [&](const std::string& what) { throw std::runtime_error(instruction.description() + what); };
    if (!translatorKnows(instruction.opcode())) refuse(" is not an instruction that the device has");
    if (instruction.opcode() == spv::OpExtension && !translatorKnows(instruction.text(0)))
      refuse(clarify::format(" declares {}, an extension that the device lacks", instruction.text(0)));
    if (instruction.opcode() == spv::OpMemoryModel && instruction.operand(0) != spv::AddressingModelPhysical64)
      refuse(" asks for addresses of 32 bits, and Clarify runs kernels with 64");
  }
}

/// The translator takes these faults on trust, and they would show only later, as a crash or a hang.
void checkTypes(const spirv::Binary& module) {
  std::unordered_map<uint32_t, const spirv::Instruction*> declared;
  const auto find = [&](uint32_t id, spv::Op opcode) {
    const auto found = declared.find(id);
    return found != declared.end() && found->second->opcode() == opcode ? found->second : nullptr;
  };
  for (const spirv::Instruction& instruction : module.instructions()) {
    const auto require = [&](bool holds, const char* what) {
      if (!holds) throw std::runtime_error(instruction.description() + what);
    };
    switch (instruction.opcode()) {
      case spv::OpTypeInt: require(instruction.operand(1) <= 64, " declares an integer of more than 64 bits"); break;
      case spv::OpTypeArray:
      case spv::OpTypeFunction: declared[instruction.operand(0)] = &instruction; break;
      case spv::OpConstant: declared[instruction.operand(1)] = &instruction; break;
      case spv::OpFunction:
        require(find(instruction.operand(3), spv::OpTypeFunction) != nullptr, " has a type that is no OpTypeFunction");
        break;
      case spv::OpConstantComposite: {
        const spirv::Instruction* array = find(instruction.operand(0), spv::OpTypeArray);
        const spirv::Instruction* length = array ? find(array->operand(2), spv::OpConstant) : nullptr;
        // A longer array goes on in further instructions.
        if (!length || instruction.words.size() == kMostWords) break;
        require(length->operand(2) == instruction.words.size() - 3 &&
                    (length->words.size() == 4 || length->operand(3) == 0),
                " has another number of elements than its type");
        break;
      }
      default: break;
    }
  }
}

/// Zero if the instruction gives none.
uint32_t alignmentIn(const spirv::Instruction& instruction) {
  const auto afterMask = [&](size_t mask) {
    const bool isGiven =
        mask + 1 < instruction.words.size() && (instruction.operand(mask) & spv::MemoryAccessAlignedMask) != 0;
    return isGiven ? instruction.operand(mask + 1) : 0;
  };
  switch (instruction.opcode()) {
    case spv::OpDecorate: return instruction.operand(1) == spv::DecorationAlignment ? instruction.operand(2) : 0;
    case spv::OpStore:
    case spv::OpCopyMemory: return afterMask(2);
    case spv::OpLoad:
    case spv::OpCopyMemorySized: return afterMask(3);
    default: return 0;
  }
}

void checkAlignments(const spirv::Binary& module) {
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (const uint32_t alignment = alignmentIn(instruction); std::popcount(alignment) > 1)
      throw std::runtime_error(
          clarify::format("{} has the alignment {}, which is no power of two", instruction.description(), alignment));
  }
}

}  // namespace

void precheck(const spirv::Binary& module) {
  checkSupport(module);
  checkTypes(module);
  checkAlignments(module);
}

}  // namespace clarify::compiler
