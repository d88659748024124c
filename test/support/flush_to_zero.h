// The floating-point mode of the calling thread.
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include <cstdint>

namespace vecact::test {

#if defined(__x86_64__)
inline constexpr std::uint64_t kFlushToZero = 0x8040;  // And denormals-are-zero.
inline std::uint64_t floating_point_mode() {
  return _mm_getcsr() & ~0x3fU;
}  // Without the sticky flags.
inline void set_floating_point_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
inline constexpr std::uint64_t kFlushToZero = 1 << 24;
inline std::uint64_t floating_point_mode() {
  std::uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
inline void set_floating_point_mode(std::uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#endif

}  // namespace vecact::test
