// Written by tools/coefficients/generate.py, which says what each number means. Do not edit.
//
// "Fitted to" is a table's own error in exact arithmetic. docs/accuracy.md has the kernels' errors.
#ifndef VECACT_DETAIL_COEFFICIENTS_H_
#define VECACT_DETAIL_COEFFICIENTS_H_

#include <vecact/detail/lanes.h>

namespace vecact::detail {

template <class Lane, Tier kTier>
struct Exp2Table;

// Fitted to 2^-18.4.
template <>
struct Exp2Table<float, Tier::f16> {
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.62e12cp-1f, 0x1.ec0374p-3f, 0x1.c9fc76p-5f, 0x1.3a03d2p-7f);
  }
};

template <class Lane, Tier kTier>
struct SigmoidTable;

// Fitted to 2^-23.4.
template <>
struct SigmoidTable<float, Tier::precise> {
  static constexpr float kLog2E = 0x1.715476p0f;
  static constexpr float kLn2High = 0x1.62e43p-1f;
  static constexpr float kLn2Low = -0x1.05c61p-29f;
  static constexpr float kLowest = -0x1.62e43p6f;
  static constexpr float kHighest = 0x1.8p4f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1.fffff6p-1f, 0x1.fffdc6p-2f, -0x1.555a8p-3f, 0x1.573a1ap-5f,
                  -0x1.0f9f9ep-7f);
  }
};

// Fitted to 2^-57.8.
template <>
struct SigmoidTable<double, Tier::precise> {
  static constexpr double kLog2E = 0x1.71547652b82fep0;
  static constexpr double kLn2High = 0x1.62e42fefa39efp-1;
  static constexpr double kLn2Low = 0x1.abc9e3b39803fp-56;
  static constexpr double kLowest = -0x1.62e42fefa39efp9;
  static constexpr double kHighest = 0x1.a8p5;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1p0, 0x1.000000000000bp-1, -0x1.5555555555516p-3, 0x1.55555555502ap-5,
                  -0x1.111111112104fp-7, 0x1.6c16c1852bd57p-10, -0x1.a01a014d7eb2cp-13,
                  0x1.a01997c781239p-16, -0x1.71ded8e51b919p-19, 0x1.28af40da0deb7p-22,
                  -0x1.adf5d267752e8p-26);
  }
};

// Fitted to 2^-16.8.
template <>
struct SigmoidTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.cp3f;
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.9d1c94p-1f, -0x1.e0429ap-6f, 0x1.9782f2p-11f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, 0x1.57c85p-1f, -0x1.8057ccp-1f, 0x1.1eec48p-8f, -0x1.d8a648p-10f);
  }
};

template <class Lane, Tier kTier>
struct GeluTable;

// Fitted to 2^-25.5.
template <>
struct GeluTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1.a8997ep3f;
  static constexpr float kStep = 0x1.62e43p0f;
  static constexpr float kSlope = 0x1.40d974p1f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1p-1f, 0x1.fffff4p-4f, -0x1.555482p-6f, 0x1.555e46p-9f, -0x1.12409ep-12f,
                  0x1.66875p-16f);
  }
  template <class V>
  static VECACT_INLINE V n(V x) {
    return horner(x, 0x1.d348dep-1f, 0x1.92b452p-2f, 0x1.71f1bcp-4f, 0x1.39eac8p-7f);
  }
  template <class V>
  static VECACT_INLINE V m(V x) {
    return horner(x, 0x1.d434cp-1f, 0x1.d3d792p-3f, 0x1.87da62p-6f);
  }
};

// Fitted to 2^-54.1.
template <>
struct GeluTable<double, Tier::precise> {
  static constexpr double kLimit = 0x1.2d450e91c64b3p5;
  static constexpr double kStep = 0x1.62e42fefa39efp0;
  static constexpr double kSlope = 0x1.40d931ff622fap1;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1p-1, 0x1.000000000000cp-3, -0x1.55555555555a7p-6, 0x1.555555554ffbp-9,
                  -0x1.111111110b1fp-12, 0x1.6c16c185af631p-16, -0x1.a01a01aa0af26p-20,
                  0x1.a019969b2aea5p-24, -0x1.71de27ad797ep-28, 0x1.28b032497e6c1p-32,
                  -0x1.aef1ee83458b1p-37);
  }
  template <class V>
  static VECACT_INLINE V n(V x) {
    return horner(x, 0x1.b89d42697c041p0, 0x1.764770917f0bbp0, 0x1.96dd5a7dc66fap-1,
                  0x1.36e7604af8ccfp-2, 0x1.5bb6b52d9f222p-4, 0x1.200508c4a993fp-6,
                  0x1.5da47da5a10e4p-9, 0x1.2b16afffe10e5p-12, 0x1.485eef125b95cp-16,
                  0x1.64c0515fba13bp-21);
  }
  template <class V>
  static VECACT_INLINE V m(V x) {
    return horner(x, 0x1.44063a08bb86cp1, 0x1.a12b7d74c91ep0, 0x1.5c22ae9dcf93ep-1,
                  0x1.9969300f45705p-3, 0x1.5d66c7dc17ba7p-5, 0x1.afc80b77b02a3p-8,
                  0x1.751afdf22fac9p-11, 0x1.9b8d434c9f814p-15, 0x1.bf1f1279882e4p-20);
  }
};

// Fitted to 2^-17.3.
template <>
struct GeluTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.4ff2fep2f;
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.8be33p-1f, -0x1.18ab54p-3f, -0x1.139c74p-6f, 0x1.f35502p-9f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, -0x1.fc14a8p-1f, -0x1.ff0d08p-1f, -0x1.6b3c48p-9f);
  }
};

// Fitted to 2^-18.8.
template <>
struct GeluTable<float, Tier::f16> {
  static constexpr int kHeadroom = 0;
  static constexpr float kLimit = 0x1.8p2f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, -0x1.ffff9ap-1f, -0x1.26b594p0f, -0x1.d5a54cp-2f, -0x1.b7f09p-5f,
                  0x1.110776p-7f, -0x1.c815b2p-11f, 0x1.af0d48p-15f, -0x1.393a8p-20f);
  }
};

// Fitted to 2^-15.5.
template <>
struct GeluTable<float, Tier::bf16> {
  static constexpr int kHeadroom = 4;
  static constexpr float kLimit = 0x1.a66666p3f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, 0x1.7fff08p1f, -0x1.26a786p0f, -0x1.d5c56p-2f, -0x1.ba3e2p-5f, 0x1.1c696cp-7f,
                  -0x1.0c74fp-10f, 0x1.60c1bep-14f, -0x1.2e2b4p-18f, 0x1.2d5b5p-23f,
                  -0x1.08569cp-29f);
  }
};

template <class Lane, Tier kTier>
struct GeluTanhTable;

// Fitted to 2^-23.1.
template <>
struct GeluTanhTable<float, Tier::precise> {
  static constexpr int kHeadroom = 4;
  static constexpr float kLimit = 0x1.44c9b2p3f;
  static constexpr float kStep = 0x1.36ep3f;
  static constexpr float kShift = 0x1.65d978p4f;
  static constexpr float kStretch = 0x1.450148p-14f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.243f2p0f, 0x1.4d9e92p-5f, 0x1.fbd9b2p-11f, 0x1.2385c2p-16f,
                  0x1.073952p-22f);
  }
};

// Fitted to 2^-57.2.
template <>
struct GeluTanhTable<double, Tier::precise> {
  static constexpr int kHeadroom = 5;
  static constexpr double kLimit = 0x1.5302e4dd87852p4;
  static constexpr double kStep = 0x1.36d9d5484cp3;
  static constexpr double kShift = 0x1.65d25eb2d5b8p4;
  static constexpr double kStretch = -0x1.e9c4dd9556d0ap-28;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.2444f2c7cb3c1p1, 0x1.4dad5c69a8043p-4, 0x1.fbef7a89cf744p-10,
                  0x1.21f2fa8b4058p-15, 0x1.08d2976fcf6d8p-21, 0x1.931f5fddb57bp-28,
                  0x1.06fdea7de10acp-34, 0x1.2c40285a7bb38p-41, 0x1.30b603fc6765p-48,
                  0x1.170b0ff00faffp-55, 0x1.cac0906d557ffp-63);
  }
};

// Fitted to 2^-17.1.
template <>
struct GeluTanhTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.5p2f;
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.a0936ap-1f, -0x1.c5b1aap-4f, -0x1.7a382ep-6f, 0x1.b2f544p-9f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, -0x1.1b6dap-10f, -0x1.072172p0f, -0x1.0e72c4p0f);
  }
};

// Fitted to 2^-24.0.
template <>
struct GeluTanhTable<float, Tier::f16> {
  static constexpr int kHeadroom = 0;
  static constexpr float kLimit = 0x1.40feaep3f;
  static constexpr float kLinear = -0x1.26aec2p1f;
  static constexpr float kCubic = -0x1.a5a7dp-4f;
};

// Fitted to 2^-24.0.
template <>
struct GeluTanhTable<float, Tier::bf16> {
  static constexpr int kHeadroom = 4;
  static constexpr float kLimit = 0x1.44c9b2p3f;
  static constexpr float kLinear = -0x1.26aec2p1f;
  static constexpr float kCubic = -0x1.a5a7dp-4f;
};

template <class Lane, Tier kTier>
struct SnakeTable;

// Fitted to 2^-25.0.
template <>
struct SnakeTable<float, Tier::precise> {
  static constexpr float kInversePi = 0x1.45f306p-2f;
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.3bd3cap1f, -0x1.03c0a4p1f, 0x1.556bdcp-1f, -0x1.cb0d74p-4f);
  }
};

// Fitted to 2^-56.7.
template <>
struct SnakeTable<double, Tier::precise> {
  static constexpr double kInversePi = 0x1.45f306dc9c883p-2;
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.3bd3cc9be45dep1, -0x1.03c1f081b5adap1, 0x1.55d3c7e3cbf2p-1,
                  -0x1.e1f5068836f05p-4, 0x1.a6d1f1edf87f5p-7, -0x1.f9d30d3afa026p-11,
                  0x1.b6b59b66f9cf2p-15, -0x1.18b91d0f85d6ep-19);
  }
};

// Fitted to 2^-17.8.
template <>
struct SnakeTable<float, Tier::fast> {
  static constexpr float kInversePi = 0x1.45f306p-2f;
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.3bd1b6p1f, -0x1.03594p1f, 0x1.42e4c8p-1f);
  }
};

}  // namespace vecact::detail

#endif  // VECACT_DETAIL_COEFFICIENTS_H_
