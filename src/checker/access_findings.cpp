// The wording of the findings about where and how a kernel accesses memory.

#include <utility>

#include "checker/findings.hpp"
#include "checker/layout_hints.hpp"
#include "report/names.hpp"

namespace clarify::checker {

void Findings::outOfBounds(const KernelAccess& access) {
  const KernelObject& object = *access.object;
  const KernelAccess whole = toWholeVector(access);
  Cause* cause = count(Check::Bounds, Rule::OutOfBounds, access, &object, 0, [&](Report& report) {
    report.message = format("{} outside {}", verb(access.writes), nameOf(object));
    report.places = {place(access.site, access.writes ? "this write is dropped" : "this read gives zero")};
    report.notes = {
        labelOf(access),
        format("it has {} bytes, which is {} {}", object.size, object.size / std::max<uint64_t>(whole.bytes, 1),
               whole.bytes == access.bytes ? "of that size" : format("vectors of {} bytes", whole.bytes))};
  });
  if (!cause) return;
  if (!cause->overrun) cause->overrun = whole;
  cause->lowest = std::min(cause->lowest, whole.offset);
  cause->highest = std::max(cause->highest, whole.offset);
}

void Findings::explainOverrun(Cause& cause) const {
  const KernelAccess& access = *cause.overrun;
  if (!addLayoutAdvice(cause.report, context_.kernel, access.object->name, access.object->size,
                       cause.highest + access.bytes))
    cause.report.helps.push_back(likelyCause(cause));
}

void Findings::leavesMemberArray(const Occurrence& where, int64_t offset, uint64_t arrayBytes, uint64_t elementBytes) {
  count(Check::Bounds, Rule::IndexLeavesMember, where, nullptr, where.site, [&](Report& report) {
    const std::string& name = siteAt(where.site).name;
    report.message = format("indexes outside the array{} in a struct", name.empty() ? "" : format(" '{}'", name));
    report.places = {place(where.site, "this reaches what lies next to the array")};
    report.notes = {format("{} uses index {}", textOf(where.who), offset / static_cast<int64_t>(elementBytes)),
                    format("the array has {} elements", arrayBytes / elementBytes)};
    report.helps = {std::cmp_equal(offset, arrayBytes) ? "check for <= in place of <, or make the array longer"
                                                       : "keep the index inside the array"};
  });
}

std::string Findings::likelyCause(const Cause& cause) const {
  const KernelAccess& access = *cause.overrun;
  const LaunchBlock& launch = context_.launch;
  const uint64_t size = access.object->size;
  const uint64_t needed = cause.highest + access.bytes;
  const CheckSite& site = siteAt(access.site);
  const uint64_t element = (site.vectorBytes ? site.bytes : access.bytes) / site.elements;
  const bool isArgument = access.object->isParameter;
  if (cause.lowest < 0) return "an index is negative: guard the lower edge, and check for overflow";
  if (site.isGroupCopy) return "the copy is too long: its count is in elements, and not in bytes";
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

void Findings::outsideImage(const Occurrence& where, const KernelObject& object, const ImageArgument& image,
                            std::array<int32_t, 3> at) {
  const bool writes = siteAt(where.site).kind == SiteKind::ImageWrite;
  count(Check::Bounds, Rule::OutOfBounds, where, &object, 0, [&](Report& report) {
    const std::array size = {image.width, image.height, image.depth * image.layers};
    const size_t dimensions = size[2] > 1 || at[2] != 0 ? 3 : 2;
    report.message = format("{} outside image '{}'", verb(writes), object.name);
    report.places = {place(where.site, writes ? "this write" : "this read")};
    report.notes = {format("{} {} pixel {}", textOf(where.who), verb(writes), tupleOf(at, dimensions)),
                    format("the image's size is {}", tupleOf(size, dimensions))};
    report.helps = {writes ? "let work-items beyond the edge return" : "use a sampler that clamps, or guard the read"};
  });
}

void Findings::invalidPointer(const KernelAccess& access, uintptr_t address) {
  constexpr uintptr_t kNullPage = 1 << 20;
  const bool isNull = access.object ? !access.object->isDangling : address < kNullPage;
  count(Check::Bounds, Rule::InvalidPointer, access, access.object, access.site, [&](Report& report) {
    report.message = format(
        "{} through {}", verb(access.writes),
        access.object ? format("{}, which {}", nameOf(*access.object), isNull ? "is null" : "points to no live memory")
        : isNull      ? "a null pointer"
                      : "a pointer to no buffer");
    report.places = {place(access.site, access.writes ? "this write is dropped" : "this read gives zero")};
    report.notes = {format("{} uses address {:#x}", textOf(access.who), address)};
    if (const auto freed = context_.findSvm(reinterpret_cast<const void*>(address)).allocation;
        freed && freed->freedBy) {
      report.notes.push_back(format("that was {}", freed->text()));
      report.notes.push_back(format("it was freed by {}", *freed->freedBy));
      report.helps = {"free it only after the last kernel that uses it"};
    } else if (access.object && access.object->space == MemorySpace::Local) {
      report.helps = {"give the argument a size above 0 in clSetKernelArg"};
    } else {
      report.helps = {isNull ? "pass a buffer, or test the pointer first"
                             : "a kernel can reach the SVM and USM of its own context until they are freed, "
                               "but no other memory of the host"};
    }
  });
}

void Findings::misaligned(const KernelAccess& access) {
  count(Check::Bounds, Rule::MisalignedAccess, access, access.object, 0, [&](Report& report) {
    report.message = format("{} {} at a misaligned address", verb(access.writes), nameOf(*access.object));
    report.places = {place(access.site, format("this needs a multiple of {}", siteAt(access.site).alignment))};
    report.notes = {labelOf(access)};
    report.helps = {"use vload and vstore, which need only the alignment of one element"};
  });
}

void Findings::readOnly(const KernelAccess& access) {
  count(Check::Bounds, Rule::WriteToReadOnly, access, access.object, 0, [&](Report& report) {
    report.message = format("writes {}, which is read-only", nameOf(*access.object));
    report.places = {place(access.site, "this write is dropped")};
    report.notes = {labelOf(access)};
    if (access.object->space == MemorySpace::Global) report.helps = {"create the buffer without CL_MEM_READ_ONLY"};
  });
}

void Findings::readOfWriteOnly(const KernelAccess& access) {
  count(Check::Bounds, Rule::ReadOfWriteOnly, access, access.object, 0, [&](Report& report) {
    report.message = format("reads {}, which was created with CL_MEM_WRITE_ONLY", nameOf(*access.object));
    report.places = {place(access.site, "a device may give any value here")};
    report.notes = {labelOf(access), "the flag says what kernels may do with the buffer, and not what the host may"};
    report.helps = {"create the buffer with CL_MEM_READ_WRITE"};
  });
}

void Findings::undeclaredSvm(const KernelAccess& access) {
  const AllocationFacts& allocation = *access.object->allocation;
  const bool isUsm = allocation.isUsm();
  // A linked list has any number of allocations, so the place is the cause.
  count(Check::Host, isUsm ? Rule::UndeclaredUsm : Rule::UndeclaredSvm, access, nullptr, 0, [&](Report& report) {
    report.message = format("{} {} that the host did not declare", verb(access.writes),
                            isUsm ? clarify::nameOf(allocation.kind) : "an SVM allocation");
    report.places = {place(access.site, "this pointer is none of the kernel's arguments")};
    report.notes = {labelOf(access),
                    format("the allocation has {} bytes, and a GPU may not have them at hand", allocation.size),
                    format("it was made by {}", allocation.madeBy)};
    report.helps = {format("list all that the kernel reaches with clSetKernelExecInfo and CL_KERNEL_EXEC_INFO_{}",
                           isUsm ? "USM_PTRS_INTEL" : "SVM_PTRS")};
    if (isUsm) report.helps.emplace_back("or set CL_KERNEL_EXEC_INFO_INDIRECT_*_ACCESS_INTEL for that kind of USM");
  });
}

void Findings::wrongImageFunction(const Occurrence& where, const KernelObject& image, cl_channel_type type) {
  count(Check::Bounds, Rule::WrongImageFunction, where, &image, 0, [&](Report& report) {
    const std::string& function = siteAt(where.site).name;
    const bool isSigned = type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32;
    const bool isUnsigned = type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    report.message = format("calls {} on image '{}', whose channels are {}", function, image.name, constantName(type));
    report.places = {place(where.site, "what this does is undefined")};
    report.helps = {format("use {}_image{}, or create the image with a channel type that suits {}",
                           function.substr(0, function.find('_')),
                           isSigned     ? "i"
                           : isUnsigned ? "ui"
                                        : "f",
                           function)};
  });
}

void Findings::wrongSampler(const Occurrence& where, const KernelObject& image, uint32_t sampler, SamplerFault fault) {
  count(Check::Bounds, Rule::WrongSampler, where, &image, 0, [&](Report& report) {
    constexpr std::array kAddressing = {"NONE", "CLAMP_TO_EDGE", "CLAMP", "REPEAT", "MIRRORED_REPEAT"};
    constexpr uint32_t kLinear = 0x20;
    report.message = format("reads image '{}' with a sampler that does not suit the {}", image.name,
                            fault == SamplerFault::IntegerPixels ? "integer pixels" : "coordinates");
    report.places = {place(where.site, "what this gives is undefined")};
    report.notes = {format("the sampler is CLK_NORMALIZED_COORDS_{} | CLK_ADDRESS_{} | CLK_FILTER_{}",
                           sampler & 1 ? "TRUE" : "FALSE",
                           kAddressing[std::min<size_t>(sampler >> 1 & 7, kAddressing.size() - 1)],
                           sampler & kLinear ? "LINEAR" : "NEAREST")};
    report.helps = {fault == SamplerFault::IntegerCoordinates
                        ? "integer coordinates need CLK_NORMALIZED_COORDS_FALSE, CLK_FILTER_NEAREST and no repeating"
                    : fault == SamplerFault::IntegerPixels
                        ? "integer pixels cannot be mixed: use CLK_FILTER_NEAREST"
                        : "only normalised coordinates can repeat: normalise them, or clamp"};
  });
}

}  // namespace clarify::checker
