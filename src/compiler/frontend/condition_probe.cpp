// Another driver's compiler predefines other macros than ours, and so may keep other parts of a source. No list of
// those macros is complete. Instead, this records each condition that the source tests and how it came out here, as
// directives that the other compiler can run.

#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

#include "compiler/frontend/clang_arguments.hpp"
#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/preprocessing.hpp"

namespace clarify::compiler {
namespace {

using clang::MacroDefinition;
using clang::SourceLocation;
using clang::SourceRange;
using clang::Token;
using llvm::StringRef;

/// Reads the source line by line from a given place, without expanding macros.
class LineReader {
 public:
  LineReader(const clang::Preprocessor& preprocessor, SourceLocation start)
      : sources_(preprocessor.getSourceManager()),
        file_(sources_.getFileID(start)),
        lexer_(sources_.getLocForStartOfFile(file_), preprocessor.getLangOpts(), sources_.getBufferData(file_).begin(),
               sources_.getCharacterData(start), sources_.getBufferData(file_).end()) {
    lexer_.LexFromRawLexer(next_);
  }

  /// The tokens of the next line that has any. Empty at the end of the file.
  llvm::SmallVector<StringRef> read() {
    llvm::SmallVector<StringRef> tokens;
    while (next_.isNot(clang::tok::eof) && (tokens.empty() || !next_.isAtStartOfLine())) {
      tokens.emplace_back(sources_.getCharacterData(next_.getLocation()), next_.getLength());
      lexer_.LexFromRawLexer(next_);
    }
    return tokens;
  }

 private:
  const clang::SourceManager& sources_;
  clang::FileID file_;
  clang::Lexer lexer_;
  Token next_{};
};

/// The source text from the first token to the last.
StringRef textOf(llvm::ArrayRef<StringRef> tokens) {
  return tokens.empty() ? "" : StringRef(tokens.front().begin(), tokens.back().end() - tokens.front().begin());
}

/// Whether the lines up to the `#endif` only enable extensions or ask for unrolling, which changes no kernel's effects.
bool holdsOnlyPragmas(LineReader& reader) {
  constexpr unsigned kMostLines = 32;
  for (unsigned count = 0, depth = 1; count < kMostLines; ++count) {
    const auto line = reader.read();
    if (line.size() < 2 || line[0] != "#") return false;
    const StringRef directive = line[1];
    if (directive == "endif" && --depth == 0) return true;
    if (directive.starts_with("if")) ++depth;
    const bool isHarmless =
        directive == "pragma"
            ? line.size() > 2 && (line[2] == "OPENCL" || line[2] == "unroll")
            : llvm::is_contained<StringRef>({"if", "ifdef", "ifndef", "elif", "else", "endif", "error"}, directive);
    if (!isHarmless) return false;
  }
  return false;
}

class ConditionRecorder final : public clang::PPCallbacks {
 public:
  ConditionRecorder(clang::Preprocessor& preprocessor, SourceUnit& unit)
      : preprocessor_(preprocessor), sources_(preprocessor.getSourceManager()), probe_(unit.conditionProbe) {
    probe_.clear();
    for (StringRef option : unit.options) {
      if (option.consume_front("-I")) {
        includeFolders_.push_back(option);
      } else if (option.consume_front("-D") || option.consume_front("-U")) {
        programMacros_.insert(option.substr(0, option.find_first_of("=(")));
      }
    }
  }

  void MacroDefined(const Token& name, const clang::MacroDirective* /*definition*/) override {
    noteMacro(name, /*isDefined=*/true);
  }
  void MacroUndefined(const Token& name, const MacroDefinition& /*definition*/,
                      const clang::MacroDirective* /*directive*/) override {
    noteMacro(name, /*isDefined=*/false);
  }

  void If(SourceLocation directive, SourceRange /*condition*/, ConditionValueKind value) override {
    if (value == CVK_NotEvaluated || !isInProgram(directive)) return;
    LineReader reader(preprocessor_, directive);
    const auto line = reader.read();
    const auto condition = llvm::ArrayRef(line).drop_front();
    if (!llvm::all_of(condition, [&](StringRef token) { return isSameEverywhere(token); }) && !holdsOnlyPragmas(reader))
      expect(textOf(condition), value == CVK_True);
  }
  void Elif(SourceLocation directive, SourceRange condition, ConditionValueKind value,
            SourceLocation /*start*/) override {
    If(directive, condition, value);
  }

  void Ifdef(SourceLocation directive, const Token& name, const MacroDefinition& definition) override {
    if (!isInProgram(directive) || programMacros_.contains(nameOf(name))) return;
    LineReader reader(preprocessor_, directive);
    reader.read();
    if (!holdsOnlyPragmas(reader)) expect("defined " + nameOf(name), static_cast<bool>(definition));
  }
  void Ifndef(SourceLocation directive, const Token& name, const MacroDefinition& definition) override {
    Ifdef(directive, name, definition);
  }
  using PPCallbacks::Elifdef;
  using PPCallbacks::Elifndef;
  void Elifdef(SourceLocation directive, const Token& name, const MacroDefinition& definition) override {
    Ifdef(directive, name, definition);
  }
  void Elifndef(SourceLocation directive, const Token& name, const MacroDefinition& definition) override {
    Ifdef(directive, name, definition);
  }

  /// A macro also selects code outside directives, as in `if (__OPENCL_VERSION__ >= 200)`.
  void MacroExpands(const Token& token, const MacroDefinition& definition, SourceRange /*range*/,
                    const clang::MacroArgs* arguments) override {
    const StringRef name = nameOf(token);
    const clang::MacroInfo& macro = *definition.getMacroInfo();
    if (preprocessor_.isParsingIfOrElifDirective()) {
      // The repeated condition stands in another place, and these depend on where they stand.
      if (llvm::is_contained<StringRef>({"__LINE__", "__COUNTER__", "__INCLUDE_LEVEL__"}, name)) expectDifference();
      return;
    }
    if (arguments && programMacros_.contains(name) && pastesOrQuotes(macro)) expectNoMacrosAmong(*arguments);
    if (programMacros_.contains(name) || isStandard(name, macro) ||
        isInBaseHeader(sources_.getSpellingLoc(token.getLocation())) || !expanded_.insert(name).second)
      return;
    const std::string value = macro.getNumTokens() == 1 ? preprocessor_.getSpelling(macro.tokens().front()) : "";
    if (value.empty() || !llvm::all_of(value, llvm::isDigit)) return expectDifference();
    expect(name + " == " + value, true);
  }

  /// The record of the program's macros does not follow `#pragma pop_macro`.
  void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                        clang::FileID /*previous*/, SourceLocation /*place*/) override {
    if (reason == LexedFileChangeReason::EnterFile && isInProgram(sources_.getLocForStartOfFile(file)) &&
        sources_.getBufferData(file).contains("pop_macro"))
      expectDifference();
  }

  /// Compilers disagree on whether the working directory comes before the -I folders.
  void InclusionDirective(SourceLocation directive, const Token& /*keyword*/, StringRef name, bool /*isAngled*/,
                          clang::CharSourceRange /*range*/, clang::OptionalFileEntryRef found, StringRef /*folder*/,
                          StringRef /*relativePath*/, const clang::Module* /*module*/, bool /*isImported*/,
                          clang::SrcMgr::CharacteristicKind /*kind*/) override {
    if (!found || includeFolders_.empty() || !isInProgram(directive) || found->getName().starts_with(kEmbeddedFolder))
      return;
    const auto fileIn = [&](StringRef folder) {
      return preprocessor_.getFileManager().getOptionalFileRef((folder + "/" + name).str());
    };
    const clang::OptionalFileEntryRef here = fileIn(".");
    const auto hasAnother = [&](StringRef folder) { return fileIn(folder) && *fileIn(folder) != *here; };
    if (here && llvm::any_of(includeFolders_, hasAnother)) expectDifference();
  }

 private:
  static StringRef nameOf(const Token& token) { return token.getIdentifierInfo()->getName(); }

  bool isInBaseHeader(SourceLocation place) const {
    return place.isValid() && sources_.getFilename(place).starts_with(kSystemFolder);
  }

  bool isInProgram(SourceLocation place) const {
    return sources_.getFileID(place) != preprocessor_.getPredefinesFileID() && !isInBaseHeader(place);
  }

  /// Whether the specification gives the macro the same meaning in every compiler, as for M_PI and as_int.
  bool isStandard(StringRef name, const clang::MacroInfo& macro) const {
    if (llvm::is_contained<StringRef>({"__LINE__", "__FILE__", "__COUNTER__", "_Pragma", "__kernel_exec"}, name))
      return true;
    const bool describesDevice = name.starts_with("_") || name.starts_with("cl_") || name.starts_with("FP_");
    return !describesDevice && isInBaseHeader(macro.getDefinitionLoc());
  }

  /// Whether this token of a condition means the same in every compiler.
  bool isSameEverywhere(StringRef token) const {
    if (llvm::isDigit(token.front()) || token == "defined" ||
        token.find_first_not_of("!&|()<>=+-*/%") == StringRef::npos)
      return true;
    if (!programMacros_.contains(token)) return false;
    const clang::MacroInfo* macro = preprocessor_.getMacroInfo(preprocessor_.getIdentifierInfo(token));
    return !macro || llvm::none_of(macro->tokens(), [](const Token& part) { return part.getIdentifierInfo(); });
  }

  static bool pastesOrQuotes(const clang::MacroInfo& macro) {
    return llvm::any_of(macro.tokens(),
                        [](const Token& part) { return part.isOneOf(clang::tok::hash, clang::tok::hashhash); });
  }

  /// A name that is pasted or quoted needs no declaration, so it may be a macro that only the other compiler has.
  /// Linux's `IS_ENABLED(name)` tests for a macro in that way.
  void expectNoMacrosAmong(const clang::MacroArgs& arguments) {
    for (unsigned i = 0; i < arguments.getNumMacroArguments(); ++i) {
      for (const Token* token = arguments.getUnexpArgument(i); token->isNot(clang::tok::eof); ++token) {
        if (token->isNot(clang::tok::identifier) || token->getIdentifierInfo()->hasMacroDefinition()) continue;
        if (!programMacros_.contains(nameOf(*token)) && expanded_.insert(nameOf(*token)).second)
          expect("defined " + nameOf(*token), false);
      }
    }
  }

  void noteMacro(const Token& name, bool isDefined) {
    if (!isInProgram(name.getLocation())) return;
    programMacros_.insert(nameOf(name));
    pendingMacros_ += ("#undef " + nameOf(name) + "\n").str();
    if (isDefined)
      pendingMacros_ += ("#define " + textOf(LineReader(preprocessor_, name.getLocation()).read()) + "\n").str();
  }

  void expect(const llvm::Twine& condition, bool value) {
    probe_ += std::exchange(pendingMacros_, "");
    probe_ +=
        ("#if " + condition + (value ? "\n#else\n" : "\n") + "#define " + kProbeMismatchMacro + "\n#endif\n").str();
  }

  /// For a difference that no directive can test.
  void expectDifference() { expect("1", false); }

  clang::Preprocessor& preprocessor_;
  const clang::SourceManager& sources_;
  std::string& probe_;
  /// The program's definitions since the last condition. They are only needed if another condition follows.
  std::string pendingMacros_;
  /// The names that the program or its options have defined or undefined.
  llvm::StringSet<> programMacros_;
  llvm::StringSet<> expanded_;  ///< The names outside conditions that the probe already tests.
  std::vector<StringRef> includeFolders_;
};

}  // namespace

void recordConditions(clang::Preprocessor& preprocessor, SourceUnit& unit) {
  preprocessor.addPPCallbacks(std::make_unique<ConditionRecorder>(preprocessor, unit));
}

}  // namespace clarify::compiler
