// Written by tools/coefficients/generate.py, which says what each number means. Do not edit.
//
// "Fitted to" is a table's own error in exact arithmetic. docs/accuracy.md has the kernels' errors.
#pragma once

#include <vecact/detail/math/lanes.h>

#include <array>

namespace vecact::detail {

template <class Lane, Tier kTier>
struct Exp2Table;

// Fitted to 2^-18.4.
template <>
struct Exp2Table<float, Tier::coarse> {
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.62e12cp-1f, 0x1.ec0374p-3f, 0x1.c9fc76p-5f, 0x1.3a03d2p-7f);
  }
  template <class V>
  static VECACT_INLINE V from_floor(V x) {
    return horner(x, 0x1.62d6c6p-1f, 0x1.ee2452p-3f, 0x1.abf868p-5f, 0x1.b7f72ap-7f);
  }
};

template <class Lane, Tier kTier>
struct ExpTable;

// Fitted to 2^-23.4.
template <>
struct ExpTable<float, Tier::precise> {
  static constexpr float kLog2E = 0x1.715476p0f;
  static constexpr float kLn2High = 0x1.62e43p-1f;
  static constexpr float kLn2Low = -0x1.05c61p-29f;
  static constexpr float kLowest = -0x1.601e68p6f;
  static constexpr float kHighest = 0x1.6395a2p6f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.fffff6p-1f, 0x1.fffdc6p-2f, 0x1.555a8p-3f, 0x1.573a1ap-5f, 0x1.0f9f9ep-7f);
  }
  template <class V>
  static VECACT_INLINE V from_floor(V x) {
    return horner(x, 0x1.000064p0f, 0x1.ffde24p-2f, 0x1.572706p-3f, 0x1.40005p-5f, 0x1.7e61c6p-7f);
  }
  template <class V>
  static VECACT_INLINE V past_linear(V x) {
    return horner(x, 0x1.fffffep-2f, 0x1.5554bp-3f, 0x1.555716p-5f, 0x1.12278ep-7f,
                  0x1.6b7334p-10f);
  }
};

// Fitted to 2^-57.8.
template <>
struct ExpTable<double, Tier::precise> {
  static constexpr double kLog2E = 0x1.71547652b82fep0;
  static constexpr double kLn2High = 0x1.62e42fefa39efp-1;
  static constexpr double kLn2Low = 0x1.abc9e3b39803fp-56;
  static constexpr double kLowest = -0x1.628b76e3a7b61p9;
  static constexpr double kHighest = 0x1.62fa5e32a2993p9;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1p0, 0x1.000000000000bp-1, 0x1.5555555555516p-3, 0x1.55555555502ap-5,
                  0x1.111111112104fp-7, 0x1.6c16c1852bd57p-10, 0x1.a01a014d7eb2cp-13,
                  0x1.a01997c781239p-16, 0x1.71ded8e51b919p-19, 0x1.28af40da0deb7p-22,
                  0x1.adf5d267752e8p-26);
  }
  template <class V>
  static VECACT_INLINE V from_floor(V x) {
    return horner(x, 0x1.0000000000004p0, 0x1.ffffffffffa8ap-2, 0x1.5555555569e82p-3,
                  0x1.5555555088141p-5, 0x1.111111b6e03a1p-7, 0x1.6c16a56ef9065p-10,
                  0x1.a01d16059fa27p-13, 0x1.9fe0a5721ba84p-16, 0x1.7498e8baeba2cp-19,
                  0x1.131f0f20b9fc7p-22, 0x1.2f3042b16da69p-25);
  }
  template <class V>
  static VECACT_INLINE V past_linear(V x) {
    return horner(x, 0x1p-1, 0x1.5555555555559p-3, 0x1.555555555554dp-5, 0x1.111111110f65ap-7,
                  0x1.6c16c16c1aaefp-10, 0x1.a01a01afffddap-13, 0x1.a01a018e12776p-16,
                  0x1.71ddf81be164cp-19, 0x1.27e5133abd198p-22, 0x1.af5f1188ccd7cp-26,
                  0x1.1f1a23f666821p-29);
  }
};

template <class Lane, Tier kTier>
struct SigmoidTable;

template <>
struct SigmoidTable<float, Tier::precise> {
  static constexpr float kLowest = -0x1.62e43p6f;
  static constexpr float kHighest = 0x1p6f;
};

template <>
struct SigmoidTable<double, Tier::precise> {
  static constexpr double kLowest = -0x1.62e42fefa39efp9;
  static constexpr double kHighest = 0x1p6;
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
struct SiluTable;

// Fitted to 2^-23.4.
template <>
struct SiluTable<float, Tier::precise> {
  static constexpr int kHeadroom = 26;
  static constexpr float kLimit = 0x1.a834c2p6f;
  static constexpr float kLowest = -0x1.6f6d56p6f;
  static constexpr float kHighest = 0x1.62e43p5f;
  static constexpr float kSlope = -0x1.715476p0f;
  static constexpr float kStepHigh = 0x1.62e4p-1f;
  static constexpr float kStepLow = 0x1.7f7d1cp-20f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.fffff6p25f, 0x1.fffdc6p24f, 0x1.555a8p23f, 0x1.573a1ap21f, 0x1.0f9f9ep19f);
  }
};

// Fitted to 2^-57.8.
template <>
struct SiluTable<double, Tier::precise> {
  static constexpr int kHeadroom = 26;
  static constexpr double kLimit = 0x1.6b8e421b3d5d9p9;
  static constexpr double kLowest = -0x1.657bfcf5db0ccp9;
  static constexpr double kHighest = 0x1.62e42fefa39efp5;
  static constexpr double kSlope = -0x1.71547652b82fep0;
  static constexpr double kStepHigh = 0x1.62e42fefa38p-1;
  static constexpr double kStepLow = 0x1.ef35793c7673p-45;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1p26, 0x1.000000000000bp25, 0x1.5555555555516p23, 0x1.55555555502ap21,
                  0x1.111111112104fp19, 0x1.6c16c1852bd57p16, 0x1.a01a014d7eb2cp13,
                  0x1.a01997c781239p10, 0x1.71ded8e51b919p7, 0x1.28af40da0deb7p4,
                  0x1.adf5d267752e8p0);
  }
};

// Fitted to 2^-18.0.
template <>
struct SiluTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1p4f;
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.469e6p-1f, -0x1.09255ap-5f, 0x1.9be25p-11f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, 0x1.18ba8p0f, -0x1.411692p0f, -0x1.9d5c9cp-7f, -0x1.e84924p-12f);
  }
};

template <class Lane, Tier kTier>
struct SiluPiecesTable;

// Fitted to 2^-18.3.
template <>
struct SiluPiecesTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.04325cp4f;
  static constexpr float kDensity = 0x1.e8p0f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{0x1.000002p-1f,  0x1.002268p-1f,  0x1.0307bap-1f,  0x1.0c4ef2p-1f,  0x1.15cd8p-1f,
        0x1.13b5e2p-1f,  0x1.00f846p-1f,  0x1.c25294p-2f,  0x1.76a1fcp-2f,  0x1.2b1d5cp-2f,
        0x1.ce8b52p-3f,  0x1.5cb41cp-3f,  0x1.019abcp-3f,  0x1.76567ep-4f,  0x1.0c39c2p-4f,
        0x1.7bd7dep-5f,  0x1.0a310cp-5f,  0x1.71b682p-6f,  0x1.fd59b4p-7f,  0x1.5c517p-7f,
        0x1.d942fep-8f,  0x1.3f95e8p-8f,  0x1.ad40c6p-9f,  0x1.1ed254p-9f,  0x1.7d83d4p-10f,
        0x1.f947b2p-11f, 0x1.4d4164p-11f, 0x1.b5f3b2p-12f, 0x1.1ec416p-12f, 0x1.7650d2p-13f,
        0x1.e7190ap-14f, 0x0p0f},
       {-0x1.00018p-2f,   -0x1.0228bp-2f,   -0x1.1723b2p-2f,  -0x1.41a172p-2f,
        -0x1.6172ecp-2f,  -0x1.5cd6a2p-2f,  -0x1.3631b6p-2f,  -0x1.fc8722p-3f,
        -0x1.88eb3cp-3f,  -0x1.230ebap-3f,  -0x1.a2511ep-4f,  -0x1.25f8b2p-4f,
        -0x1.963f4ep-5f,  -0x1.15041ap-5f,  -0x1.75c8e6p-6f,  -0x1.f3ec2ap-7f,
        -0x1.4bd114p-7f,  -0x1.b5a0f6p-8f,  -0x1.1ef32p-8f,   -0x1.76651ep-9f,
        -0x1.e64352p-10f, -0x1.3a797ep-10f, -0x1.95386ep-11f, -0x1.042cbep-11f,
        -0x1.4d083cp-12f, -0x1.a90a0ep-13f, -0x1.0e7e58p-13f, -0x1.5768dep-14f,
        -0x1.b2f372p-15f, -0x1.12d6ap-15f,  -0x1.5a9cd4p-16f, 0x0p0f},
       {0x1.82727ep-14f, 0x1.77d456p-8f,  0x1.f95612p-6f,  0x1.00e632p-4f,  0x1.482faep-4f,
        0x1.41906cp-4f,  0x1.0c5f92p-4f,  0x1.957e46p-5f,  0x1.1faf8p-5f,   0x1.8812f6p-6f,
        0x1.043092p-6f,  0x1.53381ep-7f,  0x1.b4c54ap-8f,  0x1.16a876p-8f,  0x1.612706p-9f,
        0x1.bd2e7ap-10f, 0x1.1762dap-10f, 0x1.5d68acp-11f, 0x1.b3a1d2p-12f, 0x1.0ed574p-12f,
        0x1.4ff368p-13f, 0x1.9fd45ep-14f, 0x1.00d9a8p-14f, 0x1.3cbdap-15f,  0x1.85f5f8p-16f,
        0x1.df631ep-17f, 0x1.264074p-17f, 0x1.68c354p-18f, 0x1.b9c70ap-19f, 0x1.0e3086p-19f,
        0x1.4a25cp-20f,  0x0p0f},
       {0x1.4e99aap-6f,   0x1.f21d8p-7f,    0x1.392b9ep-8f,   -0x1.c2442p-9f,
        -0x1.b6a3eap-8f,  -0x1.aa5a3ap-8f,  -0x1.489c4cp-8f,  -0x1.c3ad5ep-9f,
        -0x1.237eecp-9f,  -0x1.6af968p-10f, -0x1.baa694p-11f, -0x1.0aa112p-11f,
        -0x1.3ee6fep-12f, -0x1.7bce5p-13f,  -0x1.c3347ap-14f, -0x1.0b9d34p-14f,
        -0x1.3d2b38p-15f, -0x1.77b3cap-16f, -0x1.bce63cp-17f, -0x1.075f1ap-17f,
        -0x1.37c95p-18f,  -0x1.71139ap-19f, -0x1.b4e03p-20f,  -0x1.028eeep-20f,
        -0x1.320afep-21f, -0x1.6a3e92p-22f, -0x1.acc394p-23f, -0x1.fb7f16p-24f,
        -0x1.2c579p-24f,  -0x1.637da4p-25f, -0x1.a4c3e6p-26f, 0x0p0f}}};
};

template <class Lane, Tier kTier>
struct GeluQuickTable;

// Fitted to 2^-23.4.
template <>
struct GeluQuickTable<float, Tier::precise> {
  static constexpr int kHeadroom = 26;
  static constexpr float kLimit = 0x1.f27ac2p5f;
  static constexpr float kLowest = -0x1.ad3b62p5f;
  static constexpr float kHighest = 0x1.a10754p4f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kStepHigh = 0x1.a108p-2f;
  static constexpr float kStepLow = -0x1.58979p-19f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.b3b63ep26f, 0x1.72c8dcp26f, 0x1.a4bf32p25f, 0x1.6805fp24f, 0x1.e53828p22f);
  }
};

// Fitted to 2^-57.5.
template <>
struct GeluQuickTable<double, Tier::precise> {
  static constexpr int kHeadroom = 26;
  static constexpr double kLimit = 0x1.ab35c17f5eabfp8;
  static constexpr double kLowest = -0x1.a3c340066ca6fp8;
  static constexpr double kHighest = 0x1.a10753b4384c1p4;
  static constexpr double kSlope = -0x1.3a4cbdc7ee26bp1;
  static constexpr double kStepHigh = 0x1.a10753b4388p-2;
  static constexpr double kStepLow = -0x1.9f5fd471aef98p-45;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.b3b645a1cac08p26, 0x1.72ca793576049p26, 0x1.a4b95dd748d2p25,
                  0x1.66094456ac855p24, 0x1.e78088e08b076p22, 0x1.149380ede34c3p21,
                  0x1.0cfd76d66fd55p19, 0x1.c9d1c205829bdp16, 0x1.5a51199267ccap14,
                  0x1.d8cd8987091e9p11, 0x1.24000053b5d2bp9);
  }
};

// Fitted to 2^-18.0.
template <>
struct GeluQuickTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.2cd294p3f;
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.469e6p-1f, -0x1.c3474p-5f, 0x1.2a496ep-9f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, 0x1.18ba8p0f, -0x1.411692p0f, -0x1.9d5c9cp-7f, -0x1.e84924p-12f);
  }
};

template <class Lane, Tier kTier>
struct GeluQuickPiecesTable;

// Fitted to 2^-19.1.
template <>
struct GeluQuickPiecesTable<float, Tier::fast> {
  static constexpr float kLimit = 0x1.31c10cp3f;
  static constexpr float kDensity = 0x1.9f49bap1f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{0x1.000002p-1f,  0x1.002268p-1f, 0x1.0307bap-1f,  0x1.0c4ef2p-1f,  0x1.15cd8p-1f,
        0x1.13b5e2p-1f,  0x1.00f844p-1f, 0x1.c25294p-2f,  0x1.76a1fcp-2f,  0x1.2b1d5cp-2f,
        0x1.ce8b5p-3f,   0x1.5cb41ap-3f, 0x1.019abcp-3f,  0x1.76567cp-4f,  0x1.0c39cp-4f,
        0x1.7bd7dcp-5f,  0x1.0a310ap-5f, 0x1.71b68p-6f,   0x1.fd59b2p-7f,  0x1.5c516cp-7f,
        0x1.d942fap-8f,  0x1.3f95e6p-8f, 0x1.ad40c4p-9f,  0x1.1ed252p-9f,  0x1.7d83dp-10f,
        0x1.f947aep-11f, 0x1.4d416p-11f, 0x1.b5f3aep-12f, 0x1.1ec412p-12f, 0x1.7650cep-13f,
        0x1.e71904p-14f, 0x0p0f},
       {-0x1.b3b8d4p-2f,  -0x1.b762f4p-2f, -0x1.db1868p-2f,  -0x1.11b52ap-1f,  -0x1.2cc8f8p-1f,
        -0x1.28dc8ap-1f,  -0x1.07f9a6p-1f, -0x1.b0c1d8p-2f,  -0x1.4e5fbep-2f,  -0x1.ef6142p-3f,
        -0x1.63fcd4p-3f,  -0x1.f456e2p-4f, -0x1.59b76ap-4f,  -0x1.d77b32p-5f,  -0x1.3e173ep-5f,
        -0x1.a96f1cp-6f,  -0x1.1a604p-6f,  -0x1.746c0ap-7f,  -0x1.e8636cp-8f,  -0x1.3e9c2ep-8f,
        -0x1.9dcf4ap-9f,  -0x1.0b9e2ap-9f, -0x1.58d7b2p-10f, -0x1.bad14p-11f,  -0x1.1b690ap-11f,
        -0x1.69b558p-12f, -0x1.cc614p-13f, -0x1.243dd6p-13f, -0x1.7224a8p-14f, -0x1.d3c65cp-15f,
        -0x1.26f79ep-15f, 0x0p0f},
       {0x1.1817e2p-12f, 0x1.102db2p-6f,  0x1.6df718p-4f,  0x1.7417ep-3f,   0x1.db587cp-3f,
        0x1.d1c10ep-3f,  0x1.84b658p-3f,  0x1.25a89ap-3f,  0x1.a0af34p-4f,  0x1.1bf0c2p-4f,
        0x1.78dbfap-5f,  0x1.eb5362p-6f,  0x1.3c4f4ep-6f,  0x1.939bdep-7f,  0x1.ff81b2p-8f,
        0x1.4266ap-8f,   0x1.94a9d2p-9f,  0x1.fa15ap-10f,  0x1.3b7c36p-10f, 0x1.8846b2p-11f,
        0x1.e6977cp-12f, 0x1.2d24e6p-12f, 0x1.7405b8p-13f, 0x1.cac48ep-14f, 0x1.1a68fp-14f,
        0x1.5b2c32p-15f, 0x1.aa31dap-16f, 0x1.0543cep-16f, 0x1.3fef86p-17f, 0x1.8757dp-18f,
        0x1.de2fa2p-19f, 0x0p0f},
       {0x1.9c6bd2p-4f,   0x1.32fc32p-4f,   0x1.820296p-6f,   -0x1.157f2p-6f,
        -0x1.0e54f4p-5f,  -0x1.06c244p-5f,  -0x1.950ab2p-6f,  -0x1.165dcap-6f,
        -0x1.674b8p-7f,   -0x1.bf660cp-8f,  -0x1.10cdaep-8f,  -0x1.48a4fap-9f,
        -0x1.89136ep-10f, -0x1.d4252p-11f,  -0x1.16134ap-11f, -0x1.49dbbep-12f,
        -0x1.86f066p-13f, -0x1.cf1644p-14f, -0x1.123076p-14f, -0x1.44a108p-15f,
        -0x1.804e04p-16f, -0x1.c6eb88p-17f, -0x1.0d3e8cp-17f, -0x1.3eb244p-18f,
        -0x1.7939acp-19f, -0x1.be7fb6p-20f, -0x1.083ebap-20f, -0x1.38c476p-21f,
        -0x1.7232d4p-22f, -0x1.b62ca2p-23f, -0x1.0350bep-23f, 0x0p0f}}};
};

template <class Lane, Tier kTier>
struct TanhTable;

// Fitted to 2^-24.1.
template <>
struct TanhTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1.2b7088p3f;
  static constexpr float kStep = -0x1.62e43p-2f;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.554feep-2f, 0x1.0c817ep-3f);
  }
  template <class V>
  static VECACT_INLINE V up_to_one(V x) {
    return horner(x, -0x1.55553cp-2f, 0x1.110be6p-3f, -0x1.b96288p-5f, 0x1.600bd8p-6f,
                  -0x1.04676p-7f, 0x1.2db7f2p-9f, -0x1.7807f8p-12f);
  }
};

// Fitted to 2^-56.2.
template <>
struct TanhTable<double, Tier::precise> {
  static constexpr double kLimit = 0x1.3687a9f1af2b1p4;
  static constexpr double kStep = -0x1.62e42fefa39efp-2;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.55555555554bdp-2, 0x1.11111110e0d3fp-3, -0x1.ba1ba11751047p-5,
                  0x1.664eca215bc66p-6, -0x1.223c85d389072p-7, 0x1.c3870d2108971p-9);
  }
  template <class V>
  static VECACT_INLINE V up_to_one(V x) {
    return horner(x, -0x1.555555555551p-2, 0x1.111111110d86dp-3, -0x1.ba1ba1b813d15p-5,
                  0x1.664f4836fea4bp-6, -0x1.226e2ec5718fp-7, 0x1.d6d3107cebb6bp-9,
                  -0x1.7d9bd01e1f6f6p-10, 0x1.352153816cfdap-11, -0x1.f3372fe6616b9p-13,
                  0x1.8d7d94549f063p-14, -0x1.2eb98d6a5774fp-15, 0x1.9e21550583149p-17,
                  -0x1.cb070b1a9ce99p-19, 0x1.5f6ea2039ed93p-21, -0x1.0d51cece27011p-24);
  }
};

// Fitted to 2^-18.5.
template <>
struct TanhTable<float, Tier::fast> {
  template <class V>
  static VECACT_INLINE V seed(V x) {
    return horner(x, 0x1.1cac78p-1f, 0x1.ced79cp-4f);
  }
  template <class V>
  static VECACT_INLINE V square(V x) {
    return square_and_add(x, 0x1.753ec8p-2f, 0x1.042d1cp0f, -0x1.281f3ep0f, -0x1.257372p-7f);
  }
};

template <class Lane, Tier kTier>
struct TanhHalvesTable;

// Fitted to 2^-27.0.
template <>
struct TanhHalvesTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1.17ep3f;
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.dp0f, 0x1.ba4fap-5f, 0x1.b3927ep-13f);
  }
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.dp1f, 0x1.a3e936p-2f, 0x1.1f05e8p-8f, 0x1.2cbc2ap-18f);
  }
};

template <class Lane, Tier kTier>
struct TanhPiecesTable;

// Fitted to 2^-24.1.
template <>
struct TanhPiecesTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1.2057c6p3f;
  static constexpr float kDensity = 0x1.9bf43ap1f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 5> kTerms = {
      {{0x0p0f,          0x1.1f75aap-19f, 0x1.c3a2d4p-16f,  0x1.e729a4p-14f, 0x1.22543ap-12f,
        0x1.8d57e8p-12f, 0x1.f7a8d6p-15f, -0x1.532a5cp-10f, -0x1.c15f2p-8f,  -0x1.95a83ep-6f,
        -0x1.c8cecep-5f, -0x1.835042p-4f, -0x1.0c2fp-3f,    -0x1.3c08f6p-3f, -0x1.41fa3ap-3f,
        -0x1.18164p-3f,  -0x1.10d834p-4f, 0x1.48fc28p-4f,   0x1.020e1ap-2f,  0x1.ac7eb8p-2f,
        0x1.207a12p-1f,  0x1.5cd1cp-1f,   0x1.8b901p-1f,    0x1.ae7efp-1f,   0x1.d0f59ap-1f,
        0x1.eadc28p-1f,  0x1.f6e768p-1f,  0x1.fc392cp-1f,   0x1.fe7a64p-1f,  0x1.ff66eep-1f,
        0x1.ffc52ap-1f,  0x1p0f},
       {0x1p0f,          0x1.fff2fep-1f, 0x1.ffa14p-1f,  0x1.fed936p-1f,  0x1.fdc80ap-1f,
        0x1.fd38ep-1f,   0x1.fe96eap-1f, 0x1.01d2b6p0f,  0x1.0aae6ep0f,   0x1.222afap0f,
        0x1.443accp0f,   0x1.68ddc6p0f,  0x1.87015ap0f,  0x1.984658p0f,   0x1.9a50bep0f,
        0x1.8e258cp0f,   0x1.686dc2p0f,  0x1.233f52p0f,  0x1.b8b56p-1f,   0x1.3e7012p-1f,
        0x1.bd22eap-2f,  0x1.2f70aep-2f, 0x1.95ab2p-3f,  0x1.0ae15cp-3f,  0x1.1a9086p-4f,
        0x1.c87596p-6f,  0x1.646942p-7f, 0x1.0ebe94p-8f, 0x1.92077ap-10f, 0x1.24c458p-11f,
        0x1.a3593cp-13f, 0x0p0f},
       {0x1.7d3146p-17f, 0x1.dc0feep-10f, 0x1.fda49p-8f,    0x1.20ba56p-6f,   0x1.c74e4cp-6f,
        0x1.079778p-5f,  0x1.85aa58p-6f,  -0x1.ab6b32p-9f,  -0x1.5866c4p-4f,  -0x1.0b0256p-2f,
        -0x1.e6988ap-2f, -0x1.58c3c4p-1f, -0x1.a1f40ep-1f,  -0x1.c75edp-1f,   -0x1.cb8f9cp-1f,
        -0x1.b6581p-1f,  -0x1.7ae3d6p-1f, -0x1.1b5be4p-1f,  -0x1.8b0e7cp-2f,  -0x1.076644p-2f,
        -0x1.54f97p-3f,  -0x1.b04b2p-4f,  -0x1.0dd594p-4f,  -0x1.4cd474p-5f,  -0x1.422e12p-6f,
        -0x1.d26d12p-8f, -0x1.49cf6ep-9f, -0x1.c9bc3cp-11f, -0x1.38bd4cp-12f, -0x1.a5cadp-14f,
        -0x1.193f3p-15f, 0x0p0f},
       {-0x1.563e66p-2f, -0x1.662922p-2f, -0x1.806ebap-2f, -0x1.9d830ep-2f, -0x1.b42852p-2f,
        -0x1.bc2ec2p-2f, -0x1.b02abcp-2f, -0x1.8e6e16p-2f, -0x1.38649ep-2f, -0x1.3a7c6cp-3f,
        0x1.199a32p-12f, 0x1.f536d2p-4f,  0x1.98b6c8p-3f,  0x1.e0d136p-3f,  0x1.e871cep-3f,
        0x1.c78cb4p-3f,  0x1.7430a4p-3f,  0x1.fd9d32p-4f,  0x1.44b9a4p-4f,  0x1.8d439cp-5f,
        0x1.da32c8p-6f,  0x1.169e28p-6f,  0x1.43f5fep-7f,  0x1.75d554p-8f,  0x1.49f55ap-9f,
        0x1.ab2558p-11f, 0x1.11162cp-12f, 0x1.59d2c8p-14f, 0x1.b27a5p-16f,  0x1.0f210ep-17f,
        0x1.50740cp-19f, 0x0p0f},
       {0x1.44690ep-6f,   0x1.2e6e4cp-4f,   0x1.da5aeep-4f,   0x1.2c72fcp-3f,
        0x1.51822ep-3f,   0x1.5c4492p-3f,   0x1.4fa88ap-3f,   0x1.30cd76p-3f,
        0x1.db3d16p-4f,   0x1.133cbap-4f,   0x1.a6023ap-6f,   -0x1.454a46p-9f,
        -0x1.2906eap-6f,  -0x1.914b2cp-6f,  -0x1.9badacp-6f,  -0x1.7569fp-6f,
        -0x1.1db1d6p-6f,  -0x1.62cfccp-7f,  -0x1.9aadd2p-8f,  -0x1.cad5cep-9f,
        -0x1.f75004p-10f, -0x1.11634cp-10f, -0x1.2777bcp-11f, -0x1.3e7354p-12f,
        -0x1.ff6b22p-14f, -0x1.2777f8p-15f, -0x1.55257ap-17f, -0x1.89cc84p-19f,
        -0x1.c68bbcp-21f, -0x1.065572p-22f, -0x1.2ec804p-24f, 0x0p0f}}};
};

// Fitted to 2^-18.3.
template <>
struct TanhPiecesTable<float, Tier::coarse> {
  static constexpr float kLimit = 0x1.bc1d42p2f;
  static constexpr float kDensity = 0x1.0b7672p2f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{0x0p0f,           -0x1.57b2ep-19f, -0x1.2d0808p-15f, -0x1.8f8264p-13f, -0x1.4f78a2p-11f,
        -0x1.acc872p-10f, -0x1.c7e038p-9f, -0x1.a7d044p-8f,  -0x1.b758f6p-7f,  -0x1.cc6efep-6f,
        -0x1.83ecc4p-5f,  -0x1.14162p-4f,  -0x1.5512b8p-4f,  -0x1.716b66p-4f,  -0x1.5afcb8p-4f,
        -0x1.0b47b6p-4f,  -0x1.734626p-7f, 0x1.92250ap-4f,   0x1.d9091cp-3f,   0x1.786a9p-2f,
        0x1.faaccep-2f,   0x1.361adap-1f,  0x1.65597ep-1f,   0x1.8b5c9ep-1f,   0x1.b483d4p-1f,
        0x1.d7d9a8p-1f,   0x1.eb539cp-1f,  0x1.f5a144p-1f,   0x1.fae8f4p-1f,   0x1.fd8c14p-1f,
        0x1.fed62ap-1f,   0x1p0f},
       {0x1.000002p0f,  0x1.00079p0f,   0x1.003cbp0f,   0x1.00e3ep0f,   0x1.025298p0f,
        0x1.04deacp0f,  0x1.08cdacp0f,  0x1.0e474cp0f,  0x1.192158p0f,  0x1.2c03b2p0f,
        0x1.40abbep0f,  0x1.532434p0f,  0x1.5ff65ap0f,  0x1.64fac2p0f,  0x1.61874ap0f,
        0x1.5637bcp0f,  0x1.39eeacp0f,  0x1.07bba4p0f,  0x1.a4bddep-1f, 0x1.4313dp-1f,
        0x1.e26f8p-2f,  0x1.60b476p-2f, 0x1.fb7a8ap-3f, 0x1.687d92p-3f, 0x1.acffa8p-4f,
        0x1.9b4d7ap-5f, 0x1.8139e4p-6f, 0x1.623ce2p-7f, 0x1.40e31ep-8f, 0x1.1f0824p-9f,
        0x1.fbfc9p-11f, 0x0p0f},
       {-0x1.cc2da4p-16f, -0x1.db4768p-10f, -0x1.14d806p-7f,  -0x1.715334p-6f,
        -0x1.776c96p-5f,  -0x1.43ac84p-4f,  -0x1.f2d81p-4f,   -0x1.61fc5ap-3f,
        -0x1.097536p-2f,  -0x1.8810cp-2f,   -0x1.fba2f8p-2f,  -0x1.2a2ad6p-1f,
        -0x1.4529f6p-1f,  -0x1.4ea392p-1f,  -0x1.48f9c2p-1f,  -0x1.37d982p-1f,
        -0x1.11314cp-1f,  -0x1.aa6fp-2f,    -0x1.3aadb8p-2f,  -0x1.bf7332p-3f,
        -0x1.3635b4p-3f,  -0x1.a6b3eep-4f,  -0x1.1c7544p-4f,  -0x1.7b689cp-5f,
        -0x1.9d66ccp-6f,  -0x1.63eefcp-7f,  -0x1.2e690ep-8f,  -0x1.fccea6p-10f,
        -0x1.a8aeccp-11f, -0x1.602b0ep-12f, -0x1.226df4p-13f, 0x0p0f},
       {-0x1.5470ccp-2f, -0x1.4a99f6p-2f, -0x1.37df42p-2f, -0x1.1d2cd4p-2f, -0x1.f8063cp-3f,
        -0x1.ac4d36p-3f, -0x1.5af36p-3f,  -0x1.07ac46p-3f, -0x1.1ea9d8p-4f, -0x1.9f9fb6p-11f,
        0x1.a913a6p-5f,  0x1.62a2f2p-4f,  0x1.ae7a1ep-4f,  0x1.c6578p-4f,   0x1.b9f318p-4f,
        0x1.975d1cp-4f,  0x1.50e284p-4f,  0x1.e28692p-5f,  0x1.4664f2p-5f,  0x1.aacbd4p-6f,
        0x1.115762p-6f,  0x1.59ba18p-7f,  0x1.b1e53cp-8f,  0x1.0ef8bcp-8f,  0x1.0d685ep-9f,
        0x1.9f6d22p-11f, 0x1.3f850ap-12f, 0x1.eb0d36p-14f, 0x1.793364p-15f, 0x1.21b48ep-16f,
        0x1.bcfcacp-18f, 0x0p0f}}};
};

template <class Lane, Tier kTier>
struct LogTable;

// Fitted to 2^-25.1.
template <>
struct LogTable<float, Tier::precise> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V past_linear(V x) {
    return horner(x, -0x1.000014p-1f, 0x1.5555e8p-2f, -0x1.ffdde8p-3f, 0x1.9920fap-3f,
                  -0x1.5882dep-3f, 0x1.32def6p-3f, -0x1.ee8678p-4f, 0x1.bc04b2p-5f);
  }
};

// Fitted to 2^-56.8.
template <>
struct LogTable<double, Tier::precise> {
  static constexpr double kLn2 = 0x1.62e42fefa39efp-1;
  template <class V>
  static VECACT_INLINE V past_linear(V x) {
    return horner(
        x, -0x1.ffffffffffffbp-2, 0x1.55555555555c2p-2, -0x1.0000000000dcbp-2, 0x1.99999999899c6p-3,
        -0x1.55555553fdd8ap-3, 0x1.24924929e9e7dp-3, -0x1.00000077e7f9fp-3, 0x1.c71c70f0c3ceap-4,
        -0x1.99996e176e5d6p-4, 0x1.745ce35005fc3p-4, -0x1.5559822e6de12p-4, 0x1.3b1ff644e35ep-4,
        -0x1.2463cb0d58e51p-4, 0x1.1011ab97b1d44p-4, -0x1.ffef123afd3ffp-5, 0x1.f2a9e2e8449abp-5,
        -0x1.e9a5d2dffadccp-5, 0x1.9fae783cf57e5p-5, -0x1.e0e936d66c6bfp-6, 0x1.07fc6ecb0d571p-7);
  }
};

// Fitted to 2^-19.5.
template <>
struct LogTable<float, Tier::coarse> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V past_linear(V x) {
    return horner(x, -0x1.fffd26p-2f, 0x1.552f14p-2f, -0x1.009ba6p-2f, 0x1.a66d92p-3f,
                  -0x1.575472p-3f, 0x1.54ed48p-4f);
  }
};

template <class Lane, Tier kTier>
struct SoftplusTable;

// Fitted to 2^-24.8.
template <>
struct SoftplusTable<float, Tier::precise> {
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1.ffff14p-2f, 0x1.5535dep-2f, -0x1.fd1368p-3f, 0x1.884554p-3f,
                  -0x1.19af8ep-3f, 0x1.44707ap-4f, -0x1.eca398p-6f, 0x1.5fa0dap-8f);
  }
};

// Fitted to 2^-56.6.
template <>
struct SoftplusTable<double, Tier::precise> {
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(
        x, -0x1.fffffffffff9ep-2, 0x1.5555555550fb6p-2, -0x1.fffffffdd07bep-3, 0x1.9999995189f4p-3,
        -0x1.55554fb73cf72p-3, 0x1.2491fe8d2af2p-3, -0x1.fffa874bcecd3p-4, 0x1.c6f68f3ca72aep-4,
        -0x1.98d22e678bccfp-4, 0x1.712ca7bc41041p-4, -0x1.4afee02551a42p-4, 0x1.20279ed72d09ep-4,
        -0x1.d6fe189440da9p-5, 0x1.5a72694101a1fp-5, -0x1.b6090d7f8bac7p-6, 0x1.c5460dbf60e7cp-7,
        -0x1.6b156303ef22fp-8, 0x1.a20d774433a4bp-10, -0x1.31b663b3e399p-12, 0x1.a89e59982bbc4p-16);
  }
};

// Fitted to 2^-19.4.
template <>
struct SoftplusTable<float, Tier::coarse> {
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, -0x1.ffe7bcp-2f, 0x1.535b84p-2f, -0x1.e38e54p-3f, 0x1.354bdp-3f,
                  -0x1.15e732p-4f, 0x1.ddfd18p-7f);
  }
};

template <class Lane, Tier kTier>
struct MishTable;

template <>
struct MishTable<float, Tier::precise> {
  static constexpr int kHeadroom = 8;
  static constexpr float kLowest = -0x1.764caap6f;
  static constexpr float kHighest = 0x1.4p4f;
};

template <>
struct MishTable<double, Tier::precise> {
  static constexpr int kHeadroom = 11;
  static constexpr double kLowest = -0x1.665b6a677ab8p9;
  static constexpr double kHighest = 0x1.4p4;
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

template <class Lane, Tier kTier>
struct GeluPiecesTable;

// Fitted to 2^-24.1.
template <>
struct GeluPiecesTable<float, Tier::precise> {
  static constexpr float kLimit = 0x1p3f;
  static constexpr float kDensity = 0x1.cp-1f;
  static constexpr float kGrowth = 0x1.87d70ap-2f;
  alignas(64) static constexpr std::array<float, 32> kCentre = {
      0x0p0f,        0x1.9dcb7cp-1f, 0x1.665d4cp0f, 0x1.df92c4p0f, 0x1.23ee24p1f, 0x1.526f18p1f,
      0x1.7cd1a6p1f, 0x1.a4063cp1f,  0x1.c8ac88p1f, 0x1.eb3712p1f, 0x1.05fc88p2f, 0x1.159942p2f,
      0x1.248b82p2f, 0x1.32e75p2f,   0x1.40bcb4p2f, 0x1.4e1a24p2f, 0x1.5b0a3cp2f, 0x1.679794p2f,
      0x1.73ca42p2f, 0x1.7fa944p2f,  0x1.8b3b9p2f,  0x1.968656p2f, 0x1.a18e6cp2f, 0x1.ac586ep2f,
      0x1.b6e7e4p2f, 0x1.c1410ep2f,  0x1.cb66b2p2f, 0x1.d55bc4p2f, 0x1.df22dep2f, 0x1.e8be84p2f,
      0x1.f230cap2f, 0x1.fb7b3ap2f};
  alignas(64) static constexpr std::array<std::array<float, 32>, 7> kTerms = {
      {{0x1p-1f,         0x1.ad08f2p-3f,  0x1.4add4ep-4f,  0x1.f3e538p-6f,  0x1.71b84ap-7f,
        0x1.0c76fcp-8f,  0x1.7fd73cp-10f, 0x1.0ebcf6p-11f, 0x1.798732p-13f, 0x1.048958p-14f,
        0x1.6461acp-16f, 0x1.e39b7cp-18f, 0x1.45b98ep-19f, 0x1.b3e026p-21f, 0x1.21ec6cp-22f,
        0x1.7f84b2p-24f, 0x1.f8d784p-26f, 0x1.4aae3p-27f,  0x1.af50b4p-29f, 0x1.182ca6p-30f,
        0x1.6a9076p-32f, 0x1.d38524p-34f, 0x1.2c7034p-35f, 0x1.80e85cp-37f, 0x1.ebb9dp-39f,
        0x1.392824p-40f, 0x1.8dce72p-42f, 0x1.f80b56p-44f, 0x1.3e8d7p-45f,  0x1.91b15cp-47f,
        0x1.f969eep-49f, 0x1.3d5ca2p-50f},
       {-0x1.98845ap-2f,  -0x1.26b244p-2f,  -0x1.32b398p-3f,  -0x1.1aa14ep-4f,  -0x1.e5148cp-6f,
        -0x1.8c92bep-7f,  -0x1.38d4c6p-8f,  -0x1.dffff2p-10f, -0x1.6819c4p-11f, -0x1.092ap-12f,
        -0x1.806f1p-14f,  -0x1.12f2d8p-15f, -0x1.84a3c2p-17f, -0x1.0fcfd8p-18f, -0x1.78bae2p-20f,
        -0x1.02debep-21f, -0x1.61249cp-23f, -0x1.de651p-25f,  -0x1.41ffbcp-26f, -0x1.af0024p-28f,
        -0x1.1edfbep-29f, -0x1.7c001ep-31f, -0x1.f51092p-33f, -0x1.48eadp-34f,  -0x1.ae249ep-36f,
        -0x1.18264cp-37f, -0x1.6b9edap-39f, -0x1.d65d0ep-41f, -0x1.2f3feap-42f, -0x1.85d07ap-44f,
        -0x1.f3a67p-46f,  -0x1.3f6a92p-47f},
       {0x1.14cde8p-18f, 0x1.dc579ap-4f,  0x1.ad56dep-4f,  0x1.08baecp-4f,  0x1.1494dp-5f,
        0x1.0622fp-6f,   0x1.d15c08p-8f,  0x1.89c5d6p-9f,  0x1.41304ap-10f, 0x1.fccc96p-12f,
        0x1.896c6ep-13f, 0x1.2a2554p-14f, 0x1.bc1e84p-16f, 0x1.45dbf8p-17f, 0x1.d7ff34p-19f,
        0x1.51d8f4p-20f, 0x1.debaa2p-22f, 0x1.4ffd68p-23f, 0x1.d3a3e8p-25f, 0x1.42f6fep-26f,
        0x1.bae5dp-28f,  0x1.2db7b6p-29f, 0x1.98a33ap-31f, 0x1.132cfcp-32f, 0x1.70bcp-34f,
        0x1.eba22cp-36f, 0x1.4643b4p-37f, 0x1.af305ap-39f, 0x1.1bc8dp-40f,  0x1.741b98p-42f,
        0x1.e62c44p-44f, 0x1.3c98bep-45f},
       {0x1.101d7ap-4f,   0x1.10a37p-6f,    -0x1.885f3ep-6f,  -0x1.d8d11ap-6f,  -0x1.53b1p-6f,
        -0x1.8bf868p-7f,  -0x1.995f0cp-8f,  -0x1.86b696p-9f,  -0x1.5ff6b4p-10f, -0x1.2f5436p-11f,
        -0x1.f8c91p-13f,  -0x1.982526p-14f, -0x1.42247ap-15f, -0x1.f23492p-17f, -0x1.7a8678p-18f,
        -0x1.1b2646p-19f, -0x1.a1eabap-21f, -0x1.30a708p-22f, -0x1.b754fap-24f, -0x1.39aedep-25f,
        -0x1.bbe014p-27f, -0x1.377ae8p-28f, -0x1.b1e12ap-30f, -0x1.2c150cp-31f, -0x1.9c778ap-33f,
        -0x1.19bb46p-34f, -0x1.7eb9b2p-36f, -0x1.029976p-37f, -0x1.5bbfa2p-39f, -0x1.d1731ep-41f,
        -0x1.3624dp-42f,  -0x1.9bb746p-44f},
       {0x1.70f1b4p-12f, -0x1.7482ecp-6f, -0x1.29bf08p-7f, 0x1.679282p-9f,  0x1.95e99cp-8f,
        0x1.5cafe2p-8f,  0x1.c5d9fp-9f,   0x1.fdc45ep-10f, 0x1.0466ap-10f,  0x1.f13f7cp-12f,
        0x1.c30bp-13f,   0x1.88ecc6p-14f, 0x1.4b261cp-15f, 0x1.0f8452p-16f, 0x1.b2f7e8p-18f,
        0x1.556f94p-19f, 0x1.075b6cp-20f, 0x1.8ffeb4p-22f, 0x1.2b953cp-23f, 0x1.bb4564p-25f,
        0x1.444132p-26f, 0x1.d58f94p-28f, 0x1.50e1f8p-29f, 0x1.df46e2p-31f, 0x1.5248b2p-32f,
        0x1.da03dep-34f, 0x1.49e204p-35f, 0x1.c84218p-37f, 0x1.39ad28p-38f, 0x1.ace4f6p-40f,
        0x1.23b7a8p-41f, 0x1.8afd2p-43f},
       {-0x1.6bcfecp-7f,  0x1.1dadb4p-10f,  0x1.8cd89p-8f,    0x1.b07b6ap-9f,   0x1.3b92cap-12f,
        -0x1.03bf24p-10f, -0x1.252c6ep-10f, -0x1.b2b0c2p-11f, -0x1.0a8efep-11f, -0x1.2387aap-12f,
        -0x1.26d1e4p-13f, -0x1.190d4ep-14f, -0x1.ffe428p-16f, -0x1.c0dd9ep-17f, -0x1.7dd9a2p-18f,
        -0x1.3c4a28p-19f, -0x1.00513ep-20f, -0x1.971826p-22f, -0x1.3dcd1ap-23f, -0x1.e8be9cp-25f,
        -0x1.7285b2p-26f, -0x1.1581acp-27f, -0x1.9b0afep-29f, -0x1.2d2feap-30f, -0x1.b57dep-32f,
        -0x1.3ae554p-33f, -0x1.c19148p-35f, -0x1.3e930ap-36f, -0x1.c0558cp-38f, -0x1.39821ap-39f,
        -0x1.b3b014p-41f, -0x1.2d14a4p-42f},
       {0x1.dbd9d2p-10f,  0x1.6e3578p-9f,  -0x1.d18f12p-13f, -0x1.6b13a2p-10f, -0x1.e31354p-11f,
        -0x1.1092f8p-12f, 0x1.80f7dp-14f,  0x1.9bdabep-13f,  0x1.6336c2p-13f,  0x1.dc4cd8p-14f,
        0x1.1740dp-14f,   0x1.297222p-15f, 0x1.2a081p-16f,   0x1.1983acp-17f,  0x1.0117cp-18f,
        0x1.c32e9p-20f,   0x1.838e3ep-21f, 0x1.42a7ep-22f,   0x1.07912p-23f,   0x1.a65986p-25f,
        0x1.4c0396p-26f,  0x1.02794p-27f,  0x1.8b845cp-29f,  0x1.2a6ad4p-30f,  0x1.bf9406p-32f,
        0x1.4b9c3p-33f,   0x1.e56082p-35f, 0x1.60b38p-36f,   0x1.fc10c4p-38f,  0x1.6c55dcp-39f,
        0x1.0287e4p-40f,  0x1.6c9434p-42f}}};
};

template <class Lane, Tier kTier>
struct GeluTailTable;

// Fitted to 2^-22.6.
template <>
struct GeluTailTable<float, Tier::precise> {
  static constexpr int kHeadroom = -2;
  static constexpr float kLowest = -0x1.a5000ep3f;
  static constexpr float kCentre = -0x1.6p3f;
  static constexpr float kOffset = -0x1.d89fcp-3f;
  static constexpr float kStep = 0x1.62e4p0f;
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.808012p-9f, 0x1.909a84p-12f, 0x1.7969e2p-15f, 0x1.3e0cd8p-18f,
                  0x1.27efp-21f, 0x1.5e6ffcp-24f);
  }
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.95458cp0f, -0x1.9545a8p-1f, 0x1.9547c2p-3f, -0x1.0e4be4p-5f,
                  0x1.0db6dcp-8f, -0x1.7d7fbp-12f);
  }
};

template <class Lane, Tier kTier>
struct GeluTanhTable;

// Fitted to 2^-22.7.
template <>
struct GeluTanhTable<float, Tier::precise> {
  static constexpr int kHeadroom = 4;
  static constexpr float kLowest = -0x1.43386ap3f;
  static constexpr float kHighest = 0x1.361be8p3f;
  static constexpr float kStep = 0x1.36ep3f;
  static constexpr float kShift = 0x1.65d978p4f;
  static constexpr float kStretch = 0x1.450148p-14f;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.243f22p0f, 0x1.4d9e64p-5f, 0x1.fbd61ep-11f, 0x1.23978cp-16f,
                  0x1.0847bcp-22f);
  }
};

// Fitted to 2^-56.8.
template <>
struct GeluTanhTable<double, Tier::precise> {
  static constexpr int kHeadroom = 5;
  static constexpr double kLowest = -0x1.52d480630b9ccp4;
  static constexpr double kHighest = 0x1.361be7419d807p3;
  static constexpr double kStep = 0x1.36d9d5484cp3;
  static constexpr double kShift = 0x1.65d25eb2d5b8p4;
  static constexpr double kStretch = -0x1.e9c4dd9556d0ap-28;
  template <class V>
  static VECACT_INLINE V q(V x) {
    return horner(x, 0x1.2444f2c7cb3c1p1, 0x1.4dad5c69a8046p-4, 0x1.fbef7a89cf787p-10,
                  0x1.21f2fa8b3fbedp-15, 0x1.08d2976fc3d88p-21, 0x1.931f5fe01af17p-28,
                  0x1.06fdeaa85964cp-34, 0x1.2c40248cb855cp-41, 0x1.30b585039cb3fp-48,
                  0x1.170f3da8a7821p-55, 0x1.cbcb9e157b578p-63);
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
  template <class V>
  static VECACT_INLINE V p(V x) {
    return horner(x, 0x1.3bd1b6p1f, -0x1.03594p1f, 0x1.42e4c8p-1f);
  }
};

template <class Lane, Tier kTier>
struct SineTable;

// Fitted to 2^-24.1.
template <>
struct SineTable<float, Tier::precise> {
  template <class V>
  static VECACT_INLINE V sinc(V x) {
    return horner(x, 0x1p0f, -0x1.a51a5cp0f, 0x1.9f9998p-1f, -0x1.861168p-3f, 0x1.959ddp-6f);
  }
  template <class V>
  static VECACT_INLINE V cosine(V x) {
    return horner(x, 0x1p0f, -0x1.3bd3bp2f, 0x1.03bd9ep2f, -0x1.5502d2p0f, 0x1.c2a53p-3f);
  }
};

// Fitted to 2^-57.3.
template <>
struct SineTable<double, Tier::precise> {
  template <class V>
  static VECACT_INLINE V sinc(V x) {
    return horner(x, 0x1p0, -0x1.a51a6625307d3p0, 0x1.9f9cb402bc42ep-1, -0x1.86a8e4720a5fdp-3,
                  0x1.ac6805ccb2a1cp-6, -0x1.338169a44582ap-9, 0x1.3746a59255d17p-13,
                  -0x1.d3e7f7da515bap-18, 0x1.0759bbecf35bbp-22);
  }
  template <class V>
  static VECACT_INLINE V cosine(V x) {
    return horner(x, 0x1p0, -0x1.3bd3cc9be45dcp2, 0x1.03c1f081b59a7p2, -0x1.55d3c7e3c0267p0,
                  0x1.e1f506815e381p-3, -0x1.a6d1efd029ef9p-6, 0x1.f9d2561ece3a4p-10,
                  -0x1.b695b651f94f4p-14, 0x1.167c2b71833a7p-18);
  }
};

}  // namespace vecact::detail
