// vecact_gemm_bench: a vocoder's convolutions as bf16 GEMMs on Hopper, with bias and Snake fused,
// beside the same GEMM without them, and beside cuBLAS followed by vecact's Snake.
#include <cublas_v2.h>
#include <vecact/cutlass.h>
#include <vecact/testing.h>
#include <vecact/vecact.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "support/buffer.h"
#include "support/check_cuda.h"

namespace vecact::bench {
namespace {

using Element = cutlass::bfloat16_t;
using Run = std::function<void()>;

template <class T>
class Array {
 public:
  template <class Distribution>
  Array(int count, const Distribution& distribution)
      : buffer_(VECACT_BACKEND_CUDA, test::kByte, count * sizeof(T)) {
    CHECK(testing::device::fill(count, get(), distribution) == Status::ok);
  }

  T* get() const { return static_cast<T*>(buffer_.at()); }

 private:
  test::Buffer buffer_;
};

struct Problem {
  int m;
  int n;
  cudaStream_t stream;
  int k = 7 * n;
  Array<Element> x{m * k, testing::Gaussian{1, 0, 2}};
  Array<Element> w{n * k, testing::Gaussian{2, 0, 1 / std::sqrt(k)}};
  Array<Element> y{m * n, testing::Gaussian{3, 0, 1}};
  Array<Element> expected{m * n, testing::Gaussian{4, 0, 1}};
  Array<float> bias{n, testing::Gaussian{5, 0, 0.5}};
  Array<float> a{n, testing::Uniform{6, 0.5, 2}};
  Array<float> g{n, testing::Uniform{7, 0.5, 2}};
};

struct Contenders {
  std::string tile;
  Run plain;
  Run fused;
};

template <int kRows, int kCols, int kCluster>
Contenders with_tile(const Problem& p) {
  using Tile = cute::Shape<cute::Int<kRows>, cute::Int<kCols>, cute::_64>;
  using Cluster = cute::Shape<cute::Int<kCluster>, cute::_1, cute::_1>;
  namespace fusion = cutlass::epilogue::fusion;
  using Rounded = fusion::Sm90EVT<fusion::Sm90Compute<epilogue::Identity, Element, float,
                                                      cutlass::FloatRoundStyle::round_to_nearest>,
                                  fusion::Sm90AccFetch>;
  using Plain = epilogue::HopperGemm<Element, Rounded, Tile, Cluster>;
  using Fused = epilogue::BiasSnakeGemm<Element, Tile, Cluster>;
  return {std::to_string(kRows) + "x" + std::to_string(kCols) + " by " + std::to_string(kCluster),
          [&] {
            CHECK(Plain::run(p.m, p.n, p.k, p.x.get(), p.w.get(), {}, p.y.get(), p.stream) ==
                  cutlass::Status::kSuccess);
          },
          [&] {
            CHECK(Fused::run(p.m, p.n, p.k, p.x.get(), p.w.get(), p.bias.get(), p.a.get(),
                             p.g.get(), p.y.get(), p.stream) == cutlass::Status::kSuccess);
          }};
}

/// Median microseconds of each, replayed in graphs that take turns.
std::vector<float> time_interleaved(const std::vector<Run>& runs, cudaStream_t stream) {
  constexpr int kCalls = 20;
  constexpr int kRounds = 15;
  std::vector<cudaGraphExec_t> graphs;
  for (const Run& run : runs) {
    run();
    cudaGraph_t graph = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < kCalls; ++i) run();
    CHECK_CUDA(cudaStreamEndCapture(stream, &graph));
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&graphs.emplace_back(), graph, 0));
    CHECK_CUDA(cudaGraphDestroy(graph));
  }
  std::array<cudaEvent_t, 2> events = {};
  for (cudaEvent_t& event : events) CHECK_CUDA(cudaEventCreate(&event));
  std::vector<std::array<float, kRounds>> times(runs.size());
  for (int round = 0; round < kRounds; ++round) {
    for (std::size_t i = 0; i < runs.size(); ++i) {
      for (cudaEvent_t event : events) {
        CHECK_CUDA(cudaGraphLaunch(graphs[i], stream));
        CHECK_CUDA(cudaEventRecord(event, stream));
      }
      CHECK_CUDA(cudaEventSynchronize(events[1]));
      CHECK_CUDA(cudaEventElapsedTime(&times[i][round], events[0], events[1]));
    }
  }
  for (cudaEvent_t event : events) CHECK_CUDA(cudaEventDestroy(event));
  for (cudaGraphExec_t graph : graphs) CHECK_CUDA(cudaGraphExecDestroy(graph));
  std::vector<float> medians;
  for (auto& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[kRounds / 2] * 1000 / kCalls);
  }
  return medians;
}

void report(const Problem& p, cublasHandle_t cublas) {
  const Run multiply = [&] {
    const float one = 1;
    const float zero = 0;
    CHECK_EQ(cublasGemmEx(cublas, CUBLAS_OP_T, CUBLAS_OP_N, p.n, p.m, p.k, &one, p.w.get(),
                          CUDA_R_16BF, p.k, p.x.get(), CUDA_R_16BF, p.k, &zero, p.expected.get(),
                          CUDA_R_16BF, p.n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
             CUBLAS_STATUS_SUCCESS);
  };
  const Run in_two_steps = [&] {
    multiply();
    CHECK(vec_snake(Layout::channels_last(1, p.m, p.n), p.a.get(), p.g.get(), nullptr, p.bias.get(),
                    0, p.expected.get(), p.expected.get(),
                    {Backend::cuda, Accuracy::precise, p.stream}) == Status::ok);
  };
  const std::vector<Contenders> tiles = {with_tile<128, 256, 2>(p), with_tile<128, 128, 1>(p),
                                         with_tile<64, 192, 2>(p), with_tile<128, 96, 1>(p)};
  std::vector<Run> runs = {multiply, in_two_steps};
  in_two_steps();
  for (const Contenders& each : tiles) {
    runs.insert(runs.end(), {each.plain, each.fused});
    each.plain();
    each.fused();
    // Two steps round to bf16 in between.
    CHECK(
        testing::device::all_close(p.m * p.n, p.y.get(), p.expected.get(), {0.15, 0.02}, p.stream))
        << each.tile;
  }
  const std::vector<float> micros = time_interleaved(runs, p.stream);
  std::printf("%d x %d x %d: cuBLAS %.1f us; followed by Snake %.1f\n", p.m, p.n, p.k, micros[0],
              micros[1]);
  for (std::size_t i = 0; i < tiles.size(); ++i) {
    const float plain = micros[2 * i + 2];
    const float fused = micros[2 * i + 3];
    std::printf("  %-13s plain %6.1f, fused %6.1f: %.2f of plain, %.2f of the two steps\n",
                tiles[i].tile.c_str(), plain, fused, fused / plain, fused / micros[1]);
  }
}

}  // namespace
}  // namespace vecact::bench

int main() {
  cudaDeviceProp properties;
  if (cudaGetDeviceProperties(&properties, 0) != cudaSuccess || properties.major != 9) {
    std::puts("skipped: there is no Hopper GPU");
    return 0;
  }
  cudaStream_t stream = nullptr;
  cublasHandle_t cublas = nullptr;
  CHECK_CUDA(cudaStreamCreate(&stream));
  CHECK_EQ(cublasCreate(&cublas), CUBLAS_STATUS_SUCCESS);
  CHECK_EQ(cublasSetStream(cublas, stream), CUBLAS_STATUS_SUCCESS);
  // DAC's decoder on one second and on eight, and its widest layer on as long a signal as the next.
  for (const int seconds : {1, 8}) {
    for (const auto& [m, n] : {std::pair(5504, 768), {5504, 384}, {22016, 192}, {44032, 96}}) {
      vecact::bench::report({seconds * m, n, stream}, cublas);
    }
  }
}
