#include "rewrite/preprocessor.hpp"

#include <set>

#include "rewrite/headers.hpp"
#include "rewrite/macros.hpp"

namespace clarify::rewrite {
namespace {

using Line = std::span<const Token>;

class Pass {
 public:
  Pass(const SourceUnit& unit, Conditions& conditions) : unit_(unit), conditions_(conditions), macros_(conditions) {}

  Preprocessed run() {
    for (const std::string& option : unit_.options) applyOption(option);
    read({"", unit_.source});
    for (const std::string& name : macros_.names()) result_.preamble += format("#undef {}\n", name);
    return std::move(result_);
  }

 private:
  enum class Branch : uint8_t { Taken, Sought, Passed };

  void applyOption(const std::string& option) {
    if (!option.starts_with("-D") && !option.starts_with("-U")) return;
    const std::string name = option.substr(2, option.find_first_of("=(") - 2);
    // Whether the option or the driver's own header wins differs among drivers.
    if (conditions_.driverDefines(name)) throw Declined(format("its options change the driver's macro '{}'", name));
    if (option[1] == 'U') return macros_.undefine(name);
    const size_t equals = option.find('=');
    macros_.define(
        tokenize(option.substr(2, equals - 2) + ' ' + (equals == option.npos ? "1" : option.substr(equals + 1))));
  }

  void read(const SourceFile& file) {
    const Tokens tokens = tokenize(file.text, file.path);
    std::vector<Branch> branches;
    bool followsDirective = false;
    for (auto start = tokens.begin(); start != tokens.end();) {
      const Line line(start, std::ranges::find_if(start + 1, tokens.end(), &Token::startsLine));
      start += std::ssize(line);
      const bool isDirective = line.front() == "#" || line.front() == "%:";
      if (isDirective && line.size() > 1) obey(line[1], line.subspan(2), branches, file);
      if (!isDirective && isTaken(branches)) {
        text_.insert(text_.end(), line.begin(), line.end());
        text_[text_.size() - line.size()].followsDirective = followsDirective;
      }
      followsDirective = isDirective;
    }
    expandText();
  }

  static bool isTaken(const std::vector<Branch>& branches) {
    return branches.empty() || branches.back() == Branch::Taken;
  }

  void obey(const Token& directive, Line rest, std::vector<Branch>& branches, const SourceFile& file) {
    if (isAmong(directive.text, " if ifdef ifndef ")) {
      branches.push_back(isTaken(branches) ? choose(directive, rest) : Branch::Passed);
    } else if (isAmong(directive.text, " elif else ") && !branches.empty()) {
      branches.back() = branches.back() == Branch::Sought ? choose(directive, rest) : Branch::Passed;
    } else if (directive == "endif" && !branches.empty()) {
      branches.pop_back();
    } else if (isTaken(branches) || isAmong(directive.text, " elifdef elifndef ")) {
      expandText();
      obeyInCode(directive, rest, file);
    }
  }

  void obeyInCode(const Token& directive, Line rest, const SourceFile& file) {
    if (directive == "define") return macros_.define(rest);
    if (directive == "undef" && !rest.empty()) return macros_.undefine(rest.front().text);
    if (directive == "include" && !rest.empty()) return include(rest, file);
    if (directive == "pragma") return passOnPragma(directive, rest, file.path);
    // An #error is met only on a wrong guess, since the driver has built the program.
    if (directive.kind != TokenKind::Number && !isAmong(directive.text, " line warning "))
      throw Declined(directive, format("has a #{} that Clarify cannot follow", directive.text));
  }

  Branch choose(const Token& directive, Line rest) {
    if (directive == "else") return Branch::Taken;
    if (rest.empty()) throw Declined(directive, "has an empty condition");
    const Tokens condition =
        directive.text.ends_with("def") ? Tokens{definedness(rest.front())} : withoutOwnMacros(rest);
    return conditions_.holds(condition) != (directive == "ifndef") ? Branch::Taken : Branch::Sought;
  }

  Token definedness(const Token& name) const {
    const std::optional<bool> known = macros_.isDefined(name.text);
    return {.text = known ? format("{:d}", *known) : format("defined({})", name.text), .kind = TokenKind::Number};
  }

  Tokens withoutOwnMacros(Line line) {
    Tokens condition;
    for (size_t i = 0; i < line.size(); ++i) {
      const bool hasParentheses = i + 3 < line.size() && line[i + 1] == "(";
      const bool asks = line[i] == "defined" && i + 1 < line.size();
      condition.push_back(asks ? definedness(line[i + 1 + hasParentheses]) : line[i]);
      if (asks) i += hasParentheses ? 3 : 1;
    }
    condition = macros_.expand(std::move(condition));
    for (Token& token : condition) {
      if (isAmong(token.text, " defined __LINE__ __COUNTER__ __INCLUDE_LEVEL__ __has_include __has_include_next "))
        throw Declined(line.front(), format("has a condition with '{}' that Clarify cannot repeat", token.text));
      if (token.isName() && macros_.isDefined(token.text).has_value()) token = {"0", TokenKind::Number};
    }
    return condition;
  }

  void include(Line rest, const SourceFile& includer) {
    constexpr size_t kDeepest = 100;
    constexpr size_t kMostBytes = size_t{256} << 20;
    std::string spelling;
    for (const Token& token :
         rest.front().isName() ? macros_.expand({rest.begin(), rest.end()}) : Tokens(rest.begin(), rest.end()))
      spelling += token.text;
    const auto header = spelling.size() > 2 ? findHeader(unit_, spelling.substr(1, spelling.size() - 2),
                                                         spelling.front() == '"', includer)
                                            : std::nullopt;
    if (!header)
      throw Declined(rest.front(), format("includes {}, and Clarify cannot tell which file that is", spelling));
    if (readOnce_.contains(header->path)) return;
    includedBytes_ += header->text.size() + 4096;
    if (++depth_ > kDeepest || includedBytes_ > kMostBytes) throw Declined(rest.front(), "includes too much");
    read(*header);
    --depth_;
  }

  void passOnPragma(const Token& place, Line words, std::string_view path) {
    if (words.empty()) return;
    if (words.front() == "once") return void(readOnce_.insert(path));
    if (isAmong(words.front().text, " push_macro pop_macro "))
      throw Declined(place, format("has a #pragma {}", words.front().text));
    // Compilers expand macros in the count of a loop, but not in the pragmas of OpenCL.
    Tokens rest(words.begin() + 1, words.end());
    if (!isAmong(words.front().text, " OPENCL STDC ")) rest = macros_.expand(std::move(rest));
    std::string text = "#pragma " + words.front().text;
    for (const Token& token : rest) text += ' ' + token.text;
    conditions_.notePragma(text);
    result_.tokens.push_back({.text = text, .kind = TokenKind::Pragma, .line = place.line, .file = place.file});
  }

  /// The text is collected across conditions, which may stand among the arguments of a macro.
  void expandText() {
    const Tokens tokens = macros_.expand(std::exchange(text_, {}));
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (tokens[i] == "_Pragma" && i + 3 < tokens.size() && tokens[i + 2].text.size() > 1) {
        const std::string& literal = tokens[i + 2].text;
        passOnPragma(tokens[i], tokenize(literal.substr(1, literal.size() - 2)), tokens[i].file);
        i += 3;
      } else {
        result_.tokens.push_back(tokens[i]);
      }
    }
  }

  const SourceUnit& unit_;
  Conditions& conditions_;
  Macros macros_;
  Tokens text_;
  Preprocessed result_;
  std::set<std::string_view> readOnce_;
  size_t depth_ = 0;
  size_t includedBytes_ = 0;
};

}  // namespace

Preprocessed preprocess(const SourceUnit& unit, const KernelLister& listKernels) {
  constexpr size_t kMostPasses = 32;
  Conditions conditions(listKernels);
  for (size_t pass = 0; pass < kMostPasses; ++pass) {
    std::optional<Preprocessed> result;
    try {
      result = Pass(unit, conditions).run();
    } catch (const Declined&) {
      if (!conditions.needsAnotherPass()) throw;
    }
    if (result && !conditions.needsAnotherPass()) return std::move(*result);
  }
  throw Declined(format("more than {} of its conditions on the driver's macros depend on each other", kMostPasses));
}

std::vector<std::string> optionsAfterPreprocessing(const SourceUnit& unit) {
  std::vector<std::string> options = {"-w"};
  for (const auto* words : {&unit.options, &unit.vendorOptions}) {
    for (const std::string& word : *words) {
      const bool isPlain = word.find_first_of(" \"'") == word.npos;
      if (word.starts_with("-cl-std=CLC++") || word.starts_with("-cl-std=clc++"))
        throw Declined("it is written in C++");
      if (isAmong(word.substr(0, 2), " -D -U -I ") || word == "-w" ||
          (word.starts_with("-W") && word.find(',') == word.npos))
        continue;
      // Others, such as -include and -x, change what the source means.
      if (!isPlain || !(word.starts_with("-cl-") || isAmong(word.substr(0, 2), " -O -g -f ")))
        throw Declined(format("Clarify does not know what its build option '{}' does", word));
      options.push_back(word);
    }
  }
  return options;
}

}  // namespace clarify::rewrite
