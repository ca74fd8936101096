// Image access for every image type. `format`, `dimensions` and `sampler` are constants by the time these functions
// are inlined into a kernel, so only the code for one case is left. A place is (x, y, z, layer), and a colour is the
// bits of four floats or four integers.

#include "library.h"

// These are inlined only once the format is known. Doing it earlier would copy the code for every format many times.
#define OUTLINED static __attribute__((noinline))

// This must agree with ImageArgument in launch_abi.hpp.
typedef constant struct {
  global uchar* pixels;
  ulong rowPitch;
  ulong slicePitch;
  int width;
  int height;
  int depth;
  int layers;
} Image;

#define ADDRESS_BITS 0xe

ulong __translate_sampler_initializer(int bits) { return bits; }

int4 __library_image_size(Image* image, uint format) {
  return (int4)(image->width, image->height, image->depth, image->layers);
}

static uint orderOf(uint format) { return format >> 16; }
static uint typeOf(uint format) { return format & 0xffff; }

static uint channelCount(uint format) {
  const uint order = orderOf(format);
  if (order == CLK_RGBA || order == CLK_BGRA || order == CLK_ARGB) return 4;
  return order == CLK_RG || order == CLK_RA ? 2 : 1;
}

static uint channelBytes(uint format) {
  const uint type = typeOf(format);
  if (type == CLK_SIGNED_INT32 || type == CLK_UNSIGNED_INT32 || type == CLK_FLOAT) return 4;
  return type == CLK_SNORM_INT8 || type == CLK_UNORM_INT8 || type == CLK_SIGNED_INT8 || type == CLK_UNSIGNED_INT8 ? 1 : 2;
}

static uint pixelBytes(uint format) { return channelCount(format) * channelBytes(format); }

static global void* addressOf(Image* image, uint format, int4 place) {
  return image->pixels + ((place.z + place.w) * image->slicePitch + place.y * image->rowPitch +
                          (long)place.x * pixelBytes(format));
}

OUTLINED uint4 loadChannels(global const void* pixel, uint bytes, uint channelBytes) {
  if (bytes == 16) return vload4(0, (global const uint*)pixel);
  uint2 words = 0;
  if (bytes == 1) words.x = *(global const uchar*)pixel;
  if (bytes == 2) words.x = *(global const ushort*)pixel;
  if (bytes == 4) words.x = *(global const uint*)pixel;
  if (bytes == 8) words = vload2(0, (global const uint*)pixel);
  if (channelBytes == 1) return ((uint4)words.x >> (uint4)(0, 8, 16, 24)) & 0xff;
  return channelBytes == 2 ? (words.xxyy >> (uint4)(0, 16, 0, 16)) & 0xffff : words.xyxy;
}

OUTLINED void storeChannels(global void* pixel, uint bytes, uint channelBytes, uint4 channels) {
  uint2 words = channels.xy;
  if (channelBytes == 1) words.x = as_uint(convert_uchar4(channels));
  if (channelBytes == 2) words = (channels.xz & 0xffff) | channels.yw << 16;
  if (bytes == 1) *(global uchar*)pixel = words.x;
  if (bytes == 2) *(global ushort*)pixel = words.x;
  if (bytes == 4) *(global uint*)pixel = words.x;
  if (bytes == 8) vstore2(words, 0, (global uint*)pixel);
  if (bytes == 16) vstore4(channels, 0, (global uint*)pixel);
}

OUTLINED uint4 decode(uint4 raw, uint type) {
  const int4 signed8 = convert_int4(convert_char4(raw));
  const int4 signed16 = convert_int4(convert_short4(raw));
  switch (type) {
    case CLK_UNORM_INT8: return as_uint4(convert_float4(as_int4(raw)) * (1.0f / 255));
    case CLK_UNORM_INT16: return as_uint4(convert_float4(as_int4(raw)) * (1.0f / 65535));
    case CLK_SNORM_INT8: return as_uint4(max(convert_float4(signed8) * (1.0f / 127), -1.0f));
    case CLK_SNORM_INT16: return as_uint4(max(convert_float4(signed16) * (1.0f / 32767), -1.0f));
    case CLK_HALF_FLOAT: return as_uint4(convert_float4(as_half4(convert_ushort4(raw))));
    case CLK_SIGNED_INT8: return as_uint4(signed8);
    case CLK_SIGNED_INT16: return as_uint4(signed16);
    default: return raw;
  }
}

OUTLINED uint4 encode(uint4 colour, uint type) {
  const float4 real = as_float4(colour);
  switch (type) {
    case CLK_UNORM_INT8: return convert_uint4(convert_uchar4_sat_rte(real * 255));
    case CLK_UNORM_INT16: return convert_uint4(convert_ushort4_sat_rte(real * 65535));
    case CLK_SNORM_INT8: return convert_uint4(convert_char4_sat_rte(real * 127));
    case CLK_SNORM_INT16: return convert_uint4(convert_short4_sat_rte(real * 32767));
    case CLK_HALF_FLOAT: return convert_uint4(as_ushort4(convert_half4(real)));
    case CLK_SIGNED_INT8: return as_uint4(clamp(as_int4(colour), -128, 127));
    case CLK_SIGNED_INT16: return as_uint4(clamp(as_int4(colour), -32768, 32767));
    case CLK_UNSIGNED_INT8: return min(colour, 255u);
    case CLK_UNSIGNED_INT16: return min(colour, 65535u);
    default: return colour;
  }
}

OUTLINED uint4 colourFromChannels(uint4 c, uint format) {
  const bool isInteger = typeOf(format) >= CLK_SIGNED_INT8 && typeOf(format) <= CLK_UNSIGNED_INT32;
  const uint opaque = isInteger ? 1 : as_uint(1.0f);
  switch (orderOf(format)) {
    case CLK_RGBA: return c;
    case CLK_BGRA: return c.zyxw;
    case CLK_ARGB: return c.yzwx;
    case CLK_RG: return (uint4)(c.xy, 0, opaque);
    case CLK_RA: return (uint4)(c.x, 0, 0, c.y);
    case CLK_A: return (uint4)(0, 0, 0, c.x);
    case CLK_INTENSITY: return c.xxxx;
    case CLK_LUMINANCE: return (uint4)(c.xxx, opaque);
    default: return (uint4)(c.x, 0, 0, opaque);
  }
}

OUTLINED uint4 channelsFromColour(uint4 colour, uint order) {
  switch (order) {
    case CLK_BGRA: return colour.zyxw;
    case CLK_ARGB: return colour.wxyz;
    case CLK_RA: return colour.xwxw;
    case CLK_A: return colour.wwww;
    default: return colour;
  }
}

static int4 clampToImage(Image* image, int4 place) { return max(min(place, __library_image_size(image, 0) - 1), 0); }

// Never reads outside the image, whatever the sampler.
__attribute__((noinline)) uint4 __library_read_image(Image* image, uint format, uint dimensions, uint sampler,
                                                     int4 place) {
  const int4 inside = clampToImage(image, place);
  uint4 raw = loadChannels(addressOf(image, format, inside), pixelBytes(format), channelBytes(format));
  if ((sampler & ADDRESS_BITS) == CLK_ADDRESS_CLAMP) raw = any(inside.xyz != place.xyz) ? 0 : raw;
  return colourFromChannels(decode(raw, typeOf(format)), format);
}

void __library_write_image(Image* image, uint format, int4 place, uint4 colour) {
  if (any(clampToImage(image, place) != place)) return;
  storeChannels(addressOf(image, format, place), pixelBytes(format), channelBytes(format),
                encode(channelsFromColour(colour, orderOf(format)), typeOf(format)));
}

// These two move a work-item's piece of a block of cl_intel_subgroups, which starts at byte `x` of a row. Outside the
// image, a read gives the nearest pixel's bytes and a write does nothing.
typedef uint __attribute__((aligned(1))) UnalignedWord;

ulong read_block_piece(global const uchar* pixels, ulong rowPitch, int width, int height, uint format, int x, int y,
                       int bytes) {
  const int size = pixelBytes(format);
  global const uchar* row = pixels + clamp(y, 0, height - 1) * rowPitch;
  if (bytes == 4 && x >= 0 && x <= width * size - 4) return *(global const UnalignedWord*)(row + x);
  ulong piece = 0;
  for (int i = 0; i < bytes; ++i) {
    const int within = (x + i) & (size - 1);
    piece |= (ulong)row[clamp(x + i - within, 0, (width - 1) * size) + within] << 8 * i;
  }
  return piece;
}

void write_block_piece(global uchar* pixels, ulong rowPitch, int width, int height, uint format, int x, int y, int bytes,
                       ulong piece) {
  if (y < 0 || y >= height) return;
  const int end = width * pixelBytes(format);
  global uchar* row = pixels + y * rowPitch;
  if (bytes == 4 && x >= 0 && x <= end - 4) {
    *(global UnalignedWord*)(row + x) = piece;
    return;
  }
  for (int i = 0; i < bytes; ++i) {
    if (x + i >= 0 && x + i < end) row[x + i] = piece >> 8 * i;
  }
}

// The coordinate in pixels along one axis, after repeating or mirroring.
OUTLINED float unnormalise(float s, int size, uint sampler) {
  if ((sampler & ADDRESS_BITS) == CLK_ADDRESS_REPEAT) return (s - floor(s)) * size;
  if ((sampler & ADDRESS_BITS) == CLK_ADDRESS_MIRRORED_REPEAT) return fabs(s - 2 * rint(0.5f * s)) * size;
  return sampler & CLK_NORMALIZED_COORDS_TRUE ? s * size : s;
}

// The index of the pixel `step` after the one that holds u. Outside the image, the index only tells the side.
OUTLINED int pixelIndex(float u, int step, int size, uint sampler) {
  const int index = (int)min(u > -2.0f ? floor(u) : -2.0f, 0x1p30f) + step;
  if ((sampler & ADDRESS_BITS) != CLK_ADDRESS_REPEAT) return index;
  return index < 0 ? index + size : index >= size ? index - size : index;
}

OUTLINED int4 placeOf(Image* image, uint dimensions, uint sampler, float4 u, int4 step) {
  return (int4)(pixelIndex(u.x, step.x, image->width, sampler),
                dimensions > 1 ? pixelIndex(u.y, step.y, image->height, sampler) : 0,
                dimensions > 2 ? pixelIndex(u.z, step.z, image->depth, sampler) : 0, convert_int_sat_rte(u.w));
}

OUTLINED float4 weightedPixel(Image* image, uint format, uint dimensions, uint sampler, float4 u, int4 step) {
  const float4 beyond = u - floor(u);
  const float4 share = step == 1 ? beyond : 1 - beyond;
  const float weight = share.x * (dimensions > 1 ? share.y : 1) * (dimensions > 2 ? share.z : 1);
  return weight * as_float4(__library_read_image(image, format, dimensions, sampler,
                                                 placeOf(image, dimensions, sampler, u, step)));
}

uint4 __library_sample_image(Image* image, uint format, uint dimensions, uint sampler, float4 coordinate) {
  float4 u = (float4)(unnormalise(coordinate.x, image->width, sampler),
                      unnormalise(coordinate.y, image->height, sampler),
                      unnormalise(coordinate.z, image->depth, sampler), coordinate.w);
  if (!(sampler & CLK_FILTER_LINEAR)) {
    return __library_read_image(image, format, dimensions, sampler, placeOf(image, dimensions, sampler, u, 0));
  }
  u.xyz -= 0.5f;
#define CORNER(x, y, z) weightedPixel(image, format, dimensions, sampler, u, (int4)(x, y, z, 0))
  float4 sum = CORNER(0, 0, 0) + CORNER(1, 0, 0);
  if (dimensions > 1) sum += CORNER(0, 1, 0) + CORNER(1, 1, 0);
  if (dimensions > 2) sum += CORNER(0, 0, 1) + CORNER(1, 0, 1) + CORNER(0, 1, 1) + CORNER(1, 1, 1);
  return as_uint4(sum);
}
