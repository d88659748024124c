// vecact's functors in a kernel of your own, and a functor of your own in vecact's loop.
#include <vecact/cuda.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>

namespace {

constexpr int kCount = 1000;
constexpr int kSkipped = 77;

__global__ void add_silu(int pairs, const __half2* x, __half2* residual) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < pairs) residual[i] += vecact::device::Silu<>()(x[i]);
}

struct ScaledTanh {
  __device__ float operator()(float x) const {
    return scale * vecact::device::Tanh<vecact::Accuracy::fast>()(x);
  }

  float scale;
};

}  // namespace

int main() {
  __half* x = nullptr;
  if (cudaMallocManaged(&x, 2 * kCount * sizeof(__half)) != cudaSuccess) {
    std::puts("There is no GPU.");
    return kSkipped;
  }
  __half* y = x + kCount;
  for (int i = 0; i < kCount; ++i) x[i] = __float2half(static_cast<float>(i) / 125 - 4);

  // y = 2 * tanh(x) + silu(x)
  if (vecact::device::map(ScaledTanh{2}, kCount, x, y) != vecact::Status::ok) return EXIT_FAILURE;
  add_silu<<<2, 256>>>(kCount / 2, reinterpret_cast<const __half2*>(x),
                       reinterpret_cast<__half2*>(y));
  if (cudaDeviceSynchronize() != cudaSuccess) return EXIT_FAILURE;

  int wrong = 0;
  for (int i = 0; i < kCount; ++i) {
    const double v = __half2float(x[i]);
    if (!(std::fabs(__half2float(y[i]) - (2 * std::tanh(v) + v / (1 + std::exp(-v)))) < 0.005))
      ++wrong;
  }
  std::printf("%d of %d results are wrong.\n", wrong, kCount);
  return cudaFree(x) == cudaSuccess && wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
