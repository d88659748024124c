// Just enough arithmetic over MPFR for a reference to be written once, for double and for this.
#pragma once

#include <mpfr.h>

#include <cstdint>
#include <cstring>

namespace vecact::test {

class BigFloat {
 public:
  BigFloat(double value = 0) {  // NOLINT(google-explicit-constructor): formulas mix in literals.
    mpfr_init2(value_, kBits);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  BigFloat(const BigFloat& other) : BigFloat() { mpfr_set(value_, other.value_, MPFR_RNDN); }
  BigFloat& operator=(const BigFloat&) = delete;
  ~BigFloat() { mpfr_clear(value_); }

  explicit operator long double() const { return mpfr_get_ld(value_, MPFR_RNDN); }

  /// A double that rounds to any narrower type as this does: its last bit is set if any was lost.
  [[nodiscard]] double rounded_to_odd() const {
    const double down = mpfr_get_d(value_, MPFR_RNDD);
    std::uint64_t bits = 0;
    std::memcpy(&bits, &down, sizeof(bits));
    return bits % 2 == 1 ? down : mpfr_get_d(value_, MPFR_RNDU);
  }

  friend BigFloat operator+(const BigFloat& a, const BigFloat& b) { return apply(mpfr_add, a, b); }
  friend bool operator<(const BigFloat& a, const BigFloat& b) {
    return mpfr_less_p(a.value_, b.value_) != 0;
  }
  friend bool operator==(const BigFloat& a, const BigFloat& b) {
    return mpfr_equal_p(a.value_, b.value_) != 0;
  }
  friend BigFloat operator-(const BigFloat& a, const BigFloat& b) { return apply(mpfr_sub, a, b); }
  friend BigFloat operator*(const BigFloat& a, const BigFloat& b) { return apply(mpfr_mul, a, b); }
  friend BigFloat operator/(const BigFloat& a, const BigFloat& b) { return apply(mpfr_div, a, b); }
  friend BigFloat operator-(const BigFloat& x) { return apply(mpfr_neg, x); }
  friend BigFloat acos(const BigFloat& x) { return apply(mpfr_acos, x); }
  friend BigFloat erfc(const BigFloat& x) { return apply(mpfr_erfc, x); }
  friend BigFloat exp(const BigFloat& x) { return apply(mpfr_exp, x); }
  friend BigFloat expm1(const BigFloat& x) { return apply(mpfr_expm1, x); }
  friend BigFloat fabs(const BigFloat& x) { return apply(mpfr_abs, x); }
  friend BigFloat log(const BigFloat& x) { return apply(mpfr_log, x); }
  friend BigFloat log1p(const BigFloat& x) { return apply(mpfr_log1p, x); }
  friend BigFloat tanh(const BigFloat& x) { return apply(mpfr_tanh, x); }
  friend BigFloat sin(const BigFloat& x) { return apply(mpfr_sin, x); }
  friend BigFloat sqrt(const BigFloat& x) { return apply(mpfr_sqrt, x); }

 private:
  // A product of two doubles is exact, and silu(2^-133) shows which way it is off a tie.
  static constexpr mpfr_prec_t kBits = 160;

  template <class Function, class... Operands>
  static BigFloat apply(Function function, const Operands&... operands) {
    BigFloat result;
    function(result.value_, operands.value_..., MPFR_RNDN);
    return result;
  }

  mpfr_t value_;
};

}  // namespace vecact::test
