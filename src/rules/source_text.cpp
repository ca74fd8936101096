#include "rules/source_text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "rules/source_outline.hpp"

namespace clarify::rules {
namespace {

using Stretch = SourceOutline::Stretch;

constexpr size_t kNowhere = std::string_view::npos;
/// Old code in a comment looks like swallowed code. So that guess needs an error close by.
constexpr size_t kReachOfGuess = 2;
constexpr std::string_view kSpace = " \t\r\n\f\v";
constexpr std::string_view kDigits = "0123456789";

bool contains(std::string_view text, std::string_view part) { return text.find(part) != kNowhere; }
bool isWordCharacter(char character) { return std::isalnum(static_cast<unsigned char>(character)) || character == '_'; }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// The start of the text, with bytes that are not ASCII spelt out.
std::string sampleOf(std::string_view text) {
  constexpr size_t kMostShown = 40;
  std::string shown;
  for (const unsigned char byte : text.substr(0, kMostShown))
    shown += byte >= ' ' && byte < 0x7f ? std::string(1, static_cast<char>(byte)) : format("\\x{:02x}", byte);
  return text.size() > kMostShown ? shown + "..." : shown;
}

/// The line of the first error in a log in the style of Clang, which nearly all drivers use.
std::optional<size_t> firstErrorLine(std::string_view log) {
  const size_t error = log.find("error: ");
  if (error == kNowhere) return std::nullopt;
  const size_t begin = log.rfind('\n', error) + 1;
  const std::string_view entry = log.substr(begin, log.find('\n', error) - begin);
  for (size_t colon = entry.find(':'); colon != kNowhere; colon = entry.find(':', colon + 1)) {
    size_t line = 0;
    if (std::from_chars(entry.data() + colon + 1, entry.data() + entry.size(), line).ec == std::errc()) return line;
  }
  return std::nullopt;
}

/// Why a text is not what its author meant.
struct Cause {
  SourcePlace place;
  std::string note;
  std::string help;
  size_t reach = SIZE_MAX;  ///< How many lines further on the first error that it causes may be.
};

class HandedText {
 public:
  HandedText(std::string_view text, SourceStrings strings) : text_(text), strings_(strings), outline_(text) {}

  /// A cause counts only if no error comes before it.
  std::optional<Cause> causeOfError(std::optional<size_t> errorLine) const {
    for (const auto& cause : {pointerSizeAsLength(), lengthPastNul(), swallowingLine(), strayEnd(), suddenEnd()}) {
      if (cause && (!errorLine || (*errorLine >= cause->place.line && *errorLine - cause->place.line <= cause->reach)))
        return cause;
    }
    return std::nullopt;
  }

  std::optional<Cause> causeOfAbsence(std::string_view kernel) const {
    if (!contains(text_, kernel)) return pointerSizeAsLength();
    for (const Stretch& stretch : outline_.stretches) {
      if (!contains(textOf(stretch), kernel)) continue;
      if (const std::optional<size_t> code = swallowedCode(stretch)) return swallowing(stretch, *code);
    }
    return std::nullopt;
  }

  std::optional<Cause> swallowedString() const {
    for (const Stretch& stretch : outline_.stretches) {
      // A macro's body may well be put together from strings.
      if (textOf(stretch).starts_with("#define")) continue;
      if (const std::optional<size_t> code = swallowedStringIn(stretch)) return swallowing(stretch, *code);
    }
    return std::nullopt;
  }

 private:
  std::string_view textOf(const Stretch& stretch) const {
    return text_.substr(stretch.begin, stretch.end - stretch.begin);
  }

  /// The string that holds the position, or else the last.
  size_t stringAt(size_t position) const {
    const auto after = std::ranges::upper_bound(strings_, position, {}, &SourceString::end);
    return std::min<size_t>(after - strings_.begin(), strings_.size() - 1);
  }

  /// The line is not quoted, since it may be the whole program, or not be text.
  SourcePlace placeOf(size_t position, std::string label) const {
    const std::string_view before = text_.substr(0, position);
    return {.file = "<source>",
            .line = static_cast<unsigned>(std::ranges::count(before, '\n') + 1),
            .column = static_cast<unsigned>(position - (before.rfind('\n') + 1) + 1),
            .label = std::move(label)};
  }

  std::optional<Cause> pointerSizeAsLength() const {
    const auto isPointerSize = [](const SourceString& string) { return string.statedLength == sizeof(char*); };
    if (strings_.empty() || !std::ranges::all_of(strings_, isPointerSize)) return std::nullopt;
    return Cause{placeOf(strings_.front().end, "strings[0] is cut off here"),
                 format("lengths[0] is {}, which is the size of a pointer", sizeof(char*)),
                 "pass the length that strlen gives, and not sizeof, or pass NULL for lengths"};
  }

  std::optional<Cause> lengthPastNul() const {
    for (size_t i = 0; i < strings_.size(); ++i) {
      const SourceString& string = strings_[i];
      if (!string.innerNul) continue;
      const size_t nul = *string.innerNul;
      // Files that are joined with their terminators go on with more definitions.
      const std::string_view rest = text_.substr(nul, string.end - nul);
      const SourceOutline outline(rest);
      if (outline.hasDefinition && !outline.firstNonText && !startsLikeLeftover(trimmed(rest))) continue;
      return Cause{
          placeOf(nul, format("strings[{}] has a NUL here", i)),
          format("lengths[{}] is {}, but the NUL comes after {} bytes, so what follows is compiled too: \"{}\"", i,
                 string.statedLength, nul - string.begin, sampleOf(rest)),
          "pass the length of the text, and not of its buffer, or pass NULL for lengths"};
    }
    return std::nullopt;
  }

  /// Whether the code cannot be the start of a declaration, even of a mistyped one.
  static bool startsLikeLeftover(std::string_view code) {
    if (code.empty() || code.front() == '#' || code.front() == '/' || code.front() == ';') return false;
    const size_t word = std::ranges::find_if_not(code, isWordCharacter) - code.begin();
    const std::string_view after = trimmed(code.substr(word));
    if (word == 0 || after.empty() || contains(kDigits, code.substr(0, 1))) return true;
    return !isWordCharacter(after.front()) && !contains("(*;,[", after.substr(0, 1));
  }

  /// Where the bytes start that seem to follow a string's real end.
  std::optional<size_t> startOfLeftovers() const {
    if (const std::optional<size_t> byte = outline_.firstNonText; byte && !strings_.empty()) {
      const size_t end = strings_[stringAt(*byte)].end;
      if (outline_.hasDefinition && outline_.tail && *outline_.tail <= *byte && outline_.openBrackets == 0)
        return outline_.tail;
      // A character in another encoding has code after it.
      const std::string_view rest = text_.substr(*byte, end - *byte);
      if (*byte != 0 && !contains(rest, ";\n") && !trimmed(rest).ends_with('}')) return byte;
    }
    if (!outline_.hasDefinition || !outline_.tail) return std::nullopt;
    const std::string_view tail = trimmed(text_.substr(*outline_.tail));
    // One brace too many, or statements after it, are ordinary mistakes.
    const bool isAfterEarlyBrace = tail.ends_with('}') && (tail.size() == 1 || std::ranges::count(tail, '\n') > 1);
    return outline_.hasStrayBracket || (startsLikeLeftover(tail) && !isAfterEarlyBrace) ? outline_.tail : std::nullopt;
  }

  std::optional<Cause> strayEnd() const {
    const std::optional<size_t> start = startOfLeftovers();
    if (!start || strings_.empty()) return std::nullopt;
    const size_t index = stringAt(*start);
    const SourceString& string = strings_[index];
    const std::string_view leftovers = text_.substr(*start, string.end - *start);
    // With a stated length, the string is most often right, and plain text in it is a typing mistake.
    if (string.statedLength != 0 && !SourceOutline(leftovers).firstNonText && leftovers.size() < sizeof(void*))
      return std::nullopt;
    return Cause{placeOf(*start, format("the program seems to end here, but strings[{}] goes on", index)),
                 format("its end looks like leftovers in memory: \"{}\"", sampleOf(leftovers)),
                 string.statedLength == 0
                     ? "a string without a length needs a NUL as its terminator: add one after reading the "
                       "file, or pass its length"
                     : format("lengths[{}] is {}: if the text has only {} bytes, pass that length", index,
                              string.statedLength, *start - string.begin)};
  }

  std::optional<Cause> suddenEnd() const {
    if (strings_.empty() || !outline_.lastCode || outline_.openBrackets == 0 || text_.ends_with('\n'))
      return std::nullopt;
    const char last = text_[*outline_.lastCode];
    const size_t index = strings_.size() - 1;
    const size_t length = strings_.back().statedLength;
    // A forgotten brace is an ordinary mistake.
    if (last == '}' || (last == ';' && length == 0)) return std::nullopt;
    return Cause{
        placeOf(*outline_.lastCode, "the text ends here, inside a definition"),
        length == 0
            ? format("strings[{}] has its first NUL after {} bytes", index, text_.size() - strings_.back().begin)
            : format("lengths[{}] is {}", index, length),
        length == 0
            ? "if the program goes on, check that count covers all strings, and that no buffer or NUL cut it short"
            : "if the program goes on, pass its whole length, or pass NULL for lengths"};
  }

  /// The start of a string in the stretch that looks like a line of code.
  std::optional<size_t> swallowedStringIn(const Stretch& stretch) const {
    for (size_t i = strings_.empty() ? 0 : stringAt(stretch.begin) + 1; i < strings_.size(); ++i) {
      const SourceString& string = strings_[i];
      if (string.begin >= stretch.end) break;
      const std::string_view line =
          trimmed(text_.substr(string.begin, std::min(string.end, stretch.end) - string.begin));
      const std::string_view before = trimmed(text_.substr(stretch.begin, string.begin - stretch.begin));
      // A string of "//" alone switches the next one off on purpose, and one with several lines is a block of a file.
      if (before == "//" || (string.end > stretch.end + 2 && !startsLikeDefinition(line))) break;
      if (startsLikeDefinition(line) || (!line.empty() && contains(";{}", line.substr(line.size() - 1))))
        return string.begin;
    }
    return std::nullopt;
  }

  static bool startsLikeDefinition(std::string_view line) {
    return line.starts_with('#') || line.starts_with("kernel ") || line.starts_with("__kernel ");
  }

  /// Where code starts that a missing line end has made part of the stretch.
  std::optional<size_t> swallowedCode(const Stretch& stretch) const {
    if (const std::optional<size_t> string = swallowedStringIn(stretch)) return string;
    const std::string_view line = textOf(stretch);
    const bool isMacro = line.starts_with("#define");
    // A macro with parameters may well define a kernel, and a comment may switch one off.
    const size_t name = std::min(line.find_first_not_of(kSpace, line.find_first_of(kSpace)), line.size());
    const size_t afterName = std::find_if_not(line.begin() + name, line.end(), isWordCharacter) - line.begin();
    const bool isOnlyLine = stretch.end + 1 >= text_.size() && text_.rfind('\n', stretch.begin) == kNowhere;
    const size_t prefix = isMacro ? afterName : line.find_first_not_of("/#");
    size_t code = std::min(line.find("__kernel "), line.find("kernel void "));
    const bool hasOwnText = code != kNowhere && code >= prefix && !trimmed(line.substr(prefix, code - prefix)).empty();
    const bool mayMeanIt = !hasOwnText || contains(line, "\n") || (isMacro && line.substr(afterName).starts_with('('));
    if (!contains(line, "(") || (mayMeanIt && !isOnlyLine)) code = kNowhere;
    if (stretch.isComment && !contains(line, "{") && !isOnlyLine) code = kNowhere;
    if (!stretch.isComment) {
      for (const std::string_view directive : {"#define ", "#include", "#pragma ", "#if", "#endif"})
        code = std::min(code, line.find(directive, 1));
    }
    if (code != kNowhere) return stretch.begin + code;
    // In a function, the rest of the body is lost with its closing brace.
    const bool hidesEnd = outline_.openBrackets > 0 && trimmed(line).ends_with('}') && contains(line, ";") &&
                          text_.rfind('\n', stretch.begin) == kNowhere;
    return hidesEnd ? std::optional(stretch.begin) : std::nullopt;
  }

  std::optional<Cause> swallowingLine() const {
    for (const Stretch& stretch : outline_.stretches) {
      if (const std::optional<size_t> code = swallowedCode(stretch)) return swallowing(stretch, *code);
    }
    return std::nullopt;
  }

  Cause swallowing(const Stretch& stretch, size_t code) const {
    const std::string_view line = textOf(stretch);
    const std::string what =
        stretch.isComment ? "// comment" : format("{} directive", line.substr(0, line.find_first_of(" <\"")));
    const std::string swallowed = sampleOf(trimmed(text_.substr(code, stretch.end - code)));
    const size_t index = strings_.empty() ? 0 : stringAt(code);
    if (index != 0 && strings_[index].begin == code) {
      return {placeOf(stretch.begin, format("this {} lasts until the next newline", what)),
              format("strings[{}] has no line end, so the {} swallows strings[{}]: \"{}\"", index - 1, what, index,
                     swallowed),
              "the strings are joined with nothing between them: end each line with \\n"};
    }
    return {placeOf(stretch.begin, format("this {} lasts until the next newline", what)),
            format("a line end seems to be missing, so the {} swallows code: \"{}\"", what, swallowed),
            "end each line with \\n, which getline drops, and which string literals do not get by themselves",
            kReachOfGuess};
  }

  std::string_view text_;
  SourceStrings strings_;
  SourceOutline outline_;
};

/// The definition, such as `GAIN=0,75`, of a macro that has a decimal comma and that the log blames.
std::optional<std::string> blamedDecimalComma(std::string_view options, std::string_view log) {
  for (std::string& word : split(options, ' ')) {
    if (word.starts_with("-D")) word.erase(0, 2);
    const size_t equals = word.find('=');
    const size_t comma = word.find(',');
    if (comma == kNowhere || equals > comma || word.find_first_not_of("0123456789()-+eEf,", equals + 1) != kNowhere ||
        std::ranges::count(word, ',') != 1)
      continue;
    // A pair such as 16,16 may be meant, so the log must blame the definition itself, and not only a line that uses it.
    const bool looksPrinted = contains(word, "=0,") || word.size() - comma == std::size("000000");
    const std::string name = word.substr(0, equals);
    if (contains(log, looksPrinted && name.size() > 1 ? name : format("#define {} ", name))) return word;
  }
  return std::nullopt;
}

/// The cause's help replaces the general ones, which would mislead.
void add(Refusal& refusal, const std::optional<Cause>& cause) {
  if (!cause) return;
  Report report = refusal.report();
  report.places.push_back(cause->place);
  report.notes.push_back(cause->note);
  report.helps = {cause->help};
  refusal = Refusal(std::move(report), refusal.report().code);
}

}  // namespace

void JoinedSource::append(const char* string, size_t length) {
  const std::string_view given = length != 0 ? std::string_view(string, length) : string;
  SourceString& added = strings.emplace_back(SourceString{.begin = text.size(), .statedLength = length});
  // A NUL does not end a string of stated length. The specification leaves NULs out of the program's source.
  const size_t nul = given.find('\0');
  text += given.substr(0, nul);
  if (given.find_first_not_of('\0', nul) != kNowhere) {
    added.innerNul = text.size();
    std::ranges::remove_copy(given.substr(nul), std::back_inserter(text), '\0');
  }
  added.end = text.size();
}

void explainFailedBuild(Refusal& refusal, std::string_view text, SourceStrings strings, std::string_view options) {
  const std::string log = refusal.report().excerpt;
  if (const std::optional<std::string> definition = blamedDecimalComma(options, log)) {
    refusal.note("the options define {}, which may have a decimal comma", *definition)
        .help("write the number with a point: format it in the \"C\" locale, and not in the user's");
    return;
  }
  add(refusal, HandedText(text, strings).causeOfError(firstErrorLine(log)));
}

void explainMissingKernel(Refusal& refusal, std::string_view text, SourceStrings strings, std::string_view kernel) {
  if (trimmed(text).empty()) refusal.note("the program's source is empty");
  add(refusal, HandedText(text, strings).causeOfAbsence(kernel));
}

std::optional<Report> findSwallowedCode(std::string_view text, SourceStrings strings) {
  const std::optional<Cause> cause = strings.size() > 1 ? HandedText(text, strings).swallowedString() : std::nullopt;
  if (!cause) return std::nullopt;
  return Report{.rule = Rule::SwallowedCode,
                .message = "a line of the source is not compiled, since the line before it has no end",
                .places = {cause->place},
                .notes = {cause->note},
                .helps = {cause->help}};
}

}  // namespace clarify::rules
