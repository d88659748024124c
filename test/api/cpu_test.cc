// What a CPU backend owes the process around it.
#include <unistd.h>

#include <cfenv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "support/backend_fixture.h"
#include "support/flush_to_zero.h"
#include "support/reductions.h"

namespace vecact::test {
namespace {

/// One page between two that fault on any access.
class GuardedPage {
 public:
  /// An array that touches one of the guards.
  [[nodiscard]] void* place(const Type& type, std::int64_t count, bool at_end) const {
    return page_.at(at_end ? size_ - count * static_cast<std::int64_t>(type.size) : 0);
  }

 private:
  std::int64_t size_ = sysconf(_SC_PAGESIZE);
  Buffer page_ = {VECACT_BACKEND_SCALAR, kByte, Bits(static_cast<std::size_t>(size_), 0),
                  Buffer::Guard::before};
};

class Cpu : public BackendTest {
 protected:
  /// Every kernel on arrays of n elements that touch a guard.
  void run_against_guards(const Variant& variant, std::int64_t n, bool at_end) const {
    const vecact_context pinned = context(variant);
    const vecact_type type = variant.type.code;
    const Type& parameter = variant.type.parameter();
    const void* x = x_page_.place(variant.type, n, at_end);
    void* y = y_page_.place(variant.type, n, at_end);
    for (const Op& op : all_ops()) {
      ASSERT_OK(op.flat(type, n, x, y_page_.place(op.output(variant.type), n, at_end), &pinned));
      if (!op.is_gated() || n % 2 != 0) continue;
      for (const vecact_packing packing : {VECACT_HALVES, VECACT_INTERLEAVED}) {
        void* half = y_page_.place(variant.type, n / 2, at_end);
        ASSERT_OK(op.packed(packing, {type, 1, n / 2, {x}, {}, half, 0, &pinned}, op.scalars));
      }
    }
    for (const std::int64_t size : {1, 3, 5}) {
      if (n % size != 0) continue;
      ASSERT_NO_FATAL_FAILURE(run_reductions(variant, size, n / size, at_end));
      ASSERT_NO_FATAL_FAILURE(run_reductions(variant, n / size, size, at_end));
    }

    // Parameters of 0 take Snake's rare path, and those of about 1/2 its usual one.
    std::memset(parameter_page_.place(parameter, 0, false), n % 5 == 0 ? 0 : 0x3f, 4096);
    ASSERT_OK(
        vecact_snake_each(type, n, parameter_page_.place(parameter, n, at_end), x, y, &pinned));
    for (const std::int64_t time : {1, 3, 17}) {
      if (n % time != 0) continue;
      const void* a = parameter_page_.place(parameter, n / time, at_end);
      for (const vecact_layout& layout : both_orders(1, n / time, time)) {
        ASSERT_OK(vecact_snake_channels(type, &layout, a, a, x, y, &pinned));
      }
    }
    for (const std::int64_t size : {1, 2, 5, 17}) {
      if (n % size != 0) continue;
      ASSERT_NO_FATAL_FAILURE(run_vocoder_ops(variant, n / size, size, at_end));
      ASSERT_NO_FATAL_FAILURE(run_vocoder_ops(variant, size, n / size, at_end));
    }
  }

 private:
  void run_reductions(const Variant& variant, std::int64_t rows, std::int64_t cols,
                      bool at_end) const {
    const vecact_context pinned = context(variant);
    const vecact_type type = variant.type.code;
    const void* x = x_page_.place(variant.type, rows * cols, at_end);
    for (const Reduction& reduction : all_reductions()) {
      if (rows > 1 && reduction.span == Reduction::Span::whole) continue;
      const std::int64_t count = reduction.is_softmax() ? rows * cols : reduction.lines(rows, cols);
      void* results = y_page_.place(variant.type, count, at_end);
      ASSERT_OK(reduction.call({type, rows, cols, {x, x}, {cols}, results, cols, &pinned}, type));
    }
  }

  void run_vocoder_ops(const Variant& variant, std::int64_t channels, std::int64_t time,
                       bool at_end) const {
    const vecact_context pinned = context(variant);
    const vecact_type type = variant.type.code;
    const void* x = x_page_.place(variant.type, channels * time, at_end);
    void* y = y_page_.place(variant.type, channels * time, at_end);
    const void* a = parameter_page_.place(variant.type.parameter(), channels, at_end);
    const std::int64_t bytes = vecact_snake_antialiased_state_bytes(type, 1, channels);
    for (const vecact_layout& layout : both_orders(1, channels, time)) {
      ASSERT_OK(vecact_snake_channels_affine(type, &layout, a, a, a, a, 0, x, y, &pinned));
      ASSERT_OK(vecact_snake_antialiased(type, &layout, a, a, nullptr, nullptr, x, y, &pinned));
      if (bytes > 4096) continue;
      void* state = state_page_.place(kByte, bytes, at_end);
      std::memset(state, 0, static_cast<std::size_t>(bytes));
      for (int step = 0; step < 2; ++step) {
        ASSERT_OK(vecact_snake_antialiased_step(type, &layout, a, a, nullptr, nullptr, state, bytes,
                                                x, y, &pinned));
      }
      if (time != VECACT_ANTIALIAS_DELAY) continue;
      ASSERT_OK(vecact_snake_antialiased_flush(type, &layout, a, a, nullptr, nullptr, state, bytes,
                                               y, &pinned));
    }
    if (channels % 4 != 0) return;
    // The parameters end before the last block does.
    const vecact_layout blocked = VECACT_LAYOUT_CHANNELS_BLOCKED(1, channels - 3, time, 4);
    a = parameter_page_.place(variant.type.parameter(), blocked.channels, at_end);
    ASSERT_OK(vecact_snake_channels_affine(type, &blocked, a, a, a, a, 0, x, y, &pinned));
  }

  GuardedPage state_page_;
  GuardedPage x_page_;
  GuardedPage y_page_;
  GuardedPage parameter_page_;
};

TEST_P(Cpu, TouchesNothingOutsideItsArrays) {
  for_each_variant([&](const Variant& variant) {
    for (std::int64_t n = 1; n <= 512; ++n) {
      run_against_guards(variant, n, false);
      run_against_guards(variant, n, true);
    }
  });
}

// Intel takes a hundred times as long over a subnormal square.
TEST_P(Cpu, TinyInputsDoNotUnderflow) {
  const Buffer x(backend(), kFloat, encode_all(kFloat, normal_samples(300, 1e-20, 5)));
  const Buffer y(backend(), kFloat, 300);
  const vecact_context pinned = context(kVariants[0]);
  for (const std::string name : {"tanh", "softcap", "gelu", "gelu_tanh", "silu", "elu", "snake"}) {
    if (name == "snake" && backend() != VECACT_BACKEND_AVX512) continue;
    const Op& op = op_named(name);
    std::feclearexcept(FE_ALL_EXCEPT);
    ASSERT_OK(op.flat(VECACT_F32, 300, x.at(), y.at(), &pinned));
    EXPECT_EQ(std::fetestexcept(FE_UNDERFLOW), 0) << name;
  }
}

// A program may trap these, and the lanes that pad a tail must not set them off.
TEST_P(Cpu, OrdinaryInputsRaiseNoSeriousException) {
  for_each_variant([](const Variant& variant) {
    const Type& parameter = variant.type.parameter();
    const Buffer data(backend(), variant.type, encode_all(variant.type, normal_samples(21, 2, 5)));
    const Buffer alpha(backend(), parameter, Bits(21, parameter.encode(1.5)));
    const Buffer positive(backend(), variant.type, Bits(21, variant.type.encode(0.3)));
    const Buffer y(backend(), kDouble, 21);
    const vecact_context pinned = context(variant);
    const vecact_type type = variant.type.code;
    const auto expect_quiet = [](const std::string& name, const auto& call) {
      std::feclearexcept(FE_ALL_EXCEPT);
      const vecact_status status = call();
      EXPECT_EQ(std::fetestexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW), 0) << name;
      ASSERT_OK(status);
    };
    expect_quiet("snake_each", [&] {
      return vecact_snake_each(type, 21, alpha.at(), data.at(), y.at(), &pinned);
    });
    for (const vecact_layout& layout :
         {both_orders(1, 3, 7)[0], both_orders(1, 3, 7)[1], both_orders(1, 1, 21)[0]}) {
      expect_quiet("snake_antialiased", [&] {
        return vecact_snake_antialiased(type, &layout, alpha.at(), alpha.at(), nullptr, nullptr,
                                        data.at(), y.at(), &pinned);
      });
    }
    for (const Op& op : all_ops()) {
      const Buffer& x = op.needs_positive_input() ? positive : data;
      expect_quiet(op.name, [&] { return op.flat(type, 21, x.at(), y.at(), &pinned); });
    }
    for (const Reduction& reduction : all_reductions()) {
      for (const std::int64_t cols : {3, 21}) {
        const Arrays arrays = {type,   21 / cols, cols, {data.at(), data.at()},
                               {cols}, y.at(),    cols, &pinned};
        expect_quiet(reduction.name, [&] { return reduction.call(arrays, type); });
      }
    }
  });
}

TEST_P(Cpu, KeepsTheCallersFlushToZeroAndStaysAccurateUnderIt) {
  const std::uint64_t usual = floating_point_mode();
  ASSERT_EQ(usual & kFlushToZero, 0U) << "loading the library changed the mode";
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (!op.is_unary()) return;
    Bits x = encode_all(variant.type, normal_samples(3000, 8, 4));
    // And normal numbers of every size, whose intermediate results may be subnormal.
    for (int exponent = 1 - variant.type.bias(); exponent <= variant.type.bias(); ++exponent) {
      for (const double fraction : {1.05, -1.3, 1.7}) {
        x.push_back(variant.type.encode(std::ldexp(fraction, exponent)));
      }
    }
    for (std::uint64_t bits = 0; variant.type.size == 2 && bits < 65536; ++bits) {
      // Any smaller input can have a result that is a hair below the normal range.
      if (std::fabs(variant.type.decode(bits)) > 2 * kFloat.smallest_normal()) x.push_back(bits);
    }
    set_floating_point_mode(usual | kFlushToZero);
    const Bits y = run(op, variant, {x});
    const std::uint64_t after = floating_point_mode();
    set_floating_point_mode(usual);
    EXPECT_EQ(after, usual | kFlushToZero);
    EXPECT_TRUE(within_bound(worst_error(op, variant, {x}, y)));
  });
}

VECACT_ON_BACKENDS(Cpu, VECACT_CPU_BACKENDS);

}  // namespace
}  // namespace vecact::test
