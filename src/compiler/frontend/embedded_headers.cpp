#include <clang/Lex/HeaderSearch.h>
#include <clang/Lex/Preprocessor.h>

#include <filesystem>
#include <set>

#include "compiler/frontend/frontend.hpp"
#include "compiler/frontend/preprocessing.hpp"

namespace clarify::compiler {
namespace {

std::string normalized(llvm::StringRef name) { return std::filesystem::path(name.str()).lexically_normal(); }

/// The folder of embedded headers leads the search path, but a quoted name is first looked for beside the file that
/// includes it. So outside that folder, each spelling of an embedded header's name is an alias of its full path.
class HeaderAliases final : public clang::PPCallbacks {
 public:
  HeaderAliases(clang::Preprocessor& preprocessor, const FileContents& headers) : preprocessor_(preprocessor) {
    for (const auto& [name, contents] : headers) {
      if (name.starts_with('/')) continue;
      const std::string& normal = *names_.insert(normalized(name)).first;
      // An `#include` that gets its name from a macro may use these spellings, although no file shows them.
      for (const std::string& spelling : {name, normal, "./" + normal}) addSpelling(spelling);
    }
  }

  void LexedFileChanged(clang::FileID current, LexedFileChangeReason reason, clang::SrcMgr::CharacteristicKind /*kind*/,
                        clang::FileID /*previous*/, clang::SourceLocation /*place*/) override {
    const clang::SourceManager& sources = preprocessor_.getSourceManager();
    const clang::OptionalFileEntryRef file = sources.getFileEntryRefForID(current);
    const bool areWanted = !file || !file->getName().starts_with(kEmbeddedFolder);
    const size_t known = paths_.size();
    if (areWanted && reason == LexedFileChangeReason::EnterFile) addSpellingsIn(sources.getBufferData(current));
    if (std::exchange(areSet_, areWanted) == areWanted && paths_.size() == known) return;
    // An empty alias counts as none.
    for (const auto& [spelling, path] : paths_)
      preprocessor_.getHeaderSearchInfo().AddIncludeAlias(spelling, areWanted ? llvm::StringRef(path) : "");
  }

 private:
  void addSpelling(llvm::StringRef spelling) {
    const std::string name = normalized(spelling);
    if (names_.contains(name)) paths_.emplace('"' + spelling.str() + '"', kEmbeddedFolder.str() + name);
  }

  void addSpellingsIn(llvm::StringRef text) {
    while (!(text = text.split("include").second.ltrim()).empty()) {
      if (text.consume_front("\"")) addSpelling(text.substr(0, text.find('"')));
    }
  }

  clang::Preprocessor& preprocessor_;
  std::set<std::string> names_;
  /// By the spelling, with its quotes.
  std::map<std::string, std::string> paths_;
  bool areSet_ = false;
};

}  // namespace

void preferEmbeddedHeaders(clang::Preprocessor& preprocessor, const SourceUnit& unit) {
  if (!unit.embeddedHeaders.empty())
    preprocessor.addPPCallbacks(std::make_unique<HeaderAliases>(preprocessor, unit.embeddedHeaders));
}

}  // namespace clarify::compiler
