// What a CPU backend owes the process around it.
#include <sys/mman.h>
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "backend_fixture.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace vecact::test {
namespace {

/// One zeroed page between two that fault on any access.
class GuardedPage {
 public:
  GuardedPage() : pages_(mmap(nullptr, 3 * size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) {
    EXPECT_EQ(mprotect(place(0, false), size_, PROT_READ | PROT_WRITE), 0);
  }
  GuardedPage(const GuardedPage&) = delete;
  GuardedPage& operator=(const GuardedPage&) = delete;
  ~GuardedPage() { munmap(pages_, 3 * size_); }

  /// An array that touches one of the guards.
  [[nodiscard]] void* place(std::size_t bytes, bool at_end) const {
    return static_cast<char*>(pages_) + (at_end ? 2 * size_ - bytes : size_);
  }

 private:
  std::size_t size_ = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* pages_;
};

using Cpu = BackendTest;

TEST_P(Cpu, TouchesNothingOutsideItsArrays) {
  const GuardedPage x_page;
  const GuardedPage y_page;
  const GuardedPage parameter_page;
  for_each_variant([&](const Variant& variant) {
    const vecact_context pinned = context(variant);
    const vecact_type type = variant.type.code;
    for (const bool at_end : {false, true}) {
      for (std::size_t count = 1; count <= 512; ++count) {
        // Zeros would take Snake's rare path alone.
        std::memset(parameter_page.place(0, false), count % 5 == 0 ? 0 : 0x3f, 4096);
        const auto n = static_cast<std::int64_t>(count);
        const void* x = x_page.place(count * variant.type.size, at_end);
        void* y = y_page.place(count * variant.type.size, at_end);
        const void* a = parameter_page.place(count * variant.type.parameter().size, at_end);
        for (const Op& op : all_ops()) ASSERT_OK(op.flat(type, n, x, y, &pinned));
        ASSERT_OK(vecact_snake_each(type, n, a, x, y, &pinned));
        for (const std::int64_t time : {1, 3, 17}) {
          if (n % time != 0) continue;
          const std::int64_t channels = n / time;
          a = parameter_page.place(
              static_cast<std::size_t>(channels) * variant.type.parameter().size, at_end);
          for (const vecact_layout& layout : both_orders(1, channels, time)) {
            ASSERT_OK(vecact_snake_channels(type, &layout, a, a, x, y, &pinned));
          }
        }
      }
    }
  });
}

// A program may trap these, and the lanes that pad a tail must not set them off.
TEST_P(Cpu, OrdinaryInputsRaiseNoSeriousException) {
  for_each_variant([](const Variant& variant) {
    const Type& parameter = variant.type.parameter();
    const Buffer data(backend(), variant.type, encode_all(variant.type, normal_samples(21, 2, 5)));
    const Buffer alpha(backend(), parameter, Bits(21, parameter.encode(1.5)));
    const vecact_context pinned = context(variant);
    std::feclearexcept(FE_ALL_EXCEPT);
    ASSERT_OK(vecact_snake_each(variant.type.code, 21, alpha.at(), data.at(), data.at(), &pinned));
    for (const Op& op : all_ops())
      ASSERT_OK(op.flat(variant.type.code, 21, data.at(), data.at(), &pinned));
    EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW), 0);
  });
}

#if defined(__x86_64__)
constexpr std::uint64_t kFlushToZero = 0x8040;                         // And denormals-are-zero.
std::uint64_t floating_point_mode() { return _mm_getcsr() & ~0x3fU; }  // Without the sticky flags.
void set_floating_point_mode(std::uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
constexpr std::uint64_t kFlushToZero = 1 << 24;
std::uint64_t floating_point_mode() {
  std::uint64_t mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void set_floating_point_mode(std::uint64_t mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

#if defined(__x86_64__) || defined(__aarch64__)
TEST_P(Cpu, KeepsTheCallersFlushToZeroAndStaysAccurateUnderIt) {
  const std::uint64_t usual = floating_point_mode();
  ASSERT_EQ(usual & kFlushToZero, 0U) << "loading the library changed the mode";
  for_each_kernel([&](const Op& op, const Variant& variant) {
    Bits x = encode_all(variant.type, normal_samples(3000, 8, 4));
    // And normal numbers of every size, whose intermediate results may be subnormal.
    for (int exponent = 1 - variant.type.bias(); exponent <= variant.type.bias(); ++exponent) {
      x.push_back(variant.type.encode(std::ldexp(-1.3, exponent)));
      x.push_back(variant.type.encode(std::ldexp(1.7, exponent)));
    }
    set_floating_point_mode(usual | kFlushToZero);
    const Bits y = run(op, variant, x);
    const std::uint64_t after = floating_point_mode();
    set_floating_point_mode(usual);
    EXPECT_EQ(after, usual | kFlushToZero);
    EXPECT_TRUE(within_bound(worst_error(op, variant, x, y)));
  });
}
#endif

VECACT_ON_BACKENDS(Cpu, VECACT_CPU_BACKENDS);

}  // namespace
}  // namespace vecact::test
