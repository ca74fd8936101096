#include "checker/findings.hpp"

#include <cstring>
#include <filesystem>
#include <sstream>

#include "report/own_files.hpp"
#include "support/file.hpp"

namespace clarify::checker {
namespace {

std::string lineOf(const std::string& text, unsigned number) {
  std::istringstream lines(text);
  std::string line;
  for (unsigned i = 0; i < number; ++i) {
    if (!std::getline(lines, line)) return {};
  }
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

/// The text of a file that the unit included. Embedded headers come first, as they do for the preprocessor.
const std::string* headerOf(const SourceUnit& unit, const std::filesystem::path& name) {
  for (const FileContents* files : {&unit.embeddedHeaders, &unit.includedFiles}) {
    for (const auto& [path, text] : *files) {
      if (std::filesystem::path(path).lexically_normal() == name.lexically_normal()) return &text;
    }
  }
  return nullptr;
}

/// SPIR-V only names its source, which may be gone, or be anything at all.
const std::string& textOfFile(const std::string& path, ProgramTexts& texts) {
  constexpr uintmax_t kMostBytes = 64 << 20;
  ProgramText& text = texts[path];
  std::error_code ignored;
  if (!text) {
    const bool isReadable = std::filesystem::file_size(path, ignored) <= kMostBytes;
    text = std::make_shared<const std::string>(isReadable ? readFile(path).value_or("") : "");
  }
  return *text;
}

/// Linked units may each have another header of the same name, so only the site's own unit is searched.
void quote(SourcePlace& place, const CheckSite& site, const Module& module, ProgramTexts& texts) {
  for (const SourceUnit& unit : module.units) {
    if (site.unit != sourceFileName(unit.source)) continue;
    if (site.file == site.unit) {
      place.file = kProgramTextName;
      ProgramText& text = texts[site.unit];
      place.program = text ? text : text = std::make_shared<const std::string>(unit.source);
      place.text = lineOf(unit.source, site.line);
      // The sources of all units have this name.
      if (module.units.size() > 1) place.label += format(" (in '{}')", site.function);
    } else if (const std::string* header = headerOf(unit, site.file)) {
      place.text = lineOf(*header, site.line);
    }
    return;
  }
  place.text = lineOf(textOfFile(site.file, texts), site.line);
}

}  // namespace

/// Two parameters may be one buffer. Other objects get numbers that no address and no site has.
uintptr_t Findings::identityOf(const KernelObject& object) {
  return object.shadow ? reinterpret_cast<uintptr_t>(object.base) : (uintptr_t{1} << 63) + object.number;
}

std::string Findings::nameOf(const KernelObject& object) {
  constexpr std::array kSpaces = {"private", "global", "constant", "local"};
  const char* space = kSpaces.at(static_cast<size_t>(object.space));
  if (object.name.empty() && object.allocation && object.allocation->isUsm())
    return std::string(clarify::nameOf(object.allocation->kind));
  if (object.name.empty()) return format("{} memory", space);
  if (object.isImage) return format("image '{}'", object.name);
  return format("{} {} '{}'", space, object.isParameter ? "argument" : "variable", object.name);
}

void Findings::noteAllocation(Report& report, const KernelObject& object) {
  if (!object.allocation) return;
  report.notes.push_back(format("the memory is {}", object.allocation->text()));
  if (object.argumentOffset != 0)
    report.notes.push_back(format("the argument points {} bytes into it", object.argumentOffset));
}

void Findings::announce(Report& report, const WorkItem& who) const {
  report.message = format("kernel '{}' {}", context_.kernel.name, report.message);
  if (listener_) listener_(report, who);
}

void Findings::nameCauseInKernel(Report& report, const KernelObject* object, uint32_t site) const {
  const CheckSite& where = siteAt(site);
  report.cause =
      format("{} {}", where.unit, object ? nameOf(*object) : format("{}:{}:{}", where.file, where.line, where.column));
}

SourcePlace Findings::place(uint32_t site, std::string label) const {
  return placeOfSite(siteAt(site), std::move(label), context_.module, programTexts_);
}

SourcePlace placeOfSite(const CheckSite& where, std::string label, const Module& module, ProgramTexts& texts) {
  SourcePlace result{.file = where.file, .line = where.line, .column = where.column, .label = std::move(label)};
  if (result.line != 0) quote(result, where, module, texts);
  return result;
}

std::string Findings::textOf(const WorkItem& who) const {
  const LaunchBlock& launch = context_.launch;
  const Size3 group = placeOf(who.group, launch.groupCount);
  const Size3 local = placeOf(who.item, context_.sizeOfGroup(group));
  Size3 global{};
  for (size_t d = 0; d < 3; ++d) global[d] = launch.globalOffset[d] + group[d] * launch.groupSize[d] + local[d];
  if (!context_.kernel.observesGroups) return format("work-item {}", tupleOf(global, launch.dimensions));
  return format("work-item {} (local id {} in group {})", tupleOf(global, launch.dimensions),
                tupleOf(local, launch.dimensions), tupleOf(group, launch.dimensions));
}

KernelAccess Findings::toWholeVector(KernelAccess access) const {
  if (const int64_t bytes = context_.tables.sites[access.site].vectorBytes) {
    access.offset &= -bytes;
    access.bytes = bytes;
  }
  return access;
}

std::string Findings::labelOf(const KernelAccess& access) const {
  const std::string who = (siteAt(access.site).isGroupCopy ? "the copy in the group of " : "") + textOf(access.who);
  if (access.object && access.object->isImage) {
    ImageArgument image{};
    std::memcpy(&image, context_.launch.arguments + context_.kernel.parameters[access.object->number].offset,
                sizeof image);
    const uint64_t slice = image.depth * image.layers > 1 ? access.offset / image.slicePitch : 0;
    const uint64_t inSlice = access.offset - slice * image.slicePitch;
    const Size3 pixel = {inSlice % image.rowPitch / access.bytes, inSlice / image.rowPitch, slice};
    return format("{} {} pixel {}", who, verb(access.writes), tupleOf(pixel, image.depth * image.layers > 1 ? 3 : 2));
  }
  const KernelAccess whole = toWholeVector(access);
  const auto bytes = static_cast<int64_t>(std::max<uint64_t>(whole.bytes, 1));
  return format("{} {} {} byte{} at offset {}{}", who, verb(access.writes), access.bytes, access.bytes == 1 ? "" : "s",
                access.offset, whole.offset % bytes == 0 ? format(", which is index {}", whole.offset / bytes) : "");
}

bool Findings::hasRace() const {
  const auto first = causes_.lower_bound({Rule::DataRace, 0});
  return first != causes_.end() && first->first.first == Rule::DataRace;
}

void Findings::absorb(Findings& other) {
  for (auto& [key, added] : other.causes_) {
    const auto [entry, isNew] = causes_.try_emplace(key, std::move(added));
    if (isNew) continue;
    // NOLINTBEGIN(*-use-after-move): try_emplace moves only if it inserts
    Cause& kept = entry->second;
    if (added.order < kept.order) std::swap(kept, added);
    kept.report.occurrences += added.report.occurrences;
    kept.sites.merge(added.sites);
    kept.lowest = std::min(kept.lowest, added.lowest);
    kept.highest = std::max(kept.highest, added.highest);
    // NOLINTEND(*-use-after-move)
  }
}

/// Whether another finding of the launch is likely to have brought this one about.
bool Findings::isEffect(const Cause& cause) const {
  const auto exists = [&](Rule rule, auto isRelated) {
    return std::any_of(causes_.lower_bound({rule, 0}), causes_.upper_bound({rule, UINTPTR_MAX}),
                       [&](const auto& entry) { return isRelated(entry.second); });
  };
  const auto always = [](const Cause&) { return true; };
  const auto hasSameObject = [&](const Cause& other) {
    return cause.object && identityOf(*other.object) == identityOf(*cause.object);
  };
  const auto isEarlierRead = [&](const Cause& other) {
    return other.order < cause.order && !(other.overrun && other.overrun->writes);
  };
  const auto sharesLine = [&](const Cause& other) {
    return other.report.places.front().line == cause.report.places.front().line;
  };
  switch (cause.report.rule) {
    case Rule::DataRace:
      // A scope that is too narrow makes both a flag race and the data behind it.
      return exists(Rule::DivergentBarrier, always) ||
             (cause.isBetweenAtomics &&
              exists(Rule::DataRace, [](const Cause& other) { return other.lacksScope && !other.isBetweenAtomics; }));
    case Rule::UninitialisedValue:
      return exists(Rule::DataRace, hasSameObject) || exists(Rule::OutOfBounds, hasSameObject) ||
             (cause.object && cause.object->space == MemorySpace::Local && exists(Rule::DivergentBarrier, always));
    case Rule::UndefinedShuffle:
      return exists(Rule::DivergentBarrier, always) || exists(Rule::BadClusterSize, always) ||
             exists(Rule::NonUniformOperand, always);
    case Rule::DivisionByZero:
      return exists(Rule::OutOfBounds, isEarlierRead) || exists(Rule::InvalidPointer, isEarlierRead);
    case Rule::IndexLeavesMember: return exists(Rule::OutOfBounds, sharesLine);
    case Rule::CopyNotAwaited: return exists(Rule::DataRace, always);
    default:
      // A wrong value makes wrong numbers.
      return !cause.report.isError() &&
             std::ranges::any_of(std::array{Rule::OutOfBounds, Rule::InvalidPointer, Rule::DataRace,
                                            Rule::UninitialisedValue, Rule::WrongImageFunction},
                                 [&](Rule rule) { return exists(rule, always); });
  }
}

void Findings::addOtherPlaces(Cause& cause) const {
  constexpr size_t kMostListed = 8;
  std::set<std::pair<std::string, unsigned>> lines;
  for (const uint32_t site : cause.sites) {
    SourcePlace other = place(site, "");
    const auto isShown = [&](const SourcePlace& shown) { return shown.line == other.line && shown.file == other.file; };
    if (other.line == 0 || std::ranges::any_of(cause.report.places, isShown)) continue;
    if (other.program) other.own = LineMap::of(*other.program)->find(other.line, other.column);
    lines.emplace(other.shown().file, other.shown().line);
  }
  if (lines.empty()) return;
  std::vector<std::string> texts;
  texts.reserve(lines.size());
  for (const auto& [file, line] : lines) texts.push_back(format("{}:{}", file, line));
  const size_t listed = std::min(texts.size(), kMostListed);
  cause.report.notes.push_back(
      format("it also shows at {}{}", join(std::span(texts).first(listed), ", "),
             listed == texts.size() ? "" : format(" and {} more lines", texts.size() - listed)));
}

Verdict Findings::take(bool isPartial) {
  std::vector<Cause*> kept;
  for (auto& [key, cause] : causes_) {
    if (!isEffect(cause)) kept.push_back(&cause);
  }
  std::ranges::sort(kept, {}, &Cause::order);
  // One missing barrier makes all that lies behind it race.
  std::map<uint32_t, Cause*> raceInInterval;
  std::vector<std::pair<std::string_view, const Cause*>> races;
  std::erase_if(kept, [&](Cause* cause) {
    if (cause->report.rule != Rule::DataRace) return false;
    Cause* first = cause->object->shadow ? cause : raceInInterval.try_emplace(cause->interval, cause).first->second;
    races.emplace_back(cause->object->name, first);
    if (first == cause) return false;
    first->report.notes.push_back(format("there is also one on {}", nameOf(*cause->object)));
    first->report.occurrences += cause->report.occurrences;
    first->sites.merge(cause->sites);
    return true;
  });
  Verdict verdict;
  for (Cause* cause : kept) {
    addOtherPlaces(*cause);
    if (cause->overrun) explainOverrun(*cause);
    if (cause->report.occurrences > 1 && cause->report.isError())
      cause->report.notes.push_back(
          format("this happens {}{} times in the launch", isPartial ? "at least " : "", cause->report.occurrences));
    if (cause->report.rule == Rule::UninitialisedValue && cause->object && cause->object->shadow)
      verdict.blamed.push_back(cause->object->shadow);
    verdict.reports.push_back(cause->report);
  }
  for (const auto& [name, cause] : races) verdict.races.emplace_back(name, cause->report);
  return verdict;
}

}  // namespace clarify::checker
