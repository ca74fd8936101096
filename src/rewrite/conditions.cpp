#include "rewrite/conditions.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace clarify::rewrite {
namespace {

/// Knows the conditions on small decimal numbers, which are nearly all, and about which no two compilers differ.
class Evaluator {
 public:
  explicit Evaluator(std::span<const Token> tokens) : rest_(tokens) {}

  std::optional<int64_t> run() {
    constexpr size_t kLongest = 500;
    const std::optional<int64_t> value = rest_.size() <= kLongest ? binary(0) : std::nullopt;
    return rest_.empty() ? value : std::nullopt;
  }

 private:
  using Value = std::optional<int64_t>;
  static constexpr std::array kLevels = {" || ", " && ", " == != ", " < > <= >= ", " + - ", " * "};

  bool take(std::string_view text) {
    const bool matches = !rest_.empty() && rest_.front() == text;
    rest_ = rest_.subspan(matches);
    return matches;
  }

  Value binary(size_t level) {
    if (level == kLevels.size()) return operand();
    Value left = binary(level + 1);
    while (left && !rest_.empty() && isAmong(rest_.front().text, kLevels[level])) {
      const std::string_view operation = rest_.front().text;
      take(operation);
      const Value right = binary(level + 1);
      left = right ? apply(operation, *left, *right) : right;
    }
    return left && std::abs(*left) <= INT32_MAX ? left : std::nullopt;
  }

  static Value apply(std::string_view operation, int64_t a, int64_t b) {
    if (std::abs(a) > INT32_MAX) return std::nullopt;
    if (operation == "||") return a != 0 || b != 0;
    if (operation == "&&") return a != 0 && b != 0;
    if (operation == "+") return a + b;
    if (operation == "-") return a - b;
    if (operation == "*") return a * b;
    if (operation == "!=") return a != b;
    return a == b ? operation.ends_with('=') : operation.starts_with(a < b ? '<' : '>');
  }

  Value operand() {
    if (take("!")) {
      const Value value = operand();
      return value ? Value(*value == 0) : value;
    }
    if (take("(")) {
      const Value value = binary(0);
      return take(")") ? value : std::nullopt;
    }
    if (rest_.empty()) return std::nullopt;
    const std::string_view text = rest_.front().text;
    int32_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end() || (text.size() > 1 && text.front() == '0')) return std::nullopt;
    take(text);
    return value;
  }

  std::span<const Token> rest_;
};

std::string probeKernel(std::string_view name) {
  return format("__kernel void {}(__global int* clarify_out) {{ *clarify_out = 0; }}\n", name);
}

}  // namespace

bool Conditions::holds(std::span<const Token> condition) {
  const std::optional<int64_t> value = Evaluator(condition).run();
  return value ? *value != 0 : ask(join(condition, " ", [](const Token& token) { return token.text; }));
}

void Conditions::notePragma(const std::string& pragma) {
  if (pragma.find("EXTENSION") != std::string::npos) pragmas_ += pragma + '\n';
}

bool Conditions::ask(std::string condition) {
  Question question{pragmas_, std::move(condition)};
  const auto [answer, isNew] = answers_.emplace(question, false);
  if (isNew) open_.push_back(std::move(question));
  return answer->second;
}

/// Each answer is the name of a kernel, so nothing has to run, and no driver prints the errors of a failed build.
std::optional<std::vector<std::string>> Conditions::probe() const {
  std::string source = probeKernel("clarify_probe");
  size_t pragmaBytes = 0;
  for (size_t i = 0; i < open_.size(); ++i) {
    source += open_[i].pragmas.substr(std::exchange(pragmaBytes, open_[i].pragmas.size()));
    source += format("#if {}\n{}#endif\n", open_[i].condition, probeKernel(format("clarify_holds_{}", i)));
  }
  auto names = listKernels_(source);
  return names && std::ranges::count(*names, "clarify_probe") != 0 ? names : std::nullopt;
}

bool Conditions::needsAnotherPass() {
  pragmas_.clear();
  if (open_.empty()) return false;
  std::optional<std::vector<std::string>> names = probe();
  const bool answersAll = names.has_value();
  // Only the first is sure to be well-formed, since the others may lie in branches that were entered by mistake.
  if (!answersAll && open_.size() > 1) {
    for (; open_.size() > 1; open_.pop_back()) answers_.erase(open_.back());
    names = probe();
  }
  if (!names) throw Declined(format("the driver's compiler does not tell whether '{}' holds", open_.front().condition));
  for (size_t i = 0; i < open_.size(); ++i)
    answers_[open_[i]] = std::ranges::count(*names, format("clarify_holds_{}", i)) != 0;
  open_.clear();
  return !answersAll || names->size() > 1;
}

}  // namespace clarify::rewrite
