#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace clarify::host {

/// While it exists, this thread rounds to nearest and masks exceptions, whatever the application has chosen.
class FloatingPointMode {
 public:
  FloatingPointMode(const FloatingPointMode&) = delete;
  FloatingPointMode& operator=(const FloatingPointMode&) = delete;

#ifdef __aarch64__
  explicit FloatingPointMode(bool flushesDenormals) {
    constexpr uint64_t kFlushToZero = uint64_t{1} << 24;
    asm volatile("mrs %0, fpcr\n mrs %1, fpsr" : "=r"(control_), "=r"(status_));
    asm volatile("msr fpcr, %0" : : "r"(flushesDenormals ? kFlushToZero : 0) : "memory");
  }
  ~FloatingPointMode() { asm volatile("msr fpcr, %0\n msr fpsr, %1" : : "r"(control_), "r"(status_) : "memory"); }

 private:
  uint64_t control_ = 0;
  uint64_t status_ = 0;
#else
  explicit FloatingPointMode(bool flushesDenormals) {
    _mm_setcsr(_MM_MASK_MASK | (flushesDenormals ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
  }
  ~FloatingPointMode() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
#endif
};

}  // namespace clarify::host
