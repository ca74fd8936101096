#include "checker/findings.hpp"

#include <filesystem>
#include <span>
#include <sstream>

#include "checker/layout_hints.hpp"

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

/// Linked units may each have another header of the same name, so only the site's own unit is searched.
void quote(SourcePlace& place, const CheckSite& site, const Module& module) {
  for (const SourceUnit& unit : module.units) {
    if (site.unit != sourceFileName(unit.source)) continue;
    if (site.file == site.unit) {
      place.file = "<source>";
      place.text = lineOf(unit.source, site.line);
      // The sources of all units have this name.
      if (module.units.size() > 1) place.label += format(" (in '{}')", site.function);
    } else if (const std::string* header = headerOf(unit, site.file)) {
      place.text = lineOf(*header, site.line);
    }
    return;
  }
}

std::string nameOf(const KernelObject& object) {
  constexpr std::array kSpaces = {"private", "global", "constant", "local"};
  const char* space = kSpaces.at(static_cast<size_t>(object.space));
  if (object.name.empty()) return format("{} memory", space);
  return format("{} {} '{}'", space, object.isParameter ? "argument" : "variable", object.name);
}

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }

/// Two parameters may be one buffer.
const void* identityOf(const KernelObject& object) {
  return object.base ? static_cast<const void*>(object.base) : &object;
}

template <class Numbers>
std::string tupleOf(const Numbers& numbers, size_t dimensions) {
  const std::string text = join(std::span(numbers).first(dimensions), ", ");
  return dimensions == 1 ? text : format("({})", text);
}

}  // namespace

uint32_t Findings::lineIdOf(uint32_t site) {
  if (site >= context_.tables.sites.size()) return 0;
  uint32_t& number = lineIdOfSite_[site];
  if (number == 0) {
    const CheckSite& where = context_.tables.sites[site];
    const Line line{std::filesystem::path(where.file).lexically_normal(), where.line, place(site, "").text};
    number = lineIds_.try_emplace(line, lineIds_.size() + 1).first->second;
  }
  return number;
}

template <class Describe>
Findings::Cause& Findings::count(Rule rule, uint32_t site, uint32_t otherSite, const void* subject, Describe describe) {
  const auto [low, high] = std::minmax({lineIdOf(site), lineIdOf(otherSite)});
  const auto [entry, isNew] = indices_.try_emplace({rule, low, high, subject}, causes_.size());
  if (!isNew) {
    ++causes_[entry->second].report.occurrences;
    return causes_[entry->second];
  }
  Cause& cause = causes_.emplace_back(Cause{{.rule = rule, .kernel = context_.kernel.name}});
  describe(cause.report);
  cause.report.message = format("kernel '{}' {}", context_.kernel.name, cause.report.message);
  if (listener_) listener_(cause.report);
  return cause;
}

SourcePlace Findings::place(uint32_t site, std::string label) const {
  const CheckSite& where = context_.tables.sites[site];
  SourcePlace result{.file = where.file, .line = where.line, .column = where.column, .label = std::move(label)};
  if (result.line != 0) quote(result, where, context_.module);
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
  const KernelAccess whole = toWholeVector(access);
  const auto bytes = static_cast<int64_t>(std::max<uint64_t>(whole.bytes, 1));
  return format("{} {} {} byte{} at offset {}{}", textOf(access.who), verb(access.writes), access.bytes,
                access.bytes == 1 ? "" : "s", access.offset,
                whole.offset % bytes == 0 ? format(", which is index {}", whole.offset / bytes) : "");
}

void Findings::outOfBounds(const KernelAccess& access) {
  const KernelObject& object = *access.object;
  const KernelAccess whole = toWholeVector(access);
  Cause& cause = count(Rule::OutOfBounds, access.site, access.site, identityOf(object), [&](Report& report) {
    report.message = format("{} outside {}", verb(access.writes), nameOf(object));
    report.places = {place(access.site, access.writes ? "this write is dropped" : "this read gives zero")};
    report.notes = {
        labelOf(access),
        format("it has {} bytes, which is {} {}", object.size, object.size / std::max<uint64_t>(whole.bytes, 1),
               whole.bytes == access.bytes ? "of that size" : format("vectors of {} bytes", whole.bytes))};
  });
  if (!cause.overrun) cause.overrun = whole;
  cause.lowest = std::min(cause.lowest, whole.offset);
  cause.highest = std::max(cause.highest, whole.offset);
}

std::string Findings::likelyCause(const Cause& cause) const {
  const KernelAccess& access = *cause.overrun;
  const LaunchBlock& launch = context_.launch;
  const uint64_t size = access.object->size;
  const uint64_t needed = cause.highest + access.bytes;
  const CheckSite& site = context_.tables.sites[access.site];
  const uint64_t element = (site.vectorBytes ? site.bytes : access.bytes) / site.elements;
  const bool isArgument = access.object->isParameter;
  if (cause.lowest < 0) return "an index is negative: guard the lower edge, and check for overflow";
  if (isArgument && element > 1 && needed == size * element)
    return format("it needs {} bytes, {} times its size: the size may be given in elements, not bytes", needed,
                  element);
  if (isArgument && needed == 2 * size && element == sizeof(double))
    return format("it needs {} bytes, exactly twice its size: the host may pass floats for doubles, or ints for longs",
                  needed);
  if (launch.globalOffset[0] != 0 && needed == size + launch.globalOffset[0] * access.bytes)
    return format("global ids start at the global offset {}: subtract it, or make room for it", launch.globalOffset[0]);
  if (needed == size + access.bytes) return "the index is one too high at most: check for <= in place of <";
  if (isArgument && needed == launch.globalSize[0] * access.bytes)
    return format("it needs an element for each of {} work-items: enlarge it, or let those beyond its end return",
                  launch.globalSize[0]);
  if (isArgument && needed == launch.groupCount[0] * access.bytes)
    return format("it needs an element for each of {} groups, which is {} bytes", launch.groupCount[0], needed);
  return format("this launch would need {} bytes there", needed);
}

void Findings::outsideImage(const Occurrence& occurrence, const KernelObject& object, const ImageArgument& image,
                            std::array<int32_t, 3> at) {
  const bool writes = context_.tables.sites[occurrence.site].kind == SiteKind::ImageWrite;
  count(Rule::OutOfBounds, occurrence.site, occurrence.site, &object, [&](Report& report) {
    const std::array size = {image.width, image.height, image.depth * image.layers};
    const size_t dimensions = size[2] > 1 || at[2] != 0 ? 3 : 2;
    report.message = format("{} outside image '{}'", verb(writes), object.name);
    report.places = {place(occurrence.site, writes ? "this write" : "this read")};
    report.notes = {format("{} {} pixel {}", textOf(occurrence.who), verb(writes), tupleOf(at, dimensions)),
                    format("the image's size is {}", tupleOf(size, dimensions))};
    report.helps = {writes ? "let work-items beyond the edge return" : "use a sampler that clamps, or guard the read"};
  });
}

void Findings::invalidPointer(const KernelAccess& access, uintptr_t address) {
  constexpr uintptr_t kNullPage = 1 << 20;
  const bool isNull = access.object || address < kNullPage;
  count(Rule::InvalidPointer, access.site, access.site, access.object, [&](Report& report) {
    report.message = format("{} through {}", verb(access.writes),
                            access.object ? format("{}, which is null", nameOf(*access.object))
                            : isNull      ? "a null pointer"
                                          : "a pointer to no buffer");
    report.places = {place(access.site, access.writes ? "this write is dropped" : "this read gives zero")};
    report.notes = {format("{} uses address {:#x}", textOf(access.who), address)};
    report.helps = {isNull ? "pass a buffer, or test the pointer first"
                           : "a stored pointer is valid only if it points into live memory from clSVMAlloc"};
  });
}

void Findings::misaligned(const KernelAccess& access) {
  count(Rule::MisalignedAccess, access.site, access.site, identityOf(*access.object), [&](Report& report) {
    report.message = format("{} {} at a misaligned address", verb(access.writes), nameOf(*access.object));
    report.places = {
        place(access.site, format("this needs a multiple of {}", context_.tables.sites[access.site].alignment))};
    report.notes = {labelOf(access)};
    report.helps = {"use vload and vstore, which need only the alignment of one element"};
  });
}

void Findings::readOnly(const KernelAccess& access) {
  count(Rule::WriteToReadOnly, access.site, access.site, identityOf(*access.object), [&](Report& report) {
    report.message = format("writes {}, which is read-only", nameOf(*access.object));
    report.places = {place(access.site, "this write is dropped")};
    report.notes = {labelOf(access)};
    if (access.object->space == MemorySpace::Global) report.helps = {"create the buffer without CL_MEM_READ_ONLY"};
  });
}

void Findings::race(const Race& race) {
  const KernelAccess& access = race.access;
  count(Rule::DataRace, access.site, race.other.site, identityOf(*access.object), [&](Report& report) {
    const bool spansGroups = race.other.who.group != access.who.group && context_.kernel.observesGroups;
    report.message = format("has a data race on {}{}", nameOf(*access.object), spansGroups ? " between groups" : "");
    if (race.other.site != Stamp::kUnknownSite)
      report.places.push_back(place(race.other.site, format("one work-item {} here", verb(race.otherWrites))));
    report.places.push_back(place(access.site, format("another {} here", verb(access.writes))));
    report.notes = {
        labelOf(access),
        format("{} {} the same place", race.isOtherKnown ? textOf(race.other.who) : "another work-item of the group",
               verb(race.otherWrites))};
    if (spansGroups) {
      report.helps = {"no barrier orders different groups: use atomics, or two launches"};
    } else if (race.passedWeakBarrier) {
      report.helps = {format("a barrier orders this memory only if its flags include CLK_{}_MEM_FENCE",
                             access.object->space == MemorySpace::Local ? "LOCAL" : "GLOBAL")};
    } else {
      report.helps = {context_.kernel.observesGroups ? "put a barrier between the two, or use atomics"
                                                     : "give each work-item a place of its own, or use atomics"};
    }
  });
}

void Findings::divergentBarrier(const Occurrence& first, size_t arrived, size_t groupSize) {
  count(Rule::DivergentBarrier, first.site, first.site, nullptr, [&](Report& report) {
    report.message = "has a barrier that only some work-items of a group reach";
    report.places = {place(first.site, "this barrier")};
    report.notes = {format("{} of {} work-items reach it, among them {}", arrived, groupSize, textOf(first.who))};
    report.helps = {"guard the work with the condition, and keep the barrier outside it"};
  });
}

void Findings::uninitialised(const Occurrence& use, uint32_t origin, const KernelAccess* read) {
  count(Rule::UninitialisedValue, origin, origin, read ? read->object : nullptr, [&](Report& report) {
    const CheckSite& source = context_.tables.sites[origin];
    const SiteKind kind = context_.tables.sites[use.site].kind;
    report.message = format("uses an uninitialised value from {}",
                            nameOf(read ? *read->object : KernelObject{source.variable, MemorySpace::Private}));
    report.places = {place(use.site, kind == SiteKind::Branch    ? "it decides this branch"
                                     : kind == SiteKind::Address ? "it decides this address"
                                                                 : "this result depends on it")};
    if (source.line != 0) {
      report.places.push_back(place(origin, source.kind == SiteKind::Declaration
                                                ? "it is declared here without a value"
                                                : "it is read here, but was never written"));
    }
    report.notes = {read ? labelOf(*read) : format("first in {}", textOf(use.who))};
    report.helps = {read && read->object->space == MemorySpace::Global
                        ? "fill the buffer first: it may hold NaN, which even a factor of 0 does not remove"
                        : "give it a value on every path before this use"};
  });
}

void Findings::divisionByZero(const Occurrence& occurrence) {
  count(Rule::DivisionByZero, occurrence.site, occurrence.site, nullptr, [&](Report& report) {
    report.message = "divides an integer by zero";
    report.places = {place(occurrence.site, "the result is unspecified")};
    report.notes = {format("first in {}", textOf(occurrence.who))};
    report.helps = {"test the divisor first"};
  });
}

std::vector<Report> Findings::take() {
  std::vector<Report> reports;
  for (Cause& cause : causes_) {
    if (cause.overrun && !addLayoutAdvice(cause.report, context_.kernel, cause.overrun->object->name,
                                          cause.overrun->object->size, cause.highest + cause.overrun->bytes))
      cause.report.helps.push_back(likelyCause(cause));
    if (cause.report.occurrences > 1)
      cause.report.notes.push_back(format("this happens {} times in the launch", cause.report.occurrences));
    reports.push_back(std::move(cause.report));
  }
  return reports;
}

}  // namespace clarify::checker
