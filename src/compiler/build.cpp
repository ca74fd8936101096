#include "compiler/build.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/JSON.h>

#include "compiler/builtins/resolver.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/limits.hpp"
#include "compiler/link/kernel_behaviour.hpp"
#include "compiler/link/kernel_info.hpp"
#include "compiler/link/link_errors.hpp"
#include "compiler/link/opaque_types.hpp"
#include "compiler/link/program_variables.hpp"
#include "compiler/link/static_objects.hpp"
#include "compiler/link/sub_group_facts.hpp"
#include "compiler/spirv/reader.hpp"

namespace clarify::compiler {
namespace {

void appendToLog(const llvm::DiagnosticInfo* diagnostic, void* log) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::raw_string_ostream stream(*static_cast<std::string*>(log));
  llvm::DiagnosticPrinterRawOStream printer(stream);
  stream << "error: ";
  diagnostic->print(printer);
  stream << '\n';
}

bool makeExecutable(llvm::Module& program, const Dialect& dialect, Module& result, std::string& log) {
  lowerStaticObjects(program, result, log);
  result.kernels = describeKernels(program);
  lowerOpaqueTypes(program);
  resolveBuiltins(program);
  const std::string errors = findLinkErrors(program, result.units);
  log += errors;
  if (!errors.empty()) return false;
  for (KernelInfo& kernel : result.kernels) {
    checkKernelSize(*program.getFunction(kernel.name), kernel);
    describeBehaviour(*program.getFunction(kernel.name), kernel);
    describeSubGroups(*program.getFunction(kernel.name), dialect, kernel);
  }
  layOutProgramVariables(program, result);
  return true;
}

std::optional<Module> compileAndLink(const BuildRequest& request, BuildReply& reply) {
  llvm::LLVMContext context;
  context.setDiagnosticHandlerCallBack(appendToLog, &reply.log);
  Module result;
  result.kind = request.output;
  std::unique_ptr<llvm::Module> program;
  const auto add = [&](std::unique_ptr<llvm::Module> part) {
    if (!part) return false;
    if (program) return !llvm::Linker::linkModules(*program, std::move(part));
    program = std::move(part);
    return true;
  };

  for (SourceUnit unit : request.units) {
    if (!add(unit.spirv.empty() ? compileUnit(unit, request, context, reply, result.warnings)
                                : readSpirvUnit(unit, request.dialect, context, reply.log)))
      return std::nullopt;
    result.units.push_back(std::move(unit));
  }
  for (const Module& input : request.inputs) {
    if (!add(readBitcode(input.bitcode, context))) return std::nullopt;
    llvm::append_range(result.units, input.units);
    llvm::append_range(result.warnings, input.warnings);
  }
  if (!program) throw std::runtime_error("there is nothing to build");
  if (request.output == ModuleKind::Executable && !makeExecutable(*program, request.dialect, result, reply.log))
    return std::nullopt;
  result.bitcode = writeBitcode(*program);
  return result;
}

}  // namespace

BuildReply build(const BuildRequest& request) {
  BuildReply reply;
  try {
    reply.module = compileAndLink(request, reply);
  } catch (const std::runtime_error& error) {
    reply.log += std::string("error: ") + error.what() + '\n';
  }
  // A log may quote the bytes of a damaged module, and applications decode it.
  if (!llvm::json::isUTF8(reply.log)) reply.log = llvm::json::fixUTF8(reply.log);
  return reply;
}

}  // namespace clarify::compiler
