// Each elementwise op against its reference. sweep_test.cc covers the f32 inputs.
#include <gflags/gflags.h>
#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>

#include "support/backend_fixture.h"
#include "sweep/error_report.h"

DEFINE_uint64(f64_samples, 20000, "The number of f64 inputs where an op curves most");
DEFINE_uint64(mixed_samples, 20000, "The number of samples for an op of several inputs or scalars");

namespace vecact::test {
namespace {

/// Half of them are normal(0, 4); the others have any bits, or a size between 2^-12 and 2^10.
Bits wide_samples(const Type& type, std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Bits bits = encode_all(type, normal_samples(count, 4, seed));
  for (std::uint64_t& each : bits) {
    const std::uint64_t choice = random() % 4;
    if (choice == 0) each = random() >> (64 - 8 * type.size);
    if (choice == 1)
      each = type.encode(std::ldexp(type.decode(each), static_cast<int>(random() % 22) - 14));
  }
  return bits;
}

Inputs wide_inputs(const Type& type) {
  // MPFR is slow, and judges only f64.
  const std::size_t count = FLAGS_mixed_samples / (type.code == VECACT_F64 ? 8 : 1);
  return {wide_samples(type, count, 1), wide_samples(type, count, 2), wide_samples(type, count, 3)};
}

/// Every pair of special values, with a third that changes too.
Inputs special_inputs(const Type& type, const Op& op) {
  const Bits special = special_values(type);
  if (op.inputs == 1) return {special};
  Inputs inputs(3);
  for (std::size_t i = 0; i < special.size(); ++i) {
    for (std::size_t k = 0; k < special.size(); ++k) {
      inputs[0].push_back(special[i]);
      inputs[1].push_back(special[k]);
      inputs[2].push_back(special[(3 * i + k) % special.size()]);
    }
  }
  return inputs;
}

class Accuracy : public BackendTest {
 protected:
  static Worst check(const Op& op, const Variant& variant, const Inputs& inputs) {
    return check(op, variant, inputs, run(op, variant, inputs));
  }

  static Worst check(const Op& op, const Variant& variant, const Inputs& inputs, const Bits& y) {
    const Worst worst = worst_error(op, variant, inputs, y);
    EXPECT_TRUE(within_bound(worst)) << "scalars " << ::testing::PrintToString(op.scalars);
    VLOG(1) << vecact_backend_name(backend()) << " " << op.name << " " << variant.name << ": "
            << worst.share << " of the bound at " << worst.at[0];
    return worst;
  }
};

TEST_P(Accuracy, SpecialValues) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    const Bits special = special_values(variant.type);
    check(op, variant,
          op.is_biased ? Inputs{special, Bits(special.rbegin(), special.rend())}
                       : special_inputs(variant.type, op));
  });
}

TEST_P(Accuracy, ABiasThatLeavesAZero) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    if (!op.is_biased) return;
    check(op, variant,
          {encode_all(variant.type, {0, 0, -0.0, -0.0, -3}),
           encode_all(variant.type, {0, -0.0, 0, -0.0, 3})});
  });
}

void expect_never_decreasing(const Type& type, const Bits& y) {
  const std::uint64_t sign = type.encode(-0.0);
  for (std::uint64_t bits = 0; bits < type.encode(HUGE_VAL); ++bits) {
    ASSERT_LE(type.decode(y[bits]), type.decode(y[bits + 1])) << "after " << type.decode(bits);
    ASSERT_GE(type.decode(y[sign + bits]), type.decode(y[sign + bits + 1]))
        << "before " << -type.decode(bits);
  }
}

TEST_P(Accuracy, Every16BitInput) {
  const Inputs x = {every_16_bit_number()};
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (variant.type.size != 2 || op.inputs != 1) return;
    for (const Op& form : op.usual_forms()) {
      const Bits y = run(form, variant, x);
      ErrorProfile errors;
      errors.add(check(form, variant, x, y), y.size());
      if (op.is_unary()) errors.report(backend(), form, variant);
      if (op.traits.is_squashing) expect_never_decreasing(variant.type, y);
    }
  });
}

// A sum can be any f32, while a formula's constants are chosen on the 16-bit inputs alone.
TEST_P(Accuracy, Every16BitInputWithABias) {
  for_each_kernel([&](const Op& op, const Variant& variant) {
    const Type& type = variant.type;
    if (type.size != 2 || !op.is_biased) return;
    const Bits x = every_16_bit_number();
    std::vector<double> bias = normal_samples(x.size(), std::ldexp(1, -type.fraction_bits), 1);
    for (std::size_t i = 0; i < x.size(); ++i) bias[i] *= type.decode(x[i]);
    check(op, variant, {x, encode_all(type, bias)});
  });
}

// A large `up` brings the far tail into view, and any `up` moves the rounding boundaries.
TEST_P(Accuracy, Every16BitGate) {
  for_each_kernel([&](const Op& op, const Variant& variant) {
    const Type& type = variant.type;
    if (type.size != 2 || !op.is_gated()) return;
    check(op, variant, {every_16_bit_number(), Bits(65536, type.encode(type.largest()))});
    for (std::uint64_t seed = 0; seed <= FLAGS_mixed_samples / 16384; ++seed) {
      check(op, variant, {every_16_bit_number(), wide_samples(type, 65536, seed)});
    }
  });
}

TEST_P(Accuracy, DoublesOfEveryBinade) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): a failure must repeat.
  Bits x;
  for (std::uint64_t sign_and_exponent = 0; sign_and_exponent < 4096; ++sign_and_exponent) {
    x.push_back(sign_and_exponent << 52 | random() >> 12);
  }
  // Most of the work happens between 2^-12 and 2^10.
  for (std::uint64_t i = 0; i < FLAGS_f64_samples; ++i) {
    x.push_back((i % 2) << 63 | (1011 + i / 2 % 22) << 52 | random() >> 12);
  }
  for_each_kernel([&](const Op& op, const Variant& variant) {
    if (variant.type.code != VECACT_F64 || op.inputs != 1) return;
    for (const Op& form : op.usual_forms()) check(form, variant, {x});
  });
}

TEST_P(Accuracy, SamplesOfSeveralInputs) {
  for_each_variant([](const Variant& variant) {
    const Inputs inputs = wide_inputs(variant.type);
    for (const Op& op : all_ops()) {
      SCOPED_TRACE(op.name);
      if (!op.is_unary()) check(op, variant, inputs);
    }
  });
}

TEST_P(Accuracy, UnusualScalars) {
  for_each_kernel([](const Op& op, const Variant& variant) {
    if (op.is_biased || op.unusual_scalars.empty()) return;
    const Inputs inputs = wide_inputs(variant.type);
    for (const Scalars& scalars : op.unusual_scalars) {
      check(op.with(scalars), variant, inputs);
      check(op.with(scalars), variant, special_inputs(variant.type, op));
    }
  });
}

/// Ends that are equal, a few steps apart, unrelated, special, or so far apart that their
/// difference overflows.
Inputs ends_for_lerp(const Type& type) {
  Inputs ends = special_inputs(type, op_named("lerp"));
  const Bits others = wide_samples(type, 600, 2);
  for (std::size_t i = 0; i < others.size(); ++i) {
    const std::uint64_t far = type.encode(type.largest()) - i;
    const std::uint64_t opposite = (far - i % 7) | type.encode(-0.0);
    ends[0].insert(ends[0].end(), {others[i], others[i], i % 2 == 0 ? far : opposite});
    ends[1].insert(ends[1].end(),
                   {others[i] ^ (i % 8), others[i / 2], i % 2 == 0 ? opposite : far});
  }
  return ends;
}

/// From 0 to 1, with neighbouring numbers at both ends and around 1/2.
Bits rising_weights(const Type& type) {
  Bits t = encode_all(type, {1e-30, 1e-7, 0.01, 0.1, 0.3, 0.7, 0.9, 0.99});
  for (std::uint64_t step = 0; step < 4; ++step) {
    t.insert(t.end(), {step, type.encode(0.5) - 2 + step, type.encode(1) - step});
  }
  std::sort(t.begin(), t.end());
  return t;
}

/// y is the result at t, and `last` that at the t before.
void expect_step_of_lerp(const Type& type, const Inputs& ends, double t, const Bits& last,
                         const Bits& y) {
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double a = type.decode(ends[0][i]);
    const double b = type.decode(ends[1][i]);
    if (!std::isfinite(a) || !std::isfinite(b)) continue;
    const double here = type.decode(y[i]);
    const double before = type.decode(last[i]);
    const bool is_onwards = here >= std::min(before, b) && here <= std::max(before, b);
    const bool is_exact = t == 1 ? y[i] == ends[1][i] : (t != 0 && a != b) || y[i] == ends[0][i];
    ASSERT_TRUE(is_onwards && is_exact) << "from " << a << " to " << b << " at " << t;
  }
}

TEST_P(Accuracy, LerpGoesFromOneEndToTheOtherAndNeverBack) {
  for_each_variant([](const Variant& variant) {
    Inputs inputs = ends_for_lerp(variant.type);
    for (const bool is_each : {false, true}) {
      const Type& weight = is_each ? variant.type : variant.type.parameter();
      Bits last = inputs[0];
      for (const std::uint64_t t : rising_weights(weight)) {
        inputs[2].assign(last.size(), t);
        const Op op = is_each ? op_named("lerp_each") : op_named("lerp").with({weight.decode(t)});
        const Bits y = run(op, variant, inputs);
        if (is_each) check(op, variant, inputs, y);
        expect_step_of_lerp(variant.type, inputs, weight.decode(t), last, y);
        last = y;
      }
    }
  });
}

// Just off each midpoint between two 16-bit numbers, a cast through f32 would round twice.
TEST_P(Accuracy, CastsRoundOnceAtEveryMidpoint) {
  for (const Type& to : {kHalf, kBrainFloat}) {
    for (const Variant& variant : {kVariants[0], kVariants[2]}) {
      Bits x;
      for (std::uint64_t bits = 0; bits < to.encode(HUGE_VAL); ++bits) {
        const double step = bits == 0 ? to.decode(1) : to.decode(bits) - to.decode(bits - 1);
        const double next = std::min(to.decode(bits + 1), to.largest() + step);
        const std::uint64_t middle =
            variant.type.encode((bits % 3 == 0 ? -1 : 1) * (to.decode(bits) + next) / 2);
        x.insert(x.end(), {middle - 1, middle, middle + 1});
      }
      check(op_named(std::string("cast_to_") + to.name), variant, {x});
    }
  }
}

// Their sum is a hair above a midpoint, which a fused multiply-add in double rounds onto it.
TEST_P(Accuracy, AffineRoundsOnce) {
  check(op_named("affine").with({1 + 0x1p-12, 0x1p-70}), kVariants[0],
        {Bits{kFloat.encode(1 + 0x1p-12)}});
}

TEST_P(Accuracy, OnlyF32OnACpuHasAFastTier) {
  for (const char* name : {"sigmoid", "gelu", "gelu_tanh", "snake", "tanh", "silu", "exp"}) {
    for_each_variant([&](const Variant& variant) {
      if (variant.accuracy == VECACT_FAST) return;
      const Inputs x = mixed_inputs(variant.type, 500);
      const Bits fast = run(op_named(name), {"", variant.type, VECACT_FAST}, x);
      const bool same = same_bits(variant.type, fast, run(op_named(name), variant, x));
      EXPECT_EQ(same, variant.type.code != VECACT_F32 || backend() == VECACT_BACKEND_CUDA) << name;
    });
  }
}

VECACT_ON_BACKENDS(Accuracy, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
