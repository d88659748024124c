// Written by tools/coefficients/round_16_bits.py. Do not edit.
//
// With these very numbers, and each formula's very steps, all 65,536 results round correctly.
#pragma once

#include <vecact/detail/math/lanes.h>

#include <array>

namespace vecact::detail {

template <Tier, Hardware>
struct RoundedExp;
template <Tier, Hardware>
struct RoundedExpm1;
template <Tier, Hardware>
struct RoundedGelu;
template <Tier, Hardware>
struct RoundedGeluQuick;
template <Tier, Hardware>
struct RoundedGeluTanh;
template <Tier, Hardware>
struct RoundedLog;
template <Tier, Hardware>
struct RoundedLog1p;
template <Tier, Hardware>
struct RoundedMish;
template <Tier, Hardware>
struct RoundedSigmoid;
template <Tier, Hardware>
struct RoundedSilu;
template <Tier, Hardware>
struct RoundedSoftplus;
template <Tier, Hardware>
struct RoundedTanh;

template <>
struct RoundedExp<Tier::f16, Hardware::plain> {
  static constexpr float kLowest = -0x1.5ffaeap6f;
  static constexpr float kHighest = 0x1.6307aep6f;
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = -0x1.9999f4p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.09072p0f, 0x1.6f680cp-1f, 0x1.fd5836p-3f, 0x1.d6c4bp-5f, 0x1.46a806p-7f,
                  0x1.6553f8p-10f);
  }
};

template <>
struct RoundedExp<Tier::f16, Hardware::avx512> {
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = -0x1.99a4c4p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.09076p0f, 0x1.6f697p-1f, 0x1.fd2a3p-3f, 0x1.d9a8d8p-5f, 0x1.2fddd8p-7f,
                  0x1.00b1b4p-9f);
  }
};

template <>
struct RoundedExp<Tier::f16, Hardware::gpu> {
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = -0x1.999e4ep-5f;
  static constexpr float kFactor = 0x1.09073ap0f;
};

template <>
struct RoundedExp<Tier::bf16, Hardware::plain> {
  static constexpr float kLowest = -0x1.5ebbdcp6f;
  static constexpr float kHighest = 0x1.6446bcp6f;
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = -0x1.ff8c0cp-2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.69ed84p0f, 0x1.f5bc3p-1f, 0x1.5bc9ep-2f, 0x1.4354aep-4f, 0x1.c0404p-7f);
  }
};

template <>
struct RoundedExp<Tier::bf16, Hardware::avx512> {
  static constexpr float kSlope = 0x1.715478p0f;
  static constexpr float kOffset = 0x1.ff9daep-12f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffd45cp-1f, 0x1.62ac18p-1f, 0x1.ee80c6p-3f, 0x1.aa0e72p-5f, 0x1.b952fp-7f);
  }
};

template <>
struct RoundedExp<Tier::bf16, Hardware::gpu> {
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = 0x1.ead194p-12f;
  static constexpr float kFactor = 0x1.ffd5b2p-1f;
};

template <>
struct RoundedExpm1<Tier::f16, Hardware::plain> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1p0f, 0x1.ffffecp-2f, 0x1.5553f6p-3f, 0x1.5589a6p-5f, 0x1.12ed66p-7f,
                  0x1.39a13ep-10f);
  }
};

template <>
struct RoundedExpm1<Tier::f16, Hardware::avx512> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1p0f, 0x1.ffffecp-2f, 0x1.5553f6p-3f, 0x1.5589a6p-5f, 0x1.12ed66p-7f,
                  0x1.39a13ep-10f);
  }
};

template <>
struct RoundedExpm1<Tier::f16, Hardware::gpu> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1p0f, 0x1.ffffecp-2f, 0x1.5553f6p-3f, 0x1.5589a6p-5f, 0x1.12ed66p-7f,
                  0x1.39a13ep-10f);
  }
};

template <>
struct RoundedExpm1<Tier::bf16, Hardware::plain> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.000004p0f, 0x1.fffea2p-2f, 0x1.554018p-3f, 0x1.56b908p-5f, 0x1.12caap-7f);
  }
};

template <>
struct RoundedExpm1<Tier::bf16, Hardware::avx512> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.000004p0f, 0x1.fffea2p-2f, 0x1.554018p-3f, 0x1.56b908p-5f, 0x1.12caap-7f);
  }
};

template <>
struct RoundedExpm1<Tier::bf16, Hardware::gpu> {
  static constexpr float kStep = -0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.000004p0f, 0x1.fffea2p-2f, 0x1.554018p-3f, 0x1.56b908p-5f, 0x1.12caap-7f);
  }
};

template <>
struct RoundedGelu<Tier::f16, Hardware::plain> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.7p2f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, -0x1.000006p0f, -0x1.26af9ep0f, -0x1.d621e6p-2f, -0x1.b0097p-5f,
                  0x1.e21868p-8f, -0x1.4e9eep-12f, -0x1.103cd2p-13f, 0x1.1728e2p-15f,
                  -0x1.d529c4p-19f, 0x1.397948p-23f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000006p0f, 0x1.62e3a8p-1f, 0x1.ebf916p-3f, 0x1.c72d36p-5f, 0x1.3c79cep-7f,
                  0x1.2cb1eap-10f);
  }
};

template <>
struct RoundedGelu<Tier::f16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.76aeecp2f;
  static constexpr float kDensity = 0x1.52e38ep2f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 5> kTerms = {
      {{0x1.000002p-1f,  0x1.b34e84p-2f,  0x1.694aeep-2f,  0x1.245c14p-2f,  0x1.cccd9ep-3f,
        0x1.6151p-3f,    0x1.07568ap-3f,  0x1.7d4b74p-4f,  0x1.0bf2eap-4f,  0x1.6d553cp-5f,
        0x1.e2f6bcp-6f,  0x1.3562aap-6f,  0x1.7fff4ep-7f,  0x1.cd8b9cp-8f,  0x1.0c8764p-8f,
        0x1.2e6902p-9f,  0x1.498728p-10f, 0x1.5b5ca2p-11f, 0x1.6224dep-12f, 0x1.5d25b8p-13f,
        0x1.4ccff4p-14f, 0x1.32aee4p-15f, 0x1.112a18p-16f, 0x1.d64ed4p-18f, 0x1.874056p-19f,
        0x1.3a82c2p-20f, 0x1.e88ddep-22f, 0x1.6e99acp-23f, 0x1.09c02p-24f,  0x1.742f16p-26f,
        0x1.f77c4p-28f,  0x0p0f},
       {-0x1.349d26p-4f,  -0x1.2f24bep-4f,  -0x1.1f5a12p-4f,  -0x1.06d6fep-4f,
        -0x1.cffd82p-5f,  -0x1.8b30e8p-5f,  -0x1.44ccfcp-5f,  -0x1.019836p-5f,
        -0x1.8a4638p-6f,  -0x1.232a5p-6f,   -0x1.9ef9a4p-7f,  -0x1.1d5ad8p-7f,
        -0x1.7ab1bep-8f,  -0x1.e4f4ecp-9f,  -0x1.2ba37cp-9f,  -0x1.654cfap-10f,
        -0x1.9b2188p-11f, -0x1.c87efep-12f, -0x1.e91b88p-13f, -0x1.f9af96p-14f,
        -0x1.f8829ap-15f, -0x1.e5b34ep-16f, -0x1.c33574p-17f, -0x1.9479dap-18f,
        -0x1.5de16p-19f,  -0x1.240cf6p-20f, -0x1.d67992p-22f, -0x1.6daca8p-23f,
        -0x1.124294p-24f, -0x1.8cfb44p-26f, -0x1.153dbap-27f, 0x0p0f},
       {0x1.552a0ap-15f, 0x1.59fd9p-10f,  0x1.47f4dcp-9f,  0x1.c1ee04p-9f,  0x1.08c7ep-8f,
        0x1.19ec5p-8f,   0x1.1604cep-8f,  0x1.013c74p-8f,  0x1.c1f886p-9f,  0x1.75d6bcp-9f,
        0x1.280598p-9f,  0x1.bfcc0cp-10f, 0x1.44261cp-10f, 0x1.c1b106p-11f, 0x1.2b3b86p-11f,
        0x1.7e4dc6p-12f, 0x1.d539bp-13f,  0x1.14c938p-13f, 0x1.3a02aep-14f, 0x1.56b07ap-15f,
        0x1.67e708p-16f, 0x1.6bce04p-17f, 0x1.620ff2p-18f, 0x1.4bc538p-19f, 0x1.2b7e12p-20f,
        0x1.0468ep-21f,  0x1.b448d2p-23f, 0x1.6024b6p-24f, 0x1.11e51cp-25f, 0x1.9a9d22p-27f,
        0x1.28a6a2p-28f, 0x0p0f},
       {0x1.4da71ep-12f,  0x1.bc37eap-12f,  0x1.7657fp-12f,   0x1.0f6308p-12f,
        0x1.2f04c8p-13f,  0x1.040f18p-15f,  -0x1.1700bp-14f,  -0x1.24c5bap-13f,
        -0x1.7f8f8ep-13f, -0x1.a1caap-13f,  -0x1.94ac4p-13f,  -0x1.67a49cp-13f,
        -0x1.29dbf4p-13f, -0x1.cfeee4p-14f, -0x1.55c15ap-14f, -0x1.de13d6p-15f,
        -0x1.3e83f8p-15f, -0x1.9514d4p-16f, -0x1.ec877p-17f,  -0x1.1ec002p-17f,
        -0x1.3fb8fap-18f, -0x1.55fbeap-19f, -0x1.5f08bap-20f, -0x1.5a39d6p-21f,
        -0x1.47f4cp-22f,  -0x1.2a895ep-23f, -0x1.0545ap-24f,  -0x1.b7d58cp-26f,
        -0x1.642884p-27f, -0x1.15847p-28f,  -0x1.a03f5p-30f,  0x0p0f},
       {0x1.0c142p-13f,   -0x1.75252ap-17f, -0x1.60efaep-16f, -0x1.bfb31ap-16f,
        -0x1.f3326p-16f,  -0x1.dba1b2p-16f, -0x1.6b8d8ep-16f, -0x1.d17554p-17f,
        -0x1.e3a7d8p-18f, -0x1.db63a4p-21f, 0x1.ba4dap-19f,   0x1.bffc36p-18f,
        0x1.0743bp-17f,   0x1.048768p-17f,  0x1.c457c4p-18f,  0x1.6b05cp-18f,
        0x1.10f7eep-18f,  0x1.7edf74p-19f,  0x1.fbb4ccp-20f,  0x1.419174p-20f,
        0x1.7e6f64p-21f,  0x1.b6232cp-22f,  0x1.df0696p-23f,  0x1.fa57c8p-24f,
        0x1.f6a054p-25f,  0x1.e13982p-26f,  0x1.b996e8p-27f,  0x1.84c18p-28f,
        0x1.487dc4p-29f,  0x1.0a9456p-30f,  0x1.9fb366p-32f,  0x0p0f}}};
};

template <>
struct RoundedGelu<Tier::f16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.7p2f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, -0x1.fffffap-1f, -0x1.26aef2p0f, -0x1.d637e4p-2f, -0x1.ae2204p-5f,
                  0x1.ccfecp-8f, -0x1.0b74b2p-14f, -0x1.0917bp-12f, 0x1.25013p-14f,
                  -0x1.5158a8p-17f, 0x1.ab058p-21f, -0x1.d46704p-26f);
  }
};

template <>
struct RoundedGelu<Tier::bf16, Hardware::plain> {
  static constexpr float kFloor = 0x1.910f7ep-16f;
  static constexpr float kLimit = 0x1.a6026ap3f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, 0x1.4e1f8ap1f, -0x1.26c41p0f, -0x1.d4ce6ap-2f, -0x1.c120ecp-5f, 0x1.2946a8p-7f,
                  -0x1.2885cep-10f, 0x1.ac0c9ap-14f, -0x1.abfap-18f, 0x1.164228p-22f,
                  -0x1.a38d1p-28f, 0x1.13bb2p-34f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffff88p0f, 0x1.62e31p0f, 0x1.ebe594p-2f, 0x1.c8ec76p-4f, 0x1.455e18p-6f);
  }
  static constexpr float kFactor = 0x1.4f623cp-5f;
};

template <>
struct RoundedGelu<Tier::bf16, Hardware::avx512> {
  static constexpr float kPieceOfZero = 0x1.7p4f;
  static constexpr float kLowest = -0x1.ae80eep3f;
  static constexpr float kHighest = 0x1.12ca2p2f;
  static constexpr float kDensity = 0x1.bf2db6p0f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{-Format<float>::kInfinity,
        -0x1.39a31p1f,
        -0x1.32313ap1f,
        -0x1.2a7ad8p1f,
        -0x1.227c14p1f,
        -0x1.1a30f6p1f,
        -0x1.1195d2p1f,
        -0x1.08a70ap1f,
        -0x1.fec2dap0f,
        -0x1.eb8588p0f,
        -0x1.d79474p0f,
        -0x1.c2f2f8p0f,
        -0x1.adab54p0f,
        -0x1.97d33ep0f,
        -0x1.81907p0f,
        -0x1.6b2208p0f,
        -0x1.54e99cp0f,
        -0x1.3f794p0f,
        -0x1.2b9f5ap0f,
        -0x1.1a6a5p0f,
        -0x1.0d0c8ap0f,
        -0x1.047bb4p0f,
        -0x1.00b2ep0f,
        -0x1.000004p0f,
        -0x1.fffff8p-1f,
        -0x1.006ddcp0f,
        -0x1.fb3b18p-1f,
        -0x1.c0ffe4p-1f,
        -0x1.2f7b5ap-1f,
        -0x1.18bee8p-2f,
        -0x1.574e4ap-4f,
        0x0p0f},
       {0x0p0f,         0x1.4b219p-2f,  0x1.5952f2p-2f, 0x1.68ba78p-2f, 0x1.797f3p-2f,
        0x1.8bce76p-2f, 0x1.9fdd14p-2f, 0x1.b5e8a4p-2f, 0x1.ce38fep-2f, 0x1.e92208p-2f,
        0x1.03829ap-1f, 0x1.14297ep-1f, 0x1.26c5a4p-1f, 0x1.3b9de2p-1f, 0x1.52fcc4p-1f,
        0x1.6d293ep-1f, 0x1.8a56ap-1f,  0x1.aa85e8p-1f, 0x1.cd4ddcp-1f, 0x1.f17e98p-1f,
        0x1.0a5166p0f,  0x1.194edep0f,  0x1.23297cp0f,  0x1.269b8cp0f,  0x1.26bc6cp0f,
        0x1.2903cp0f,   0x1.22844p0f,   0x1.e19158p-1f, 0x1.22eef6p-1f, 0x1.d8f772p-3f,
        0x1.fccc68p-5f, 0x0p0f},
       {0x0p0f,          -0x1.6b06a8p-1f, -0x1.6a7656p-1f, -0x1.69d238p-1f, -0x1.6916a4p-1f,
        -0x1.683f06p-1f, -0x1.6745aep-1f, -0x1.66237cp-1f, -0x1.64cf62p-1f, -0x1.633dd2p-1f,
        -0x1.615feap-1f, -0x1.5f225p-1f,  -0x1.5c6bb6p-1f, -0x1.591ac4p-1f, -0x1.550374p-1f,
        -0x1.4febbap-1f, -0x1.4987fep-1f, -0x1.4178bap-1f, -0x1.374d96p-1f, -0x1.2a988p-1f,
        -0x1.1b285cp-1f, -0x1.099646p-1f, -0x1.f097fap-2f, -0x1.d91222p-2f, -0x1.d8f3ep-2f,
        -0x1.e97ee8p-2f, -0x1.d5a63ep-2f, -0x1.63f0bcp-2f, -0x1.7a0d5cp-3f, -0x1.0bc2b8p-4f,
        -0x1.f8cebp-7f,  0x0p0f},
       {0x0p0f,          0x1.b85356p-13f, 0x1.f579c6p-13f, 0x1.1f2b7ap-12f, 0x1.4ae332p-12f,
        0x1.7fcb02p-12f, 0x1.c06182p-12f, 0x1.07fce8p-11f, 0x1.398cep-11f,  0x1.77fb2ap-11f,
        0x1.c79a0cp-11f, 0x1.1744dp-10f,  0x1.5acd6ap-10f, 0x1.b4de98p-10f, 0x1.179278p-9f,
        0x1.6c2be8p-9f,  0x1.e3a73ep-9f,  0x1.48033ap-8f,  0x1.c7007p-8f,   0x1.42d8ep-7f,
        0x1.d3e5a4p-7f,  0x1.584ad8p-6f,  0x1.fbd0fep-6f,  0x1.6dadeap-5f,  0x1.ec531p-5f,
        0x1.1fc4c6p-4f,  0x1.0bc4bap-4f,  0x1.69807cp-5f,  0x1.4c4ca8p-6f,  0x1.97228ap-8f,
        0x1.4f238p-10f,  0x0p0f}}};
};

template <>
struct RoundedGelu<Tier::bf16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.910f7ep-16f;
  static constexpr float kLimit = 0x1.a6026ap3f;
  template <class V>
  static VECACT_INLINE V exponent(V x) {
    return horner(x, 0x1.8e1ea6p1f, -0x1.26c412p0f, -0x1.d4ce68p-2f, -0x1.c120eep-5f,
                  0x1.2946a4p-7f, -0x1.2885ccp-10f, 0x1.ac0c9ap-14f, -0x1.abf9fep-18f,
                  0x1.164228p-22f, -0x1.a38d2p-28f, 0x1.13bb42p-34f);
  }
  static constexpr float kFactor = 0x1.da502ap-5f;
};

template <>
struct RoundedGeluQuick<Tier::f16, Hardware::plain> {
  static constexpr float kFloor = 0x1.2cd294p-20f;
  static constexpr float kLimit = 0x1.9d482ap5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = -0x1.999938p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.fffff8p0f, 0x1.62e474p0f, 0x1.ebfb34p-2f, 0x1.c66c04p-4f, 0x1.3c42f8p-6f,
                  0x1.75ab9cp-9f);
  }
  static constexpr float kUnit = 0x1.ee8f2cp0f;
};

template <>
struct RoundedGeluQuick<Tier::f16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.2cd294p-20f;
  static constexpr float kLimit = 0x1.9c0f64p5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = -0x1.98fa9ep-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.fff6bp0f, 0x1.62dd3ap0f, 0x1.ebda6cp-2f, 0x1.c8d42cp-4f, 0x1.292c24p-6f,
                  0x1.e0f08ap-9f);
  }
  static constexpr float kUnit = 0x1.ee8cbap0f;
};

template <>
struct RoundedGeluQuick<Tier::f16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.2cd294p-20f;
  static constexpr float kLimit = 0x1.9ba722p5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = -0x1.999502p-5f;
  static constexpr float kUnit = 0x1.ee8f64p-1f;
};

template <>
struct RoundedGeluQuick<Tier::bf16, Hardware::plain> {
  static constexpr float kFloor = 0x1.780738p-16f;
  static constexpr float kLimit = 0x1.aeeb5p5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = 0x1.57434cp2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.00001ap1f, 0x1.62e07ep0f, 0x1.ebd9c4p-2f, 0x1.c9bc2p-4f, 0x1.423c9p-6f);
  }
  static constexpr float kUnit = 0x1.4959bep6f;
};

template <>
struct RoundedGeluQuick<Tier::bf16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.780738p-16f;
  static constexpr float kLimit = 0x1.aeeb5p5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = 0x1.6f434cp2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000026p1f, 0x1.62d412p0f, 0x1.ee62b2p-2f, 0x1.a9fb3ep-4f, 0x1.bc6ddp-6f);
  }
  static constexpr float kUnit = 0x1.ab1d6ep6f;
};

template <>
struct RoundedGeluQuick<Tier::bf16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.780738p-16f;
  static constexpr float kLimit = 0x1.aeeb5p5f;
  static constexpr float kSlope = -0x1.3a4cbep1f;
  static constexpr float kOffset = 0x1.774348p2f;
  static constexpr float kUnit = 0x1.d1c5cp5f;
};

template <>
struct RoundedGeluTanh<Tier::f16, Hardware::plain> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.40d9dap3f;
  static constexpr float kOffset = -0x1.99a394p-5f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aec4p1f, -0x1.a5a7c8p-4f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffd8p0f, 0x1.62e3a4p0f, 0x1.ebfaa8p-2f, 0x1.c7173cp-4f, 0x1.3c9442p-6f,
                  0x1.3743cp-9f);
  }
  static constexpr float kUnit = 0x1.ee8ea8p0f;
};

template <>
struct RoundedGeluTanh<Tier::f16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.407da4p3f;
  static constexpr float kOffset = -0x1.998d12p-5f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aec4p1f, -0x1.a5a7cap-4f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.00004p1f, 0x1.62e7bp0f, 0x1.ebc1d4p-2f, 0x1.c9776p-4f, 0x1.27c77ep-6f,
                  0x1.e48d6cp-9f);
  }
  static constexpr float kUnit = 0x1.ee907cp0f;
};

template <>
struct RoundedGeluTanh<Tier::f16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.40d932p-20f;
  static constexpr float kLimit = 0x1.405edcp3f;
  static constexpr float kOffset = -0x1.99965ap-5f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aec4p1f, -0x1.a5a7c8p-4f);
  }
  static constexpr float kUnit = 0x1.ee8f56p-1f;
};

template <>
struct RoundedGeluTanh<Tier::bf16, Hardware::plain> {
  static constexpr float kFloor = 0x1.910f7ep-16f;
  static constexpr float kLimit = 0x1.43fccep3f;
  static constexpr float kOffset = 0x1.9fd4fcp1f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aecp1f, -0x1.a5a7dp-4f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffecp0f, 0x1.62e1ep0f, 0x1.ebe3bap-2f, 0x1.c9a10cp-4f, 0x1.414cdap-6f);
  }
  static constexpr float kUnit = 0x1.3028ep4f;
};

template <>
struct RoundedGeluTanh<Tier::bf16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.910f7ep-16f;
  static constexpr float kLimit = 0x1.43fccep3f;
  static constexpr float kOffset = 0x1.cfd4e2p1f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aeb8p1f, -0x1.a5a7d2p-4f);
  }
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffb6p0f, 0x1.62d49ap0f, 0x1.ee71bcp-2f, 0x1.a9f45p-4f, 0x1.bb99d8p-6f);
  }
  static constexpr float kUnit = 0x1.8a7276p4f;
};

template <>
struct RoundedGeluTanh<Tier::bf16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.910f7ep-16f;
  static constexpr float kLimit = 0x1.43fccep3f;
  static constexpr float kOffset = 0x1.dfd4ecp1f;
  template <class V>
  static VECACT_INLINE V slope(V x) {
    return horner(x, -0x1.26aecp1f, -0x1.a5a7dp-4f);
  }
  static constexpr float kUnit = 0x1.ae25b8p3f;
};

template <>
struct RoundedLog<Tier::f16, Hardware::plain> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, 0x1.e7169ap-21f, -0x1.00004cp-1f, 0x1.5546a6p-2f, -0x1.ff7d9p-3f,
                  0x1.9c36d2p-3f, -0x1.6432a6p-3f, 0x1.21c468p-3f, -0x1.143736p-4f);
  }
};

template <>
struct RoundedLog<Tier::f16, Hardware::avx512> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, 0x1.e7169ap-21f, -0x1.00004cp-1f, 0x1.5546a6p-2f, -0x1.ff7d9p-3f,
                  0x1.9c36d2p-3f, -0x1.6432a6p-3f, 0x1.21c468p-3f, -0x1.143736p-4f);
  }
};

template <>
struct RoundedLog<Tier::f16, Hardware::gpu> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, 0x1.0a4c52p-19f, -0x1.000086p-1f, 0x1.554c7cp-2f, -0x1.fee6b6p-3f,
                  0x1.988b38p-3f, -0x1.6fafp-3f, 0x1.48878cp-3f);
  }
  static constexpr float kFactor = 0x1.ccccb8p-1f;
  static constexpr float kOffset = 0x1.af8f3ap-4f;
};

template <>
struct RoundedLog<Tier::bf16, Hardware::plain> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.56f216p-17f, -0x1.ffe1a2p-2f, 0x1.55905cp-2f, -0x1.063efap-2f,
                  0x1.a33b34p-3f, -0x1.aeed76p-4f);
  }
};

template <>
struct RoundedLog<Tier::bf16, Hardware::avx512> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.56f216p-17f, -0x1.ffe1a2p-2f, 0x1.55905cp-2f, -0x1.063efap-2f,
                  0x1.a33b34p-3f, -0x1.aeed76p-4f);
  }
};

template <>
struct RoundedLog<Tier::bf16, Hardware::gpu> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.ded38ap-19f, -0x1.ffc23cp-2f, 0x1.54f044p-2f, -0x1.0db866p-2f,
                  0x1.b38746p-3f);
  }
};

template <>
struct RoundedLog1p<Tier::f16, Hardware::plain> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.fabb44p-29f, -0x1.fffe7p-2f, 0x1.556b56p-2f, -0x1.0037d4p-2f,
                  0x1.96455p-3f, -0x1.507234p-3f, 0x1.355e26p-3f, -0x1.ea9744p-4f, 0x1.4c4e72p-5f);
  }
};

template <>
struct RoundedLog1p<Tier::f16, Hardware::avx512> {
  static constexpr float kLn2 = 0x1.62e43p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.fabb44p-29f, -0x1.fffe7p-2f, 0x1.556b56p-2f, -0x1.0037d4p-2f,
                  0x1.96455p-3f, -0x1.507234p-3f, 0x1.355e26p-3f, -0x1.ea9744p-4f, 0x1.4c4e72p-5f);
  }
};

template <>
struct RoundedLog1p<Tier::f16, Hardware::gpu> {
  static constexpr float kLn2 = 0x1.62e432p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, 0x1.acedf2p-29f, -0x1.fffdccp-2f, 0x1.558c18p-2f, -0x1.00b666p-2f,
                  0x1.843976p-3f, -0x1.4e6958p-3f, 0x1.13c66ap-2f);
  }
  static constexpr float kFactor = 0x1.ccccb2p-1f;
  static constexpr float kOffset = 0x1.af8f5cp-4f;
};

template <>
struct RoundedLog1p<Tier::bf16, Hardware::plain> {
  static constexpr float kLn2 = 0x1.62e436p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.ec7be6p-24f, -0x1.ffd7a6p-2f, 0x1.557adcp-2f, -0x1.0640cp-2f,
                  0x1.a2b8f4p-3f, -0x1.b05b6ap-4f);
  }
};

template <>
struct RoundedLog1p<Tier::bf16, Hardware::avx512> {
  static constexpr float kLn2 = 0x1.62e436p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, -0x1.ec7be6p-24f, -0x1.ffd7a6p-2f, 0x1.557adcp-2f, -0x1.0640cp-2f,
                  0x1.a2b8f4p-3f, -0x1.b05b6ap-4f);
  }
};

template <>
struct RoundedLog1p<Tier::bf16, Hardware::gpu> {
  static constexpr float kLn2 = 0x1.62e436p-1f;
  template <class V>
  static VECACT_INLINE V excess(V x) {
    return horner(x, 0x1.02fd9ep-18f, -0x1.ffd23cp-2f, 0x1.54947cp-2f, -0x1.0cffacp-2f,
                  0x1.b7abfp-3f);
  }
};

template <>
struct RoundedMish<Tier::f16, Hardware::plain> {
  static constexpr float kLowest = -0x1.5fb3fp6f;
  static constexpr float kHighest = 0x1.4p4f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.fffffcp0f, 0x1.62e458p0f, 0x1.ebf8fep-2f, 0x1.c698a4p-4f, 0x1.3ce276p-6f,
                  0x1.64ab1ep-9f);
  }
  static constexpr float kSlope = 0x1.715474p0f;
  static constexpr float kOffset = -0x1.99998cp-5f;
  static constexpr float kFactor = 0x1.090722p-1f;
};

template <>
struct RoundedMish<Tier::f16, Hardware::avx512> {
  static constexpr float kLowest = -0x1.5ea9c4p6f;
  static constexpr float kHighest = 0x1.4p4f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000072p1f, 0x1.62e6a2p0f, 0x1.ebc86p-2f, 0x1.c98bp-4f, 0x1.268782p-6f,
                  0x1.eadfc4p-9f);
  }
  static constexpr float kSlope = 0x1.715474p0f;
  static constexpr float kOffset = -0x1.99c926p-5f;
  static constexpr float kFactor = 0x1.0907b2p-1f;
};

template <>
struct RoundedMish<Tier::f16, Hardware::gpu> {
  static constexpr float kLowest = -0x1.5e510cp6f;
  static constexpr float kHighest = 0x1.4p4f;
  static constexpr float kSlope = 0x1.715474p0f;
  static constexpr float kOffset = -0x1.99a568p-5f;
  static constexpr float kFactor = 0x1.090762p0f;
};

template <>
struct RoundedMish<Tier::bf16, Hardware::plain> {
  static constexpr float kLowest = -0x1.70d296p6f;
  static constexpr float kHighest = 0x1.4p4f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffd8p0f, 0x1.62e1bcp0f, 0x1.ebffdp-2f, 0x1.c97766p-4f, 0x1.39a768p-6f);
  }
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = 0x1.87f9fp2f;
  static constexpr float kFactor = 0x1.d5a08cp-8f;
};

template <>
struct RoundedMish<Tier::bf16, Hardware::avx512> {
  static constexpr float kLowest = -0x1.70d296p6f;
  static constexpr float kHighest = 0x1.4p4f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000038p1f, 0x1.62dp0f, 0x1.ee824cp-2f, 0x1.aa246ap-4f, 0x1.baef64p-6f);
  }
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = 0x1.9ff9ecp2f;
  static constexpr float kFactor = 0x1.6a21bcp-8f;
};

template <>
struct RoundedMish<Tier::bf16, Hardware::gpu> {
  static constexpr float kLowest = -0x1.70d296p6f;
  static constexpr float kHighest = 0x1.4p4f;
  static constexpr float kSlope = 0x1.715476p0f;
  static constexpr float kOffset = 0x1.a7f9eap2f;
  static constexpr float kFactor = 0x1.4c138p-7f;
};

template <>
struct RoundedSigmoid<Tier::f16, Hardware::plain> {
  static constexpr float kLimit = 0x1.5fb3fp6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.999ed8p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.00001ep1f, 0x1.62e3dap0f, 0x1.ebf6cep-2f, 0x1.c725d4p-4f, 0x1.3ddcfep-6f,
                  0x1.2429b2p-9f);
  }
  static constexpr float kUnit = 0x1.ee8f2ep0f;
};

template <>
struct RoundedSigmoid<Tier::f16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.5ea9c4p6f;
  static constexpr float kSlope = -0x1.715476p0f;
  static constexpr float kOffset = -0x1.999a2p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffep0f, 0x1.62e5a8p0f, 0x1.ebd1a8p-2f, 0x1.c9498p-4f, 0x1.2756a4p-6f,
                  0x1.e89944p-9f);
  }
  static constexpr float kUnit = 0x1.ee8f3cp0f;
};

template <>
struct RoundedSigmoid<Tier::f16, Hardware::gpu> {
  static constexpr float kLimit = 0x1.5e510cp6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.99a2dcp-5f;
  static constexpr float kUnit = 0x1.ee8eccp-1f;
};

template <>
struct RoundedSigmoid<Tier::bf16, Hardware::plain> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.874274p-2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffc4p0f, 0x1.62e1f8p0f, 0x1.ec1eecp-2f, 0x1.c970ecp-4f, 0x1.33698ap-6f);
  }
  static constexpr float kUnit = 0x1.88de8ap0f;
};

template <>
struct RoundedSigmoid<Tier::bf16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.d0aefp-8f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.00003ep1f, 0x1.62d11ap0f, 0x1.ee7e42p-2f, 0x1.aa1238p-4f, 0x1.bb8c26p-6f);
  }
  static constexpr float kUnit = 0x1.fd7d1ep0f;
};

template <>
struct RoundedSigmoid<Tier::bf16, Hardware::gpu> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.71547ap0f;
  static constexpr float kOffset = 0x1.e2f7cp-4f;
  static constexpr float kUnit = 0x1.15ccdep0f;
};

template <>
struct RoundedSilu<Tier::f16, Hardware::plain> {
  static constexpr float kFloor = 0x1p-19f;
  static constexpr float kLimit = 0x1.5fb3fp6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.99b03p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffffc4p0f, 0x1.62e396p0f, 0x1.ebfa5p-2f, 0x1.c71f48p-4f, 0x1.3c9e58p-6f,
                  0x1.2c86a4p-9f);
  }
  static constexpr float kUnit = 0x1.ee8e08p0f;
};

template <>
struct RoundedSilu<Tier::f16, Hardware::avx512> {
  static constexpr float kFloor = 0x1p-19f;
  static constexpr float kLimit = 0x1.5ea9c4p6f;
  static constexpr float kSlope = -0x1.715476p0f;
  static constexpr float kOffset = -0x1.996e06p-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.fffe1ep0f, 0x1.62e464p0f, 0x1.ebc268p-2f, 0x1.c9df5ap-4f, 0x1.24f6e4p-6f,
                  0x1.eea628p-9f);
  }
  static constexpr float kUnit = 0x1.ee8f4p0f;
};

template <>
struct RoundedSilu<Tier::f16, Hardware::gpu> {
  static constexpr float kFloor = 0x1p-19f;
  static constexpr float kLimit = 0x1.5e510cp6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = -0x1.994178p-5f;
  static constexpr float kUnit = 0x1.ee92dep-1f;
};

template <>
struct RoundedSilu<Tier::bf16, Hardware::plain> {
  static constexpr float kFloor = 0x1.4p-15f;
  static constexpr float kLimit = 0x1.70d296p6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = 0x1.87f9f4p2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000006p1f, 0x1.62e0c6p0f, 0x1.ebfe8ap-2f, 0x1.c9d742p-4f, 0x1.3754c6p-6f);
  }
  static constexpr float kUnit = 0x1.17190ep7f;
};

template <>
struct RoundedSilu<Tier::bf16, Hardware::avx512> {
  static constexpr float kFloor = 0x1.4p-15f;
  static constexpr float kLimit = 0x1.70d296p6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = 0x1.9ff9f2p2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.00006ep1f, 0x1.62cd6cp0f, 0x1.ee8dfap-2f, 0x1.aa484ep-4f, 0x1.ba1544p-6f);
  }
  static constexpr float kUnit = 0x1.69f1fcp7f;
};

template <>
struct RoundedSilu<Tier::bf16, Hardware::gpu> {
  static constexpr float kFloor = 0x1.4p-15f;
  static constexpr float kLimit = 0x1.70d296p6f;
  static constexpr float kSlope = -0x1.715478p0f;
  static constexpr float kOffset = 0x1.a7f9fp2f;
  static constexpr float kUnit = 0x1.8ab444p6f;
};

template <>
struct RoundedSoftplus<Tier::f16, Hardware::plain> {
  static constexpr float kLimit = 0x1.5fb3fp6f;
  static constexpr float kSlope = -0x1.715474p0f;
  static constexpr float kOffset = -0x1.99adeap-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffff46p0f, 0x1.62e39p0f, 0x1.ebfe3ap-2f, 0x1.c6b762p-4f, 0x1.3ad246p-6f,
                  0x1.5459acp-9f);
  }
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.0907e2p-1f, -0x1.125cd4p-3f, 0x1.7a0e66p-5f, -0x1.201a9cp-6f,
                  0x1.b04184p-8f, -0x1.0f9f2cp-9f, 0x1.cc2ae4p-12f, -0x1.700e24p-15f);
  }
};

template <>
struct RoundedSoftplus<Tier::f16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.5ea9c4p6f;
  static constexpr float kSlope = -0x1.715474p0f;
  static constexpr float kOffset = -0x1.99b08ap-5f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.ffff46p0f, 0x1.62e37p0f, 0x1.ebd648p-2f, 0x1.c9bb2cp-4f, 0x1.2437d4p-6f,
                  0x1.f29886p-9f);
  }
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.0907fep-1f, -0x1.125cfap-3f, 0x1.7a0e3p-5f, -0x1.2019bcp-6f,
                  0x1.b043e2p-8f, -0x1.0fa35ep-9f, 0x1.cc1532p-12f, -0x1.6fa9f6p-15f);
  }
};

template <>
struct RoundedSoftplus<Tier::f16, Hardware::gpu> {
  static constexpr float kLimit = 0x1.5e510cp6f;
  static constexpr float kSlope = -0x1.71546ep0f;
  static constexpr float kOffset = -0x1.99edb2p-5f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.0908cep0f, -0x1.125bd6p-1f, 0x1.7a009ap-2f, -0x1.20132p-2f, 0x1.b06242p-3f,
                  -0x1.0faa6ep-3f, 0x1.cb84f8p-5f, -0x1.6e77aap-7f);
  }
};

template <>
struct RoundedSoftplus<Tier::bf16, Hardware::plain> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.715476p0f;
  static constexpr float kOffset = -0x1.873ffep-2f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000022p1f, 0x1.62e284p0f, 0x1.ec0952p-2f, 0x1.c9457ep-4f, 0x1.33f2ap-6f);
  }
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.4d9f88p-1f, -0x1.b23e1ep-3f, 0x1.708e5p-4f, -0x1.363e2p-5f, 0x1.85a96ep-7f,
                  -0x1.deb06ap-10f);
  }
};

template <>
struct RoundedSoftplus<Tier::bf16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.715474p0f;
  static constexpr float kOffset = -0x1.d002a6p-8f;
  template <class V>
  static VECACT_INLINE V power(V x) {
    return horner(x, 0x1.000062p1f, 0x1.62da52p0f, 0x1.ee4b72p-2f, 0x1.a935d2p-4f, 0x1.bf5de4p-6f);
  }
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.014148p-1f, -0x1.0231a6p-3f, 0x1.51fd62p-5f, -0x1.b6c9fep-7f,
                  0x1.a8aa9ep-9f, -0x1.9186e6p-12f);
  }
};

template <>
struct RoundedSoftplus<Tier::bf16, Hardware::gpu> {
  static constexpr float kLimit = 0x1.5ec83ap6f;
  static constexpr float kSlope = -0x1.715474p0f;
  static constexpr float kOffset = 0x1.e3007cp-4f;
  template <class V>
  static VECACT_INLINE V ratio(V x) {
    return horner(x, 0x1.d7d024p-1f, -0x1.b2399cp-2f, 0x1.049cbcp-2f, -0x1.364deap-3f,
                  0x1.136ce2p-4f, -0x1.dd8658p-7f);
  }
};

template <>
struct RoundedTanh<Tier::f16, Hardware::plain> {
  static constexpr float kLimit = 0x1.2p3f;
  static constexpr float kStep = -0x1.62e42ep-2f;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.554d8ap-2f, 0x1.0b1a8ap-3f);
  }
};

template <>
struct RoundedTanh<Tier::f16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.bc1d42p2f;
  static constexpr float kDensity = 0x1.0b7672p2f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{0x0p0f,           -0x1.55a7fap-19f, -0x1.2ce48cp-15f, -0x1.915782p-13f,
        -0x1.4ffa3ep-11f, -0x1.ac8c1cp-10f, -0x1.c84258p-9f,  -0x1.a7d16ap-8f,
        -0x1.b78a38p-7f,  -0x1.cc96dep-6f,  -0x1.83f94p-5f,   -0x1.141812p-4f,
        -0x1.551326p-4f,  -0x1.716b72p-4f,  -0x1.5afc9ep-4f,  -0x1.0b475ep-4f,
        -0x1.72d548p-7f,  0x1.922b9ap-4f,   0x1.d90a8cp-3f,   0x1.786ac6p-2f,
        0x1.faacdcp-2f,   0x1.361adcp-1f,   0x1.6559b6p-1f,   0x1.8b5c4cp-1f,
        0x1.b4839cp-1f,   0x1.d7d9aep-1f,   0x1.eb538ep-1f,   0x1.f5a144p-1f,
        0x1.fae8f4p-1f,   0x1.fd8c14p-1f,   0x1.fed62ap-1f,   0x1p0f},
       {0x1p0f,          0x1.000798p0f,  0x1.003caep0f,  0x1.00e43p0f,   0x1.0252d2p0f,
        0x1.04de84p0f,   0x1.08ce4p0f,   0x1.0e474p0f,   0x1.192216p0f,  0x1.2c04bap0f,
        0x1.40ac4ap0f,   0x1.532462p0f,  0x1.5ff66p0f,   0x1.64fac2p0f,  0x1.618744p0f,
        0x1.5637bep0f,   0x1.39ee0ap0f,  0x1.07bb5ep0f,  0x1.a4bdb2p-1f, 0x1.4313bap-1f,
        0x1.e26f8cp-2f,  0x1.60b47p-2f,  0x1.fb7a64p-3f, 0x1.687d7ap-3f, 0x1.acff72p-4f,
        0x1.9b4d6p-5f,   0x1.813964p-6f, 0x1.623cdap-7f, 0x1.40e31ap-8f, 0x1.1f082p-9f,
        0x1.fbfc8ap-11f, 0x0p0f},
       {-0x1.1e915p-16f,  -0x1.e01c6ep-10f, -0x1.14e16ap-7f,  -0x1.7113aep-6f,
        -0x1.774dc2p-5f,  -0x1.43b2ep-4f,   -0x1.f2c5fcp-4f,  -0x1.61fca6p-3f,
        -0x1.09701ep-2f,  -0x1.880c1ap-2f,  -0x1.fba0d4p-2f,  -0x1.2a2a9p-1f,
        -0x1.4529eap-1f,  -0x1.4ea392p-1f,  -0x1.48f9c8p-1f,  -0x1.37d984p-1f,
        -0x1.1131e6p-1f,  -0x1.aa6f74p-2f,  -0x1.3aaddep-2f,  -0x1.bf7348p-3f,
        -0x1.3635b4p-3f,  -0x1.a6b3f2p-4f,  -0x1.1c7564p-4f,  -0x1.7b686cp-5f,
        -0x1.9d66a2p-6f,  -0x1.63ef0ep-7f,  -0x1.2e6918p-8f,  -0x1.fcceaep-10f,
        -0x1.a8aed4p-11f, -0x1.602b1p-12f,  -0x1.226df4p-13f, 0x0p0f},
       {-0x1.54a15ep-2f, -0x1.4a7b34p-2f, -0x1.37dd06p-2f, -0x1.1d42dap-2f, -0x1.f82196p-3f,
        -0x1.ac452ap-3f, -0x1.5b0f0ap-3f, -0x1.07a93ap-3f, -0x1.1ed0fcp-4f, -0x1.af37ap-11f,
        0x1.a8fb66p-5f,  0x1.629fb2p-4f,  0x1.ae79cap-4f,  0x1.c65786p-4f,  0x1.b9f368p-4f,
        0x1.975dp-4f,    0x1.50e60ep-4f,  0x1.e28906p-5f,  0x1.466586p-5f,  0x1.aacc5ep-6f,
        0x1.11574p-6f,   0x1.59ba3ap-7f,  0x1.b1e5a6p-8f,  0x1.0ef9b6p-8f,  0x1.0d69a8p-9f,
        0x1.9f6d82p-11f, 0x1.3f877cp-12f, 0x1.eb0d5ep-14f, 0x1.79335ep-15f, 0x1.21b4a8p-16f,
        0x1.bcfcb6p-18f, 0x0p0f}}};
};

template <>
struct RoundedTanh<Tier::f16, Hardware::gpu> {
  static constexpr float kSlope = 0x1.715474p1f;
  static constexpr float kOffset = -0x1.99975ap-5f;
  static constexpr float kUnit = 0x1.ee8ee2p-1f;
  static constexpr float kTwoUnits = 0x1.ee8f2cp0f;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.55539p-2f, 0x1.10e5fap-3f, -0x1.b5d1cep-5f, 0x1.34e79cp-6f);
  }
};

template <>
struct RoundedTanh<Tier::bf16, Hardware::plain> {
  static constexpr float kLimit = 0x1.2p3f;
  static constexpr float kStep = -0x1.62e42ep-2f;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.555262p-2f, 0x1.0c54d2p-3f);
  }
};

template <>
struct RoundedTanh<Tier::bf16, Hardware::avx512> {
  static constexpr float kLimit = 0x1.bc1d42p2f;
  static constexpr float kDensity = 0x1.0b7672p2f;
  alignas(64) static constexpr std::array<std::array<float, 32>, 4> kTerms = {
      {{0x0p0f,           -0x1.5c2868p-19f, -0x1.2d0808p-15f, -0x1.8f8264p-13f,
        -0x1.4f78a2p-11f, -0x1.acc872p-10f, -0x1.c7e038p-9f,  -0x1.a7d044p-8f,
        -0x1.b758f6p-7f,  -0x1.cc6efep-6f,  -0x1.83ecc4p-5f,  -0x1.14162p-4f,
        -0x1.5512b8p-4f,  -0x1.716b66p-4f,  -0x1.5afcb8p-4f,  -0x1.0b47b6p-4f,
        -0x1.734624p-7f,  0x1.92250ap-4f,   0x1.d9091cp-3f,   0x1.786a9p-2f,
        0x1.faaccep-2f,   0x1.361adap-1f,   0x1.65597ep-1f,   0x1.8b5c9ep-1f,
        0x1.b483d4p-1f,   0x1.d7d9a8p-1f,   0x1.eb539cp-1f,   0x1.f5a144p-1f,
        0x1.fae8f4p-1f,   0x1.fd8c14p-1f,   0x1.fed62ap-1f,   0x1p0f},
       {0x1.000002p0f,  0x1.000782p0f,  0x1.003cbp0f,   0x1.00e3ep0f,   0x1.025298p0f,
        0x1.04deacp0f,  0x1.08cdacp0f,  0x1.0e474cp0f,  0x1.192158p0f,  0x1.2c03b2p0f,
        0x1.40abbep0f,  0x1.532434p0f,  0x1.5ff65ap0f,  0x1.64fac2p0f,  0x1.61874ap0f,
        0x1.5637bcp0f,  0x1.39eeacp0f,  0x1.07bba4p0f,  0x1.a4bddep-1f, 0x1.4313dp-1f,
        0x1.e26f8p-2f,  0x1.60b476p-2f, 0x1.fb7a8ap-3f, 0x1.687d92p-3f, 0x1.acffa8p-4f,
        0x1.9b4d7ap-5f, 0x1.8139e4p-6f, 0x1.623ce2p-7f, 0x1.40e31ep-8f, 0x1.1f0824p-9f,
        0x1.fbfc9p-11f, 0x0p0f},
       {-0x1.cc2d9ap-16f, -0x1.dcbdccp-10f, -0x1.14d806p-7f,  -0x1.715334p-6f,
        -0x1.776c96p-5f,  -0x1.43ac84p-4f,  -0x1.f2d81p-4f,   -0x1.61fc5ap-3f,
        -0x1.097536p-2f,  -0x1.8810cp-2f,   -0x1.fba2f8p-2f,  -0x1.2a2ad6p-1f,
        -0x1.4529f6p-1f,  -0x1.4ea392p-1f,  -0x1.48f9c2p-1f,  -0x1.37d982p-1f,
        -0x1.11314cp-1f,  -0x1.aa6fp-2f,    -0x1.3aadb8p-2f,  -0x1.bf7332p-3f,
        -0x1.3635b4p-3f,  -0x1.a6b3eep-4f,  -0x1.1c7544p-4f,  -0x1.7b689cp-5f,
        -0x1.9d66ccp-6f,  -0x1.63eefcp-7f,  -0x1.2e690ep-8f,  -0x1.fccea6p-10f,
        -0x1.a8aeccp-11f, -0x1.602b0ep-12f, -0x1.226df4p-13f, 0x0p0f},
       {-0x1.5470ccp-2f, -0x1.4aa332p-2f, -0x1.37df42p-2f, -0x1.1d2cd4p-2f, -0x1.f8063cp-3f,
        -0x1.ac4d36p-3f, -0x1.5af36p-3f,  -0x1.07ac46p-3f, -0x1.1ea9d8p-4f, -0x1.9f9fb6p-11f,
        0x1.a913a6p-5f,  0x1.62a2f2p-4f,  0x1.ae7a1ep-4f,  0x1.c6578p-4f,   0x1.b9f318p-4f,
        0x1.975d1cp-4f,  0x1.50e284p-4f,  0x1.e28692p-5f,  0x1.4664f2p-5f,  0x1.aacbd4p-6f,
        0x1.115762p-6f,  0x1.59ba18p-7f,  0x1.b1e53cp-8f,  0x1.0ef8bcp-8f,  0x1.0d685ep-9f,
        0x1.9f6d22p-11f, 0x1.3f850ap-12f, 0x1.eb0d36p-14f, 0x1.793364p-15f, 0x1.21b48ep-16f,
        0x1.bcfcacp-18f, 0x0p0f}}};
};

template <>
struct RoundedTanh<Tier::bf16, Hardware::gpu> {
  static constexpr float kSlope = 0x1.715476p1f;
  static constexpr float kOffset = -0x1.99999ap-5f;
  static constexpr float kUnit = 0x1.ee8f34p-1f;
  static constexpr float kTwoUnits = 0x1.ee8f34p0f;
  template <class V>
  static VECACT_INLINE V near_zero(V x) {
    return horner(x, -0x1.5547c4p-2f, 0x1.0e7204p-3f, -0x1.6e97d4p-5f);
  }
};

}  // namespace vecact::detail
