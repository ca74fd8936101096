#include "rewrite/words.hpp"

#include <algorithm>

namespace clarify::rewrite {
namespace {

constexpr std::string_view kPlainFunctions =
    " acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc erf "
    "exp"
    " exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10"
    " log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn round rsqrt sin sincos"
    " sinh sinpi sqrt tan tanh tanpi tgamma trunc abs abs_diff add_sat hadd rhadd clamp clz ctz mad_hi mad_sat max min"
    " mul_hi rotate sub_sat upsample popcount mad24 mul24 degrees mix radians step smoothstep sign cross dot distance"
    " length normalize fast_distance fast_length fast_normalize isequal isnotequal isgreater isgreaterequal isless"
    " islessequal islessgreater isfinite isinf isnan isnormal isordered isunordered signbit any all bitselect select"
    " shuffle shuffle2 printf prefetch get_work_dim get_global_offset bitfield_insert bitfield_extract_signed"
    " bitfield_extract_unsigned bit_reverse dot_acc_sat __builtin_expect ";

bool startsWithAny(std::string_view word, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return word.starts_with(start); });
}

}  // namespace

bool isQualifier(std::string_view word) {
  if (word.starts_with("__")) word.remove_prefix(2);
  return isAmong(word,
                 " const volatile restrict const__ volatile__ restrict__ global local constant private generic"
                 " read_only write_only read_write ");
}

bool isStorageWord(std::string_view word) {
  return isAmong(word, " typedef static extern register inline __inline __inline__ kernel __kernel ");
}

bool isKeyword(std::string_view word) {
  return isAmong(word,
                 " if else for while do switch case default return break continue goto sizeof vec_step __alignof__"
                 " __alignof _Alignof ");
}

std::optional<TypeClass> classOfBuiltInType(std::string_view word) {
  if (isAmong(word,
              " char uchar short ushort int uint long ulong signed unsigned size_t ptrdiff_t intptr_t uintptr_t bool"
              " cl_mem_fence_flags "))
    return TypeClass::Integer;
  const size_t digits = std::min(word.find_first_of("123456789"), word.size());
  if (isAmong(word.substr(0, digits), " void char uchar short ushort int uint long ulong half float double ") &&
      (digits == word.size() || isAmong(word.substr(digits), " 2 3 4 8 16 ")))
    return TypeClass::Number;
  if (isAmong(word, " sampler_t event_t ") ||
      (startsWithAny(word, {"image1d", "image2d", "image3d"}) && word.ends_with("_t")))
    return TypeClass::Opaque;
  if (isAmong(word, " atomic_int atomic_uint atomic_long atomic_ulong atomic_float atomic_double atomic_flag "))
    return TypeClass::Record;
  return std::nullopt;
}

BuiltIn classifyBuiltIn(std::string_view name) {
  if (isAmong(name, " barrier work_group_barrier ")) return BuiltIn::Barrier;
  if (isAmong(name,
              " get_local_id get_local_size get_enqueued_local_size get_local_linear_id get_group_id get_num_groups "))
    return BuiltIn::GroupQuery;
  if (isAmong(name, " get_global_id get_global_size get_global_linear_id ")) return BuiltIn::RangeQuery;
  if (isAmong(name, " mem_fence read_mem_fence write_mem_fence atomic_work_item_fence ")) return BuiltIn::Fence;
  if (name.find("_group") != name.npos) return BuiltIn::Collective;
  if (startsWithAny(name, {"atomic_", "atom_"})) return BuiltIn::Atomic;
  const bool isPlain =
      isAmong(name, kPlainFunctions) || startsWithAny(name, {"convert_", "as_", "vload", "vstore", "native_", "half_",
                                                             "read_image", "write_image", "get_image_"});
  return isPlain ? BuiltIn::Plain : BuiltIn::Unknown;
}

}  // namespace clarify::rewrite
