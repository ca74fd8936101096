#include "report/report.hpp"

#include <sstream>

#include "report/names.hpp"

namespace clarify {
namespace {

class TextWriter {
 public:
  explicit TextWriter(bool inColour) : inColour_(inColour) {}

  std::string write(const Report& report) {
    const std::string label = format("{}[{}]", report.isError() ? "error" : "warning", infoOf(report.rule).name);
    text_ =
        format("{}: {}\n", paint(report.isError() ? kRed : kYellow, label), paint(kBold, printable(report.message)));
    if (report.rank) field(kBlue, "rank", std::to_string(*report.rank));
    const std::string from = report.site ? "from " + report.site->text() : "";
    if (!report.call.empty()) {
      field(kBlue, "call",
            format("{} returned {} ({}){}{}", report.call, errorName(report.code), report.code,
                   from.empty() ? "" : ", ", from));
    }
    for (const SourcePlace& place : report.places) quote(place);
    for (const std::string& note : report.notes) field(kBlue, "note", note);
    std::istringstream excerpt(report.excerpt);
    for (std::string line; std::getline(excerpt, line);) {
      if (line.ends_with('\r')) line.pop_back();
      text_ += format("    {}\n", printable(line));
    }
    for (const std::string& help : report.helps) field(kGreen, "help", help);
    if (report.site && report.site->stack.size() > 1) listStack(report.site->stack);
    return std::move(text_);
  }

 private:
  static constexpr std::string_view kBold = "1", kRed = "1;31", kGreen = "1;32", kYellow = "1;33", kBlue = "1;34";

  std::string paint(std::string_view colour, std::string_view text) const {
    return inColour_ ? format("\x1b[{}m{}\x1b[0m", colour, text) : std::string(text);
  }

  void field(std::string_view colour, std::string_view label, std::string_view text) {
    text_ += format("  {}: {}\n", paint(colour, label), printable(text));
  }

  void quote(const SourcePlace& place) {
    const FilePlace shown = place.shown();
    const std::string position = shown.line == 0 ? "" : format(":{}:{}", shown.line, shown.column);
    field(kBlue, "at", format("{}{}: {}", shown.file, position, place.label));
    if (place.text.empty()) return;
    std::string indent = printable(place.text.substr(0, std::max(place.column, 1U) - 1));
    for (char& character : indent) character = character == '\t' ? '\t' : ' ';
    text_ += format("{:>9} | {}\n{:>9} | {}{}\n", shown.line, printable(place.text), "", indent, paint(kGreen, "^"));
  }

  /// Of a long stack, the ends tell which wrapper called OpenCL and how the user's code came to call that.
  void listStack(const std::vector<HostFrame>& stack) {
    constexpr size_t kInnermost = 2;
    constexpr size_t kOutermost = kMostUserFrames + 1;
    field(kBlue, "stack", stack.front().text());
    for (size_t i = 1; i < stack.size(); ++i) {
      const bool isShown = i < kInnermost || i + kOutermost >= stack.size();
      if (isShown || i == kInnermost) text_ += format("         {}\n", isShown ? printable(stack[i].text()) : "...");
    }
  }

  bool inColour_;
  std::string text_;
};

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const unsigned char character : text) {
    const bool isControl = (character < ' ' && character != '\t') || character == 0x7f;
    isControl ? result += format("\\x{:02x}", character) : result += static_cast<char>(character);
  }
  return result;
}

std::string toText(const Report& report, bool inColour) { return TextWriter(inColour).write(report); }

}  // namespace clarify
