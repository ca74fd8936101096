#include "compiler/frontend/source_warnings.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ParentMap.h>
#include <clang/Analysis/Analyses/ReachableCode.h>
#include <clang/Analysis/CFG.h>
#include <clang/Analysis/CFGStmtMap.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SetVector.h>

#include "compiler/frontend/declarations.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/suspicions.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace clang;

constexpr size_t kMostWarnings = 20;

/// Which parts of a function can run. Generic kernels are full of branches that a constant switches off.
class Flow {
 public:
  Flow(const FunctionDecl& function, ASTContext& tree) : parents_(function.getBody()) {
    CFG::BuildOptions options;
    graph_ = CFG::buildCFG(&function, function.getBody(), &tree, options.setAllAlwaysAdd());
    if (!graph_) return;
    blocks_.reset(CFGStmtMap::Build(graph_.get(), &parents_));
    isReached_.resize(graph_->getNumBlockIDs());
    reachable_code::ScanReachableFromBlock(&graph_->getEntry(), isReached_);
  }

  bool reaches(const Stmt& node) const {
    // A block has no place of its own in the graph.
    if (const auto* block = dyn_cast<CompoundStmt>(&node))
      return llvm::any_of(block->body(), [&](const Stmt* statement) { return reaches(*statement); });
    const CFGBlock* block = blocks_ ? blocks_->getBlock(&node) : nullptr;
    return block && isReached_[block->getBlockID()];
  }

  bool mayEndWithoutReturn() const {
    return graph_ && llvm::any_of(graph_->getExit().preds(), [&](const CFGBlock* block) {
             if (!block || !isReached_[block->getBlockID()] || block->hasNoReturnElement()) return false;
             // The cases of a switch often cover all values that occur.
             if (llvm::isa_and_nonnull<SwitchStmt>(block->getTerminatorStmt())) return false;
             const auto last = block->empty() ? std::nullopt : block->back().getAs<CFGStmt>();
             return !last || !isa<ReturnStmt>(last->getStmt());
           });
  }

 private:
  ParentMap parents_;
  std::unique_ptr<CFG> graph_;
  std::unique_ptr<CFGStmtMap> blocks_;
  llvm::BitVector isReached_;
};

std::string nameOf(const FunctionDecl& function) {
  return isLambdaCallOperator(&function) ? "a lambda" : "function '" + function.getQualifiedNameAsString() + '\'';
}

bool endsInReturn(const Stmt* statement) {
  const auto* block = dyn_cast<CompoundStmt>(statement);
  return block ? !block->body_empty() && endsInReturn(block->body_back()) : isa<ReturnStmt>(statement);
}

/// The function that a call or a construction runs, if the unit defines it.
const FunctionDecl* calleeOf(const Stmt& node) {
  const FunctionDecl* callee = nullptr;
  if (const auto* call = dyn_cast<CallExpr>(&node)) callee = call->getDirectCallee();
  if (const auto* construction = dyn_cast<CXXConstructExpr>(&node)) callee = construction->getConstructor();
  callee = callee ? callee->getDefinition() : nullptr;
  return callee && callee->getBody() && !callee->isTemplated() ? callee : nullptr;
}

/// Examines the code that the kernels may run. So of a template it sees only instances, in which all types are known.
class MistakeFinder final : public ASTConsumer {
 public:
  explicit MistakeFinder(std::vector<SourceWarning>& warnings) : warnings_(warnings) {}

  void HandleTranslationUnit(ASTContext& tree) override {
    if (tree.getDiagnostics().hasErrorOccurred()) return;
    tree_ = &tree;
    findRoots();
    // Examining a function adds those that it calls.
    for (size_t next = 0; next != functions_.size();) examine(*functions_[next++]);
    for (const FunctionDecl* function : functions_) {
      if (resultIsUsed_.contains(function)) examineEnd(*function);
    }
  }

 private:
  using Suspects = std::vector<std::pair<const Stmt*, Suspicion>>;

  /// Starts from the kernels, or from every function of a library, which has none.
  void findRoots() {
    std::vector<const FunctionDecl*> kernels;
    std::vector<const FunctionDecl*> exported;
    forEachDeclaration(*tree_->getTranslationUnitDecl(), [&](const Decl& declaration) {
      const auto* function = dyn_cast<FunctionDecl>(&declaration);
      if (function && function->doesThisDeclarationHaveABody() && function->isExternallyVisible())
        (function->hasAttr<OpenCLKernelAttr>() ? kernels : exported).push_back(function);
      const auto* variable = dyn_cast<VarDecl>(&declaration);
      if (variable && variable->hasInit() && variable->isReferenced())
        examineInitializer(*variable->getInit(), nullptr);
    });
    functions_.insert(kernels.begin(), kernels.end());
    if (!kernels.empty()) return;
    functions_.insert(exported.begin(), exported.end());
    resultIsUsed_.insert(exported.begin(), exported.end());
  }

  void examine(const FunctionDecl& function) {
    Suspects suspects;
    walk(*function.getBody(), /*isValueUsed=*/false, suspects);
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function)) {
      for (const CXXCtorInitializer* initializer : constructor->inits())
        examineInitializer(*initializer->getInit(), &function);
    }
    if (suspects.empty() || function.isImplicit() || function.isDefaulted()) return;
    const Flow flow(function, *tree_);
    for (auto& [node, suspicion] : suspects) {
      if (flow.reaches(*node)) add(std::move(suspicion), &function);
    }
  }

  void examineInitializer(const Expr& value, const FunctionDecl* function) {
    Suspects suspects;
    walk(value, /*isValueUsed=*/true, suspects);
    for (auto& [node, suspicion] : suspects) add(std::move(suspicion), function);
  }

  void walk(const Stmt& node, bool isValueUsed, Suspects& suspects) {
    for (const auto suspect : {suspectNumber, suspectSlip, suspectPrintf}) {
      std::optional<Suspicion> suspicion = suspect(node, *tree_);
      if (!suspicion) continue;
      suspects.emplace_back(&node, std::move(*suspicion));
      break;
    }
    if (isa<UnaryExprOrTypeTraitExpr>(node)) return;
    if (const FunctionDecl* callee = calleeOf(node)) {
      functions_.insert(callee);
      if (isValueUsed) resultIsUsed_.insert(callee);
    }
    // A lambda's body is examined as a function, once something calls it.
    const auto* lambda = dyn_cast<LambdaExpr>(&node);
    for (const Stmt* child : node.children()) {
      if (!child || (lambda && child == lambda->getBody())) continue;
      walk(*child, isa<FullExpr, CXXBindTemporaryExpr>(node) ? isValueUsed : usesValueOf(node, *child), suspects);
    }
  }

  static bool usesValueOf(const Stmt& parent, const Stmt& child) {
    if (const auto* branch = dyn_cast<IfStmt>(&parent)) return branch->getCond() == &child;
    if (const auto* expression = dyn_cast<CastExpr>(&parent)) return !expression->getType()->isVoidType();
    return isa<Expr, DeclStmt, ReturnStmt>(parent);
  }

  void examineEnd(const FunctionDecl& function) {
    if (function.getReturnType()->isVoidType() || endsInReturn(function.getBody()) ||
        !Flow(function, *tree_).mayEndWithoutReturn())
      return;
    add({function.getBody()->getEndLoc(),
         {.kind = SourceWarningKind::MissingReturn,
          .message = clarify::format("{} can end without returning a value", nameOf(function)),
          .label = "a path reaches this end",
          .help = "return a value on every path"}},
        &function);
  }

  /// A macro's mistake is told once, where the macro is first used.
  void add(Suspicion suspicion, const FunctionDecl* function) {
    const SourceManager& sources = tree_->getSourceManager();
    const SourceLocation spelling = sources.getSpellingLoc(suspicion.location);
    const SourceLocation location = sources.getFileLoc(suspicion.location);
    const PresumedLoc place = sources.getPresumedLoc(location);
    const SourceLocation identity = sources.isInSystemHeader(spelling) ? location : spelling;
    if (warnings_.size() >= kMostWarnings || place.isInvalid() || !told_.insert(identity).second) return;
    SourceWarning& warning = warnings_.emplace_back(std::move(suspicion.warning));
    if (function && function->hasAttr<OpenCLKernelAttr>()) warning.kernel = function->getNameAsString();
    StringRef file = place.getFilename();
    file.consume_front(kEmbeddedFolder);
    warning.file = file;
    warning.line = place.getLine();
    warning.column = place.getColumn();
    const auto [id, offset] = sources.getDecomposedLoc(location);
    const StringRef fromLine = sources.getBufferData(id).substr(offset - (warning.column - 1));
    warning.text = fromLine.substr(0, fromLine.find_first_of("\r\n"));
  }

  std::vector<SourceWarning>& warnings_;
  ASTContext* tree_ = nullptr;
  llvm::SetVector<const FunctionDecl*> functions_;
  llvm::DenseSet<const FunctionDecl*> resultIsUsed_;
  llvm::DenseSet<SourceLocation> told_;
};

}  // namespace

std::string plainNameOf(clang::QualType type, const clang::ASTContext& tree) {
  type = type.getCanonicalType().getUnqualifiedType();
  if (const auto* vector = type->getAs<VectorType>())
    return plainNameOf(vector->getElementType(), tree) + std::to_string(vector->getNumElements());
  std::string name = type.getAsString(tree.getPrintingPolicy());
  constexpr llvm::StringLiteral kUnsigned = "unsigned ";
  return name.starts_with(kUnsigned) ? 'u' + name.substr(kUnsigned.size()) : name;
}

std::unique_ptr<clang::ASTConsumer> createMistakeFinder(std::vector<SourceWarning>& warnings) {
  return std::make_unique<MistakeFinder>(warnings);
}

}  // namespace clarify::compiler
