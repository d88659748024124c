// A vocoder's convolution, its bias and its Snake as one Hopper GEMM.
#include <vecact/cutlass.h>
#include <vecact/vecact.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace {

using Half = cutlass::half_t;

constexpr int kTime = 344;
constexpr int kChannels = 96;
constexpr int kDepth = 7 * kChannels;  // Seven taps of each input channel.
constexpr int kSkipped = 77;

bool has_hopper() {
  cudaDeviceProp properties;
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess && properties.major == 9;
}

/// Memory that both sides can use, which lasts until the program ends.
template <class T>
T* waves(int count, float size) {
  T* values = nullptr;
  if (cudaMallocManaged(&values, count * sizeof(T)) != cudaSuccess) std::exit(EXIT_FAILURE);
  for (int i = 0; i < count; ++i)
    values[i] = T(size * std::sin(static_cast<float>(i % 1009) * 1.3F));
  return values;
}

}  // namespace

int main() {
  if (!has_hopper()) {
    std::puts("There is no Hopper GPU.");
    return kSkipped;
  }
  const Half* x = waves<Half>(kTime * kDepth, 1);
  const Half* w = waves<Half>(kChannels * kDepth, 0.01F);
  const float* bias = waves<float>(kChannels, 0.5F);
  const float* alpha = waves<float>(kChannels, 2);
  float* a = waves<float>(kChannels, 0);
  float* g = waves<float>(kChannels, 0);
  Half* y = waves<Half>(kTime * kChannels, 0);

  if (vecact::prepare_snake(vecact::SnakeModel::dac, kChannels, alpha, a, g) != vecact::Status::ok)
    return EXIT_FAILURE;
  const cutlass::Status status =
      vecact::epilogue::BiasSnakeGemm<Half>::run(kTime, kChannels, kDepth, x, w, bias, a, g, y);
  if (status != cutlass::Status::kSuccess || cudaDeviceSynchronize() != cudaSuccess)
    return EXIT_FAILURE;

  int wrong = 0;
  for (int t = 0; t < kTime; ++t) {
    for (int c = 0; c < kChannels; ++c) {
      double v = bias[c];
      for (int k = 0; k < kDepth; ++k) v += double(x[t * kDepth + k]) * double(w[c * kDepth + k]);
      const double expected = v + g[c] * std::pow(std::sin(a[c] * v), 2);
      if (!(std::fabs(double(y[t * kChannels + c]) - expected) < 0.005)) ++wrong;
    }
  }
  std::printf("%d of %d results are wrong.\n", wrong, kTime * kChannels);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
