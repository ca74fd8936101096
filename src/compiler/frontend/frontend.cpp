#include "compiler/frontend/frontend.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Constants.h>

#include "compiler/frontend/annotations.hpp"
#include "compiler/frontend/clang_arguments.hpp"
#include "compiler/frontend/cxx_module.hpp"
#include "compiler/frontend/declarations.hpp"
#include "compiler/frontend/pointees.hpp"
#include "compiler/frontend/preprocessing.hpp"
#include "compiler/frontend/source_files.hpp"
#include "compiler/frontend/source_warnings.hpp"
#include "compiler/frontend/swizzle_subscripts.hpp"
#include "compiler/frontend/vector_components.hpp"
#include "compiler/limits.hpp"
#include "protocol/language.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

/// By the kernel's name, and then by the annotation's.
using Annotations = std::map<std::string, std::map<llvm::StringRef, llvm::MDNode*>>;

/// Notices the macros that expand to the date or the time, since such a build must not be cached.
class TimeMacroDetector final : public clang::PPCallbacks {
 public:
  explicit TimeMacroDetector(bool& used) : used_(used) {}

  void MacroExpands(const clang::Token& token, const clang::MacroDefinition& /*definition*/,
                    clang::SourceRange /*range*/, const clang::MacroArgs* /*arguments*/) override {
    const llvm::StringRef name = token.getIdentifierInfo()->getName();
    used_ |= name == "__TIME__" || name == "__DATE__" || name == "__TIMESTAMP__";
  }

 private:
  bool& used_;
};

/// Collects what the IR would not tell about each kernel: its attributes, and the fields of its struct parameters.
class KernelAnnotator final : public clang::ASTConsumer {
 public:
  KernelAnnotator(llvm::LLVMContext& context, Annotations& annotations, bool isChecked)
      : context_(context), annotations_(annotations), isChecked_(isChecked) {}

  void HandleTranslationUnit(clang::ASTContext& tree) override {
    if (tree.getDiagnostics().hasErrorOccurred()) return;
    forEachDeclaration(*tree.getTranslationUnitDecl(), [&](const clang::Decl& declaration) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
      if (function && function->doesThisDeclarationHaveABody() && function->hasAttr<clang::OpenCLKernelAttr>())
        annotate(*function);
    });
  }

 private:
  void annotate(const clang::FunctionDecl& kernel) {
    llvm::SmallVector<llvm::Metadata*> parameters;
    for (const clang::ParmVarDecl* parameter : kernel.parameters()) parameters.push_back(fieldsOf(*parameter));
    auto& nodes = annotations_[kernel.getNameAsString()];
    nodes = {{kAttributesAnnotation, node({text(attributesOf(kernel))})}, {kFieldsAnnotation, node(parameters)}};
    if (isChecked_ || llvm::any_of(kernel.parameters(), pointsToAggregate))
      nodes[kPointeesAnnotation] = pointeesOf(kernel);
  }

  /// The name of such a type does not tell a capture or a replay which numbers it holds.
  static bool pointsToAggregate(const clang::ParmVarDecl* parameter) {
    const clang::QualType pointee = parameter->getType()->getPointeeType();
    return !pointee.isNull() && (pointee->isRecordType() || pointee->isArrayType());
  }

  template <class Attribute>
  static void addSizes(const clang::FunctionDecl& kernel, std::vector<std::string>& attributes) {
    if (const auto* sizes = kernel.getAttr<Attribute>()) {
      attributes.push_back(std::string(sizes->getSpelling()) + '(' + std::to_string(sizes->getXDim()) + ',' +
                           std::to_string(sizes->getYDim()) + ',' + std::to_string(sizes->getZDim()) + ')');
    }
  }

  static std::string attributesOf(const clang::FunctionDecl& kernel) {
    std::vector<std::string> attributes;
    addSizes<clang::ReqdWorkGroupSizeAttr>(kernel, attributes);
    addSizes<clang::WorkGroupSizeHintAttr>(kernel, attributes);
    if (const auto* hint = kernel.getAttr<clang::VecTypeHintAttr>()) {
      attributes.push_back("vec_type_hint(" + hint->getTypeHint().getAsString() + ')');
    }
    if (const auto* size = kernel.getAttr<clang::OpenCLIntelReqdSubGroupSizeAttr>())
      attributes.push_back("intel_reqd_sub_group_size(" + std::to_string(size->getSubGroupSize()) + ')');
    return llvm::join(attributes, " ");
  }

  llvm::MDNode* fieldsOf(const clang::ParmVarDecl& parameter) const {
    llvm::SmallVector<llvm::Metadata*> fields;
    const clang::RecordDecl* record = parameter.getType()->getAsRecordDecl();
    if (!record || !record->isCompleteDefinition() || record->isInvalidDecl()) return node(fields);
    const clang::ASTContext& tree = parameter.getASTContext();
    forEachField(*record, [&](const clang::FieldDecl& field, uint64_t offset) {
      fields.push_back(node({text(field.getName()), text(field.getType().getAsString(tree.getPrintingPolicy())),
                             number(offset), number(tree.getTypeSizeInChars(field.getType()).getQuantity())}));
    });
    return node(fields);
  }

  llvm::MDNode* pointeesOf(const clang::FunctionDecl& kernel) const {
    llvm::SmallVector<llvm::Metadata*> pointees;
    for (const clang::ParmVarDecl* parameter : kernel.parameters())
      pointees.push_back(text(encode(layoutOfPointee(*parameter))));
    return node(pointees);
  }

  llvm::MDNode* node(llvm::ArrayRef<llvm::Metadata*> parts) const { return llvm::MDNode::get(context_, parts); }
  llvm::Metadata* text(llvm::StringRef value) const { return llvm::MDString::get(context_, value); }
  llvm::Metadata* number(uint64_t value) const {
    return llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt64Ty(context_), value));
  }

  llvm::LLVMContext& context_;
  Annotations& annotations_;
  bool isChecked_;
};

class CompileAction final : public clang::EmitLLVMOnlyAction {
 public:
  CompileAction(llvm::LLVMContext& context, SourceUnit& unit, bool& dependsOnTime, std::vector<SourceWarning>* warnings)
      : EmitLLVMOnlyAction(&context),
        context_(context),
        unit_(unit),
        dependsOnTime_(dependsOnTime),
        warnings_(warnings) {}

  std::unique_ptr<llvm::Module> takeAnnotatedModule() {
    std::unique_ptr<llvm::Module> module = takeModule();
    for (const auto& [name, nodes] : annotations_) {
      llvm::Function* kernel = module->getFunction(name);
      if (!kernel || kernel->isDeclaration()) continue;
      for (const auto& [annotation, node] : nodes) kernel->setMetadata(annotation, node);
    }
    return module;
  }

 protected:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                        llvm::StringRef file) override {
    preferEmbeddedHeaders(compiler.getPreprocessor(), unit_);
    recordConditions(compiler.getPreprocessor(), unit_);
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<TimeMacroDetector>(dependsOnTime_));
    compiler.getPreprocessor().setTokenWatcher([count = size_t{0}](const clang::Token&) mutable {
      if (++count > kMostTokens)
        exceedLimit(clarify::format("the program has more than {} tokens once its macros are expanded", kMostTokens));
    });
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(createSwizzleSubscriptRewriter());
    consumers.push_back(std::make_unique<KernelAnnotator>(context_, annotations_, warnings_ != nullptr));
    if (warnings_) consumers.push_back(createMistakeFinder(*warnings_));
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(compiler, file));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

 private:
  llvm::LLVMContext& context_;
  SourceUnit& unit_;
  bool& dependsOnTime_;
  std::vector<SourceWarning>* warnings_;  ///< Null unless the build is checked.
  Annotations annotations_;
};

/// Several units may each hold a copy of an `inline` function, perhaps beside one external definition.
void makeInlineFunctionsWeak(llvm::Module& module) {
  for (llvm::Function& function : module) {
    const bool isInline = function.hasFnAttribute(llvm::Attribute::InlineHint);
    if (isInline && !function.isDeclaration() && !function.hasLocalLinkage()) {
      function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
    }
  }
}

}  // namespace

std::unique_ptr<llvm::Module> compileUnit(SourceUnit& unit, const BuildRequest& request, llvm::LLVMContext& context,
                                          BuildReply& reply, std::vector<SourceWarning>& warnings) {
  if (unit.source.size() > kMostSourceBytes)
    exceedLimit(clarify::format("the source has {} bytes, and may have {}", unit.source.size(), kMostSourceBytes));
  const std::vector<std::string> arguments = clangArguments(unit, request.dialect);
  std::vector<const char*> pointers;
  pointers.reserve(arguments.size());
  for (const std::string& argument : arguments) pointers.push_back(argument.c_str());

  llvm::raw_string_ostream log(reply.log);
  clang::CompilerInstance compiler;
  compiler.setVerboseOutputStream(log);
  const auto startDiagnostics = [&] {
    compiler.createDiagnostics(new clang::TextDiagnosticPrinter(log, &compiler.getDiagnosticOpts()));
  };
  startDiagnostics();
  if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, compiler.getDiagnostics())) {
    return nullptr;
  }
  startDiagnostics();  // Again, now that the warning options are known.
  compiler.createFileManager(createSourceFiles(unit, request.workingDirectory, reply.missingFiles));

  CompileAction action(context, unit, reply.dependsOnTime, request.dialect.describesVariables ? &warnings : nullptr);
  if (!compiler.ExecuteAction(action)) return nullptr;
  std::unique_ptr<llvm::Module> module = action.takeAnnotatedModule();
  languageOf(unit.options).isCxx ? normalizeCxxModule(*module, unit) : makeInlineFunctionsWeak(*module);
  narrowComponentStores(*module);
  if (request.dialect.describesVariables) narrowComponentLoads(*module);
  return module;
}

}  // namespace clarify::compiler
