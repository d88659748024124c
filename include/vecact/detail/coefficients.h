// Written by tools/coefficients/generate.py, which says what each number means. Do not edit.
//
// "Fitted to" is a table's own error in exact arithmetic. docs/accuracy.md has the kernels' errors.
#ifndef VECACT_DETAIL_COEFFICIENTS_H_
#define VECACT_DETAIL_COEFFICIENTS_H_

#include <vecact/detail/lanes.h>

#include <array>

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

// Fitted to 2^-22.8.
template <>
struct GeluTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1.a8997ep3f;
  static constexpr float kStep = 0x1.62e43p0f;
  static constexpr float kSlope = 0x1.40d974p1f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1.fffffap-2f, 0x1.fffd9p-4f, -0x1.5557dap-6f, 0x1.574abp-9f,
                  -0x1.10d378p-12f);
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
    return horner(x, -0x1p-1, 0x1.000000000000ep-3, -0x1.55555555555bdp-6, 0x1.555555554f5eep-9,
                  -0x1.11111111050d2p-12, 0x1.6c16c1878e967p-16, -0x1.a01a01cd23d27p-20,
                  0x1.a019920c11c27p-24, -0x1.71ddd58c3bc0bp-28, 0x1.28b40a3f81b12p-32,
                  -0x1.af78808a14019p-37);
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
struct GeluPiecesTable;

// Fitted to 2^-22.7.
template <>
struct GeluPiecesTable<float, Tier::precise> {
  static constexpr int kHeadroom = 8;
  static constexpr float kLimit = 0x1.ad531ap3f;
  static constexpr float kDensity = 0x1.27c1fp1f;
  alignas(64) static constexpr std::array<float, 32> kCentre = {
      0x0p0f,        0x1.bb29a6p-2f, 0x1.bb2c1ep-1f, 0x1.4c608ep0f, 0x1.bb2abap0f, 0x1.14f9c6p1f,
      0x1.4c5d7ap1f, 0x1.83c41cp1f,  0x1.bb2bp1f,    0x1.f28e4ep1f, 0x1.14f828p2f, 0x1.30ac92p2f,
      0x1.4c5eecp2f, 0x1.681362p2f,  0x1.83c57p2f,   0x1.9f77eap2f, 0x1.bb299ep2f, 0x1.d6ddeep2f,
      0x1.f28e8ep2f, 0x1.071f5ap3f,  0x1.14fa88p3f,  0x1.22d278p3f, 0x1.30ac7cp3f, 0x1.3e865ep3f,
      0x1.4c5e0ap3f, 0x1.5a388cp3f,  0x1.6812bcp3f,  0x1.75ed2cp3f, 0x1.83c35ap3f, 0x1.919f78p3f,
      0x1.9f78fap3f, 0x0p0f};
  alignas(64) static constexpr std::array<float, 32> kValue = {
      0x1p7f,           0x1.549224p6f,   0x1.8c01c4p5f,   0x1.8da7c8p4f,    0x1.55baf2p3f,
      0x1.f349ccp1f,    0x1.348362p0f,   0x1.4127b8p-2f,  0x1.18d9bap-4f,   0x1.9bee18p-7f,
      0x1.f9b3fep-10f,  0x1.0326a4p-12f, 0x1.bbaedap-16f, 0x1.3c85fcp-19f,  0x1.78aceap-23f,
      0x1.754a7cp-27f,  0x1.340f84p-31f, 0x1.a69a74p-36f, 0x1.e30a3ep-41f,  0x1.cb44dep-46f,
      0x1.69da1ep-51f,  0x1.db8a5ap-57f, 0x1.030e86p-62f, 0x1.d50856p-69f,  0x1.61af92p-75f,
      0x1.b97052p-82f,  0x1.c9b36cp-89f, 0x1.89e29ep-96f, 0x1.1b329cp-103f, 0x1.4f1e5p-111f,
      0x1.4a7a36p-119f, 0x0p0f};
  alignas(64) static constexpr std::array<float, 32> kPower1 = {
      -0x1.26aec2p0f, -0x1.9368e2p0f, -0x1.05f552p1f, -0x1.46a9dep1f, -0x1.8ab142p1f,
      -0x1.d131eap1f, -0x1.0cc66cp2f, -0x1.31a9bp2f,  -0x1.5716f6p2f, -0x1.7ceccp2f,
      -0x1.a315b8p2f, -0x1.c9866p2f,  -0x1.f02a26p2f, -0x1.0b7e7p3f,  -0x1.1ef83cp3f,
      -0x1.328166p3f, -0x1.4616aap3f, -0x1.59b87cp3f, -0x1.6d60d2p3f, -0x1.8110a8p3f,
      -0x1.94cbb2p3f, -0x1.a88804p3f, -0x1.bc4c76p3f, -0x1.d01542p3f, -0x1.e3dee8p3f,
      -0x1.f7b02cp3f, -0x1.05c214p4f, -0x1.0fadacp4f, -0x1.19977ep4f, -0x1.2386b8p4f,
      -0x1.2d751ep4f, 0x0p0f};
  alignas(64) static constexpr std::array<float, 32> kPower2 = {
      -0x1.d63ef4p-2f, -0x1.0a0c54p-1f, -0x1.21b85ep-1f, -0x1.33756cp-1f, -0x1.40aa86p-1f,
      -0x1.4a871ep-1f, -0x1.51f408p-1f, -0x1.579bfap-1f, -0x1.5bf8cp-1f,  -0x1.5f6138p-1f,
      -0x1.6213ccp-1f, -0x1.643d7cp-1f, -0x1.65fe42p-1f, -0x1.676e32p-1f, -0x1.689ebcp-1f,
      -0x1.699d48p-1f, -0x1.6a73d8p-1f, -0x1.6b2a3ep-1f, -0x1.6bc65p-1f,  -0x1.6c4cd4p-1f,
      -0x1.6cc1ap-1f,  -0x1.6d276ep-1f, -0x1.6d80cap-1f, -0x1.6dcf94p-1f, -0x1.6e1556p-1f,
      -0x1.6e5376p-1f, -0x1.6e8af2p-1f, -0x1.6ebcbap-1f, -0x1.6ee97ap-1f, -0x1.6f11f6p-1f,
      -0x1.6f369ep-1f, 0x0p0f};
  alignas(64) static constexpr std::array<float, 32> kPower3 = {
      -0x1.ad62b4p-5f,  -0x1.4e55eep-5f,  -0x1.f8e626p-6f,  -0x1.787204p-6f,
      -0x1.18674p-6f,   -0x1.a4534p-7f,   -0x1.3e3f1cp-7f,  -0x1.e7d8bap-8f,
      -0x1.7acb82p-8f,  -0x1.29fd04p-8f,  -0x1.dac2a6p-9f,  -0x1.7ec59ep-9f,
      -0x1.38253p-9f,   -0x1.0138eep-9f,  -0x1.ac0996p-10f, -0x1.672b6p-10f,
      -0x1.301edcp-10f, -0x1.03719cp-10f, -0x1.bdce84p-11f, -0x1.821074p-11f,
      -0x1.4f7b52p-11f, -0x1.258dfep-11f, -0x1.0210fp-11f,  -0x1.c83432p-12f,
      -0x1.953b34p-12f, -0x1.68a0c2p-12f, -0x1.44265ep-12f, -0x1.2256bap-12f,
      -0x1.05819p-12f,  -0x1.da2054p-13f, -0x1.af6b28p-13f, 0x0p0f};
  alignas(64) static constexpr std::array<float, 32> kPower4 = {
      0x1.c2c3cep-8f,  0x1.a009b8p-8f,  0x1.51f56ap-8f,  0x1.01166ap-8f,  0x1.7abedp-9f,
      0x1.1366c6p-9f,  0x1.9067ap-10f,  0x1.245204p-10f, 0x1.af147ep-11f, 0x1.417364p-11f,
      0x1.e569b4p-12f, 0x1.72ff7ap-12f, 0x1.1e84eap-12f, 0x1.bed572p-13f, 0x1.612a2p-13f,
      0x1.1c508ap-13f, 0x1.ca0dbap-14f, 0x1.73cd26p-14f, 0x1.31b45p-14f,  0x1.f0822ap-15f,
      0x1.aaecd8p-15f, 0x1.67b40ep-15f, 0x1.29ce7ap-15f, 0x1.f8f34ap-16f, 0x1.b44f7ap-16f,
      0x1.8b220cp-16f, 0x1.3cb31ap-16f, 0x1.28efdep-16f, 0x1.01c2c2p-16f, 0x1.b70a58p-17f,
      0x1.85b4bap-17f, 0x0p0f};
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.62e41ep-1f, 0x1.ebf97cp-3f, 0x1.c6c2dep-5f, 0x1.3cffaap-7f,
                  0x1.56ead2p-10f);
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
