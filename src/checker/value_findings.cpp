// The wording of the findings about uninitialised values and bad numbers.

#include <cmath>

#include "checker/findings.hpp"

namespace clarify::checker {
namespace {

/// The shortest text for the number, as a float if it is one.
std::string textOfReal(uint64_t bits) {
  const auto number = std::bit_cast<double>(bits);
  const bool isFloat = std::abs(number) <= std::numeric_limits<float>::max() && static_cast<float>(number) == number;
  return isFloat ? format("{}", static_cast<float>(number)) : format("{}", number);
}

}  // namespace

std::string Findings::labelOfUse(const ValueUse& use) {
  if (use.kind == SiteKind::Branch) return "it decides this branch";
  if (use.kind == SiteKind::Address) return "it decides this address";
  return use.kind == SiteKind::AtomicRead || use.kind == SiteKind::AtomicUpdate ? "this atomic operation starts from it"
                                                                                : "this result depends on it";
}

std::string Findings::originOf(const UnwrittenSource& source) const {
  if (source.inheritance) return source.inheritance->origin;
  const KernelObject variable{siteAt(source.site).name, MemorySpace::Private};
  return format("{} of kernel '{}'", nameOf(source.read ? *source.read->object : variable), context_.kernel.name);
}

void Findings::uninitialised(const ValueUse& use, const KernelObject* object, uint32_t site,
                             const std::function<UnwrittenSource()>& findSource) {
  count(Check::Uninitialised, Rule::UninitialisedValue, use, object, site, [&](Report& report) {
    const UnwrittenSource source = findSource();
    const KernelObject variable{siteAt(source.site).name, MemorySpace::Private};
    report.message = format("uses an uninitialised value from {}",
                            source.inheritance ? source.inheritance->origin : nameOf(object ? *object : variable));
    report.places = {place(use.site, labelOfUse(use))};
    if (siteAt(source.site).line != 0 && source.site != use.site) {
      report.places.push_back(place(source.site, !object              ? "it is declared here without a value"
                                                 : source.inheritance ? "a copy of it is read here"
                                                                      : "it is read here, but was never written"));
    }
    report.notes = {source.read ? labelOf(*source.read) : format("first in {}", textOf(use.who))};
    if (!source.part.empty()) report.notes.push_back(format("nothing wrote {}", source.part));
    if (source.inheritance) {
      report.notes.push_back(
          format("{} copied the value into what is here {}", source.inheritance->carrier, nameOf(*object)));
      report.helps = {"give it a value before it is copied"};
    } else if (object && object->space == MemorySpace::Local) {
      report.helps = {"local memory starts with any contents in each group: write it first, and then pass a barrier"};
    } else if (object && object->shadow) {
      report.helps = {
          object->isImage ? "write or fill the image first"
          : use.kind == SiteKind::AtomicUpdate
              ? "fill the buffer first, since a new one may hold anything"
              : "fill the buffer first: it may hold anything, and even a factor of 0 does not remove a NaN"};
    } else {
      report.helps = {"give it a value on every path before this use"};
    }
  });
}

void Findings::divisionByZero(const Occurrence& where) {
  count(Check::Numbers, Rule::DivisionByZero, where, nullptr, where.site, [&](Report& report) {
    report.message = "divides an integer by zero";
    report.places = {place(where.site, "the result is unspecified")};
    report.notes = {format("first in {}", textOf(where.who))};
    report.helps = {"test the divisor first"};
  });
}

std::string Findings::expressionOf(const BadNumber& number) const {
  const CheckSite& site = siteAt(number.site);
  const bool isInteger = site.kind == SiteKind::Overflow || site.kind == SiteKind::WideOperand;
  std::vector<std::string> operands;
  for (const uint64_t bits : std::span(number.operands).first(site.elements))
    operands.push_back(isInteger ? format("{}", static_cast<int64_t>(bits)) : textOfReal(bits));
  if (site.kind == SiteKind::Conversion) return format("({}){}", site.name, operands[0]);
  if (site.name == "*+") return format("{} * {} + {}", operands[0], operands[1], operands[2]);
  if (site.name.size() == 1) return join(operands, format(" {} ", site.name));
  return site.name.starts_with('(') ? site.name + operands[0] : format("{}({})", site.name, join(operands, ", "));
}

void Findings::badInteger(const BadNumber& number, const ValueUse& use) {
  const CheckSite& site = siteAt(number.site);
  const Rule rule = site.kind == SiteKind::Overflow     ? Rule::SignedOverflow
                    : site.kind == SiteKind::Conversion ? Rule::ConversionOutOfRange
                                                        : Rule::OperandTooWide;
  // The overflows that end in one result have one cause, such as a type that is too narrow or a hash.
  const uint32_t cause = rule == Rule::SignedOverflow ? use.site : number.site;
  count(Check::Numbers, rule, number, nullptr, cause, [&](Report& report) {
    report.places = {place(number.site, "here"), place(use.site, labelOfUse(use))};
    report.notes = {format("{} computes {}", textOf(number.who), expressionOf(number))};
    if (rule == Rule::SignedOverflow) {
      report.message = "overflows a signed integer, and uses the result";
      report.helps = {"compute in a wider type, or in an unsigned one if it is meant to wrap around"};
    } else if (rule == Rule::ConversionOutOfRange) {
      report.message = format("converts a number that is out of the range of {}", site.name);
      report.helps = {format("devices give different results: clamp it first, or use convert_{}_sat", site.name)};
    } else {
      report.message = format("calls {} with a factor that has more than 24 bits", site.name);
      report.helps = {"many GPUs drop the higher bits: multiply with * instead"};
    }
  });
}

void Findings::notFinite(const BadNumber& number, const ValueUse& use, std::string_view stored) {
  const bool hasFiniteOperands =
      std::ranges::all_of(std::span(number.operands).first(siteAt(number.site).elements),
                          [](uint64_t bits) { return std::isfinite(std::bit_cast<double>(bits)); });
  const auto isReported = [](const KernelObject& object) { return object.shadow && object.shadow->hasReportedNumbers; };
  if (!hasFiniteOperands && std::ranges::any_of(context_.parameters, isReported)) return;
  count(Check::Numbers, Rule::NanOrInfinity, number, nullptr, number.site, [&](Report& report) {
    report.message = format("computes {} and stores it", stored);
    report.places = {
        place(number.site, hasFiniteOperands ? "this is the first result that is not finite" : "this is the first NaN"),
        place(use.site, "it is stored here")};
    report.notes = {format("{} computes {}", textOf(number.who), expressionOf(number))};
    report.helps = {"keep the operands in the operation's range, or test the result with isfinite"};
  });
}

void Findings::notFiniteInFastMath(const BadNumber& number) {
  count(Check::Numbers, Rule::NanUnderFastMath, number, nullptr, number.site, [&](Report& report) {
    const bool isTest = siteAt(number.site).name.starts_with("is");
    report.message = format("{} a NaN or an infinity, but was built on the promise that there are none",
                            isTest ? "tests" : "computes");
    report.places = {place(number.site, isTest ? "this test cannot be relied on" : "this result is not finite")};
    report.notes = {
        format("{} computes {}", textOf(number.who), expressionOf(number)),
        "with -cl-fast-relaxed-math or -cl-finite-math-only, a compiler may even remove tests such as isnan"};
    report.helps = {isTest ? "build without that option"
                           : "keep the operands in the operation's range, or build without that option"};
  });
}

}  // namespace clarify::checker
