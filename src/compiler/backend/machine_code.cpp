#include "compiler/backend/machine_code.hpp"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Target/TargetMachine.h>

namespace clarify::compiler {

using namespace llvm;

std::string emitMachineCode(llvm::Module& module, const Target& target, CodeGenFileType type, bool isHurried) {
  std::string problems;
  raw_string_ostream problemStream(problems);
  if (verifyModule(module, &problemStream)) throw std::runtime_error("the compiler made invalid code: " + problems);
  SmallVector<char, 0> code;
  raw_svector_ostream stream(code);
  target.machine->setOptLevel(isHurried ? CodeGenOptLevel::None : CodeGenOptLevel::Default);
  target.machine->setFastISel(isHurried);
  legacy::PassManager passes;
  if (target.machine->addPassesToEmitFile(passes, stream, nullptr, type)) {
    throw std::runtime_error("LLVM cannot write machine code for this target");
  }
  passes.run(module);
  return {code.begin(), code.end()};
}

}  // namespace clarify::compiler
