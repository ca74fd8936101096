#include "compiler/spirv/validator.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <spirv-tools/libspirv.hpp>

#include "support/text.hpp"

namespace clarify::compiler {
namespace {

/// A module without the hints of SPV_INTEL_memory_access_aliasing, at which the validator would stop.
struct Pruned {
  std::vector<uint32_t> words;
  std::vector<const spirv::Instruction*> origins;  ///< Of each instruction that is left.
};

bool isAliasingHint(const spirv::Instruction& instruction) {
  if (instruction.opcode() == spv::OpDecorateId && instruction.words.size() > 2)
    return llvm::is_contained<uint32_t>({spv::DecorationAliasScopeINTEL, spv::DecorationNoAliasINTEL},
                                        instruction.operand(1));
  return llvm::is_contained({spv::OpAliasDomainDeclINTEL, spv::OpAliasScopeDeclINTEL, spv::OpAliasScopeListDeclINTEL},
                            instruction.opcode());
}

/// Each hint on a load or a store is a bit of its mask, and an id at its end.
void dropHintsOfAccess(std::vector<uint32_t>& words, spv::Op opcode) {
  const size_t mask = opcode == spv::OpLoad ? 4 : 3;
  for (const uint32_t hint : {spv::MemoryAccessAliasScopeINTELMaskMask, spv::MemoryAccessNoAliasINTELMaskMask}) {
    if (words.size() <= mask + 1 || (words[mask] & hint) == 0) continue;
    words[mask] &= ~hint;
    words.pop_back();
    words.front() -= 1U << spv::WordCountShift;
  }
}

Pruned withoutAliasingHints(const spirv::Binary& module) {
  Pruned pruned{{module.words().begin(), module.words().begin() + spirv::Binary::kHeaderWords}, {}};
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (isAliasingHint(instruction)) continue;
    std::vector<uint32_t> words(instruction.words.begin(), instruction.words.end());
    if (llvm::is_contained({spv::OpLoad, spv::OpStore}, instruction.opcode()))
      dropHintsOfAccess(words, instruction.opcode());
    llvm::append_range(pruned.words, words);
    pruned.origins.push_back(&instruction);
  }
  return pruned;
}

}  // namespace

std::optional<std::string> findFault(const spirv::Binary& module) {
  const Pruned pruned = withoutAliasingHints(module);
  std::optional<std::string> fault;
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_6);
  tools.SetMessageConsumer([&](spv_message_level_t level, const char*, const spv_position_t& place, const char* text) {
    if (fault || level > SPV_MSG_ERROR) return;
    fault = llvm::StringRef(text).rtrim().str();
    if (place.index != 0 && place.index <= pruned.origins.size())
      fault = format("{}: {}", pruned.origins[place.index - 1]->description(), *fault);
  });
  tools.Validate(pruned.words);
  return fault;
}

}  // namespace clarify::compiler
