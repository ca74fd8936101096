#include "rewrite/folding.hpp"

#include "rewrite/scopes.hpp"

namespace clarify::rewrite {
namespace {

/// The number of turns is left to run time. That keeps compilers from unrolling the loops, and the copies of variables
/// out of the registers whose lack is to be repaired.
constexpr std::string_view kPrelude = R"(
#define CLARIFY_EACH \
  for (uint clarify_k = 0, clarify_item = get_local_id(0); clarify_item < CLARIFY_X * CLARIFY_Y * CLARIFY_Z; \
       ++clarify_k, clarify_item += get_local_size(0))
#define CLARIFY_WAIT clarify_waits[clarify_k]
#define CLARIFY_WAIT_FOR(place) CLARIFY_WAIT = place, --clarify_active
#define CLARIFY_GO_ON CLARIFY_WAIT = 0, ++clarify_active
size_t clarify_get_local_size(uint d, uint item) { return d == 0 ? CLARIFY_X : d == 1 ? CLARIFY_Y : d == 2 ? CLARIFY_Z : 1; }
size_t clarify_get_enqueued_local_size(uint d, uint item) { return clarify_get_local_size(d, item); }
size_t clarify_get_local_id(uint d, uint item) {
  return d == 0 ? item % CLARIFY_X : d == 1 ? item / CLARIFY_X % CLARIFY_Y : d == 2 ? item / CLARIFY_X / CLARIFY_Y : 0;
}
size_t clarify_get_local_linear_id(uint item) { return item; }
size_t clarify_get_group_id(uint d, uint item) { return get_group_id(d); }
size_t clarify_get_num_groups(uint d, uint item) { return get_num_groups(d); }
size_t clarify_get_global_size(uint d, uint item) { return get_num_groups(d) * clarify_get_local_size(d, item); }
size_t clarify_place(uint d, uint item) { return get_group_id(d) * clarify_get_local_size(d, item) + clarify_get_local_id(d, item); }
size_t clarify_get_global_id(uint d, uint item) { return get_global_offset(d) + clarify_place(d, item); }
size_t clarify_get_global_linear_id(uint item) {
  return (clarify_place(2, item) * clarify_get_global_size(1, item) + clarify_place(1, item)) *
         clarify_get_global_size(0, item) + clarify_place(0, item);
}
)";

/// A function without a barrier stays one, but is told which work-item calls it.
std::string spellHelper(const KernelSurvey& survey, const Definition& function) {
  const Code& code = survey.outline.code;
  const Scopes scopes(survey);
  const Span head = {function.span.begin, function.name};
  const std::string text = hasWord(code, head, " kernel ") ? "void " : spell(code[head]);
  const Span list = code.inside(function.name + 1);
  const bool isEmpty = list.empty() || (list.end == list.begin + 1 && code[list.begin] == "void");
  std::string parameters = spell(code[list]);
  if (scopes.needsItem(code[function.name].text)) parameters = (isEmpty ? "" : parameters + ", ") + "uint clarify_item";
  return format("{}{}({}) {}", text, code[function.name].text, parameters,
                scopes.spell({list.end + 1, function.span.end}));
}

/// Folded code moves to the end of the source, where another state of such a pragma might hold.
void requireOneWayOfRounding(const Outline& outline) {
  const auto first = std::ranges::find_if(outline.definitions, &Definition::hasBody);
  for (const Token& token : outline.code[Span{first->span.begin, outline.code.size()}]) {
    const auto has = [&](std::string_view word) { return token.text.find(word) != std::string::npos; };
    if (token.kind == TokenKind::Pragma && (has("FP_") || has(" fp ") || has("ROUND") || has(" pack ")))
      throw Declined(token, "has a pragma that would apply to other code after folding");
  }
}

}  // namespace

FoldedKernel foldKernel(const KernelSurvey& survey, const std::array<size_t, 3>& size, size_t fold) {
  const Outline& outline = survey.outline;
  requireOneWayOfRounding(outline);
  std::string source =
      format("{}#define CLARIFY_X {}u\n#define CLARIFY_Y {}u\n#define CLARIFY_Z {}u\n#define CLARIFY_FOLD {}{}",
             outline.preamble, size[0], size[1], size[2], fold, kPrelude);
  for (const Definition& definition : outline.definitions) {
    const std::string& name = outline.code[definition.name].text;
    if (!definition.isFunction()) {
      source += Scopes(survey).spell(definition.span);
    } else if (survey.needs(definition) && name != survey.name() && !survey.functions.at(name).hasBarrier) {
      source += spellHelper(survey, definition);
    }
  }
  FoldedKernel kernel = spellFoldedFunction(survey);
  kernel.source.insert(0, source);
  return kernel;
}

}  // namespace clarify::rewrite
