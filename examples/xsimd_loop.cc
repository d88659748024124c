// An engine's own xsimd loop, with vecact's GELU inside: y = residual + gelu(x + bias).
#include <vecact/xsimd.h>

#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

using Batch = xsimd::batch<float>;

/// n is a multiple of Batch::size.
void add_gelu(std::size_t n, const float* x, float bias, float* residual) {
  for (std::size_t i = 0; i < n; i += Batch::size) {
    const Batch activated = vecact::simd::gelu(Batch::load_unaligned(x + i) + bias);
    (Batch::load_unaligned(residual + i) + activated).store_unaligned(residual + i);
  }
}

}  // namespace

int main() {
  constexpr std::size_t kCount = 256;
  std::vector<float> x(kCount);
  std::vector<float> y(kCount, 1);
  for (std::size_t i = 0; i < kCount; ++i) x[i] = static_cast<float>(i) / 32;
  add_gelu(kCount, x.data(), -4, y.data());

  std::size_t wrong = 0;
  for (std::size_t i = 0; i < kCount; ++i) {
    const double v = x[i] - 4;
    if (!(std::fabs(y[i] - (1 + v * std::erfc(-v / std::sqrt(2)) / 2)) < 1e-6)) ++wrong;
  }
  std::printf("%zu of %zu results are wrong.\n", wrong, kCount);
  return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
