// What the cuda backend owes the program around it: streams, graphs and kinds of memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <unistd.h>
#include <vecact/vecact.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <utility>
#include <vector>

#include "support/backend_fixture.h"
#include "support/check_cuda.h"
#include "support/graph_edges.h"
#include "support/reductions.h"

namespace vecact::test {
namespace {

constexpr int kRows = 5100;
constexpr std::int64_t kCols = 104;
constexpr std::int64_t kLength = kRows * (2 * kCols + 10);
const auto kOutputLength = static_cast<std::int64_t>(all_ops().size() + 70) * kRows * kCols;

class Cuda : public BackendTest {
 protected:
  static cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
  }

  /// Where each kernel's part of y starts.
  static inline std::vector<std::int64_t> firsts;

  /// `next` gives the arrays of each.
  template <class Next>
  static std::vector<vecact_stages> stages_of_every_kind(const Next& next, const void* ones) {
    std::vector<vecact_stages> all;
    const auto add = [&](vecact_norm norm, vecact_op op) -> vecact_stages& {
      const Arrays arrays = next();
      vecact_stages& stages = all.emplace_back(vecact_no_stages(arrays.type, arrays.rows, kCols));
      stages.x = {arrays.in[0], arrays.in_stride[0], 0};
      stages.norm = norm;
      stages.groups = norm == VECACT_GROUP_NORM ? 1 : 0;
      stages.activation = op;
      stages.y = {arrays.y, kCols, 0};
      return stages;
    };
    vecact_stages& gated = add(VECACT_RMS_NORM, VECACT_OP_SILU_AND_MUL);
    gated.gate = gated.x;
    for (const vecact_norm norm : {VECACT_RMS_NORM, VECACT_LAYER_NORM}) {
      vecact_stages& summed = add(norm, 0);
      summed.residual = summed.x;
    }
    for (const vecact_order order : {VECACT_CHANNELS_FIRST, VECACT_CHANNELS_LAST}) {
      add(VECACT_GROUP_NORM, VECACT_OP_SILU).order = order;
      for (const vecact_norm norm : {VECACT_NO_NORM, VECACT_GROUP_NORM}) {
        for (const int is_antialiased : {0, 1}) {
          vecact_stages& snake = add(norm, 0);
          snake.order = order;
          snake.residual = snake.x;
          snake.snake = {ones, ones, is_antialiased, nullptr, nullptr};
        }
      }
    }
    return all;
  }

  /// Calls every kernel that the variant has. Each reads x and writes a part of y of its own.
  static void call_every_kernel(const Variant& variant, const Buffer& x, const Buffer& ones,
                                const Buffer& y, vecact_context on_stream) {
    on_stream.accuracy = variant.accuracy;
    const vecact_type type = variant.type.code;
    std::int64_t used = 0;
    firsts.clear();
    // Small calls, large ones and unaligned ones each have kernels of their own.
    for (const auto& [rows, stride] : {std::pair(9, kCols), {kRows, kCols}, {9, kCols + 1}}) {
      const auto next = [&, rows = rows, stride = stride] {
        firsts.push_back(used);
        used += rows * kCols;
        return Arrays{type,
                      rows,
                      kCols,
                      {x.at(), x.at(), x.at()},
                      {stride, stride, stride},
                      y.at(firsts.back()),
                      kCols,
                      &on_stream};
      };
      for (const Op& op : all_ops()) {
        ASSERT_OK(op.call(next()));
        if (!op.is_gated()) continue;
        Arrays packed = next();
        packed.in_stride[0] += kCols;
        ASSERT_OK(op.packed(VECACT_INTERLEAVED, packed, op.scalars));
      }
      for (const Reduction& reduction : all_reductions()) {
        Arrays arrays = next();
        if (reduction.span == Reduction::Span::whole) arrays.cols *= rows;
        ASSERT_OK(reduction.call(arrays, type));
      }
      for (const vecact_stages& stages : stages_of_every_kind(next, ones.at()))
        ASSERT_OK(vecact_fused(&stages, &on_stream));
      ASSERT_OK(vecact_softmax_batched(type, type, VECACT_EACH_COLUMN, 1, rows, kCols, x.at(),
                                       stride, 0, next().y, kCols, 0, &on_stream));
      ASSERT_OK(vecact_snake_prepare_on(variant.type.parameter().code, VECACT_SNAKE_LOG_BETA, kCols,
                                        ones.at(), ones.at(), next().y, next().y, &on_stream));
      ASSERT_OK(vecact_softmax(type, rows * kCols, x.at(), next().y, &on_stream));
      ASSERT_OK(vecact_snake_each_rows(type, rows, kCols, ones.at(), kCols, x.at(), stride,
                                       next().y, kCols, &on_stream));
      for (vecact_layout layout :
           {both_orders(1, rows, kCols)[0], both_orders(1, kCols, rows)[1]}) {
        ASSERT_OK(vecact_snake_backward(type, &layout, VECACT_SNAKE_PLAIN, ones.at(), nullptr,
                                        x.at(), x.at(), next().y, next().y, nullptr, &on_stream));
        ASSERT_OK(vecact_snake_antialiased_backward(type, &layout, VECACT_SNAKE_PLAIN, ones.at(),
                                                    nullptr, nullptr, nullptr, x.at(), x.at(),
                                                    next().y, next().y, nullptr, &on_stream));
        layout.x_stride = stride;
        ASSERT_OK(vecact_snake_channels(type, &layout, ones.at(), ones.at(), x.at(), next().y,
                                        &on_stream));
        ASSERT_OK(vecact_snake_channels_affine(type, &layout, ones.at(), ones.at(), ones.at(),
                                               ones.at(), 0, x.at(), next().y, &on_stream));
        ASSERT_OK(vecact_snake_antialiased(type, &layout, ones.at(), ones.at(), nullptr, nullptr,
                                           x.at(), next().y, &on_stream));
      }
    }
    ASSERT_LE(used, kOutputLength);
  }

  /// Doubles, so that it has room for any type.
  static Buffer blank_output() {
    Buffer y(backend(), kDouble, static_cast<std::size_t>(kOutputLength));
    y.tile({0});
    return y;
  }

  /// The start of each kernel's part.
  static Bits heads_of(const Buffer& y) {
    Bits heads;
    for (const std::int64_t first : firsts) {
      const Bits head = y.read(first, 64);
      heads.insert(heads.end(), head.begin(), head.end());
    }
    return heads;
  }

  static bool is_blank(const Buffer& y) {
    const Bits heads = heads_of(y);
    return heads == Bits(heads.size(), 0);
  }

  static Buffer ones_for(const Variant& variant) {
    const Type& type = variant.type.parameter();
    return {backend(), type, Bits(kLength, type.encode(1))};
  }

  /// Captures the kernels before they have ever run, then replays them on other inputs.
  static void capture_and_replay(const Variant& variant) {
    const Buffer ones = ones_for(variant);
    Buffer x(backend(), variant.type, Bits(kLength, 0));
    const Buffer replayed = blank_output();
    const Buffer direct = blank_output();
    ContextWithScratch on_stream(context(variant));
    cudaStream_t stream = on_stream.get()->stream = new_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    call_every_kernel(variant, x, ones, replayed, *on_stream.get());
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_TRUE(is_blank(replayed)) << "something ran outside the graph";

    x.write(encode_all(variant.type, normal_samples(kLength, 2, 1)));
    CHECK_CUDA(cudaDeviceSynchronize());
    call_every_kernel(variant, x, ones, direct, *on_stream.get());
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK_CUDA(cudaGraphLaunch(executable, stream));
    CHECK_CUDA(cudaStreamSynchronize(stream));
    EXPECT_TRUE(heads_of(replayed) == heads_of(direct));
    EXPECT_FALSE(is_blank(replayed));
    CHECK_CUDA(cudaGraphExecDestroy(executable));
    CHECK_CUDA(cudaGraphDestroy(graph));
    CHECK_CUDA(cudaStreamDestroy(stream));
  }

  /// Blocks a stream, and calls every kernel on it for the first time. A call that waited would
  /// hang.
  static void call_behind_blocked_stream() {
    ContextWithScratch on_stream(context(kVariants[0]));
    ASSERT_OK(vecact_warm_up(on_stream.get()));
    const Buffer ones = ones_for(kVariants[2]);
    const Buffer y = blank_output();
    cudaStream_t stream = on_stream.get()->stream = new_stream();
    const auto hold = [](void* flag) {
      while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
    };
    alarm(60);
    // One variant at a time, since a stream queues only about a thousand launches.
    for_each_variant([&](const Variant& variant) {
      std::atomic<bool> released = false;
      CHECK_CUDA(cudaLaunchHostFunc(stream, hold, &released));
      call_every_kernel(variant, ones, ones, y, *on_stream.get());
      EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
      released = true;
      CHECK_CUDA(cudaStreamSynchronize(stream));
    });
    EXPECT_FALSE(is_blank(y));
  }
};

// Runs in a new process and skips SetUp's call, so that these calls are vecact's very first.
class CudaDeathTest : public Cuda {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
      VECACT_SKIP_WITHOUT(VECACT_BACKEND_CUDA, "no GPU");
    }
  }
};

TEST_P(CudaDeathTest, TheFirstCallCanBeCaptured) {
  EXPECT_EXIT((for_each_variant(capture_and_replay), std::_Exit(HasFailure() ? 1 : 0)),
              ::testing::ExitedWithCode(0), "");
}

TEST_P(CudaDeathTest, AfterWarmUpNoCallWaitsForTheStream) {
  EXPECT_EXIT((call_behind_blocked_stream(), std::_Exit(HasFailure() ? 1 : 0)),
              ::testing::ExitedWithCode(0), "");
}

// A kernel may be launched while the one before it runs, but must see all that it wrote.
TEST_P(Cuda, EachCallWaitsForTheOneBefore) {
  constexpr int kSteps = 300;
  for (const std::int64_t n : {100, 3000000}) {
    ContextWithScratch on_stream(context(kVariants[2]));
    Buffer x(backend(), kDouble, static_cast<std::size_t>(n + 1));
    x.tile({0});
    CHECK_CUDA(cudaDeviceSynchronize());
    cudaStream_t stream = on_stream.get()->stream = new_stream();
    // The sum of all goes to the last element, and that element plus 1 is broadcast to all.
    for (int step = 0; step < kSteps; ++step) {
      ASSERT_OK(vecact_affine_rows(VECACT_F64, n, 1, 1 / static_cast<double>(n), 1, x.at(n), 0,
                                   x.at(), 1, on_stream.get()));
      ASSERT_OK(vecact_sum(VECACT_F64, VECACT_F64, n, x.at(), x.at(n), on_stream.get()));
    }
    CHECK_CUDA(cudaStreamSynchronize(stream));
    EXPECT_NEAR(kDouble.decode(x.read(n, 1)[0]) / static_cast<double>(n), kSteps, 1e-9);
    CHECK_CUDA(cudaStreamDestroy(stream));
  }
}

TEST_P(Cuda, WithoutEarlyLaunchAGraphHasOnlyOrdinaryEdges) {
  const Buffer ones = ones_for(kVariants[0]);
  const Buffer y = blank_output();
  ContextWithScratch plain(context(kVariants[0]));
  plain.get()->flags = VECACT_NO_EARLY_LAUNCH;
  EXPECT_EQ(query_plain_edges([&](cudaStream_t stream) {
              plain.get()->stream = stream;
              call_every_kernel(kVariants[0], ones, ones, y, *plain.get());
            }),
            cudaSuccess);
}

TEST_P(Cuda, UnderCaptureTakesTheGraphsOwnMemoryAndStillNoPageable) {
  const Context on_stream = {Backend::cuda, vecact::Accuracy::precise, new_stream()};
  const Buffer buffer(backend(), kFloat, Bits(100, kFloat.encode(-3)));
  auto* x = static_cast<float*>(buffer.at());
  std::vector<float> host(100);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  void* memory = nullptr;
  CHECK_CUDA(cudaDeviceSynchronize());
  CHECK_CUDA(cudaStreamBeginCapture(on_stream.stream, cudaStreamCaptureModeGlobal));
  CHECK_CUDA(cudaMallocAsync(&memory, 200 * sizeof(float), on_stream.stream));
  float* temporary = static_cast<float*>(memory) + 100;
  EXPECT_EQ(vec_abs(100, x, temporary, on_stream), Status::ok);
  EXPECT_EQ(vec_abs(100, host.data(), temporary, on_stream), Status::not_device_memory);
  EXPECT_EQ(vec_abs(100, temporary, host.data(), on_stream), Status::not_device_memory);
  EXPECT_EQ(vec_add(100, temporary, temporary, x, on_stream), Status::ok);
  CHECK_CUDA(cudaFreeAsync(memory, on_stream.stream));
  CHECK_CUDA(cudaStreamEndCapture(on_stream.stream, &graph));
  CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK_CUDA(cudaGraphLaunch(executable, on_stream.stream));
  CHECK_CUDA(cudaStreamSynchronize(on_stream.stream));
  EXPECT_EQ(buffer.read(), Bits(100, kFloat.encode(6)));
  CHECK_CUDA(cudaGraphExecDestroy(executable));
  CHECK_CUDA(cudaGraphDestroy(graph));
  CHECK_CUDA(cudaStreamDestroy(on_stream.stream));
}

TEST_P(Cuda, RefusesPageableMemory) {
  const Context on_gpu = {Backend::cuda};
  const Buffer buffer(backend(), kFloat, Bits(2 * kLength, 0));
  auto* device = static_cast<float*>(buffer.at());
  std::vector<float> host(kLength, 1);
  EXPECT_EQ(vec_gelu(kLength, host.data(), device, on_gpu), Status::not_device_memory);
  EXPECT_EQ(vec_gelu(kLength, device, host.data(), on_gpu), Status::not_device_memory);
  EXPECT_EQ(vec_snake(kLength, host.data(), device, device, on_gpu), Status::not_device_memory);
  EXPECT_EQ(vec_snake(Layout::channels_first(1, 2, 8), device + kLength, host.data(), device,
                      device, on_gpu),
            Status::not_device_memory);
  const Layout layout = Layout::channels_first(1, 2, 8);
  float* spare = device + kLength;
  EXPECT_EQ(vec_snake(layout, spare, spare, nullptr, host.data(), 0, device, device, on_gpu),
            Status::not_device_memory);
  EXPECT_EQ(vec_snake_antialiased(layout, spare, spare, host.data(), device, on_gpu),
            Status::not_device_memory);
  EXPECT_EQ(
      vec_snake_antialiased_step(layout, spare, spare, {host.data(), 1000}, spare, device, on_gpu),
      Status::not_device_memory);
  EXPECT_EQ(vec_add(kLength, device, host.data(), device, on_gpu), Status::not_device_memory);
  EXPECT_EQ(vec_sum(kLength, device, host.data(), on_gpu), Status::not_device_memory);
  EXPECT_EQ(vec_softmax(kLength, host.data(), device, on_gpu), Status::not_device_memory);
  EXPECT_EQ(buffer.read(), Bits(2 * kLength, 0));
}

// The launch goes into a graph that never runs, so the bad pointer is never followed.
TEST_P(Cuda, AFlagSkipsThePointerCheck) {
  float host = 0;
  const Context unchecked = {Backend::cuda, vecact::Accuracy::precise, new_stream(), true};
  cudaGraph_t graph = nullptr;
  CHECK_CUDA(cudaStreamBeginCapture(unchecked.stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(vec_gelu(1, &host, &host, unchecked), Status::ok);
  CHECK_CUDA(cudaStreamEndCapture(unchecked.stream, &graph));
  CHECK_CUDA(cudaGraphDestroy(graph));
  CHECK_CUDA(cudaStreamDestroy(unchecked.stream));
}

TEST_P(Cuda, TakesCudasOwnTypesInPinnedAndManagedMemory) {
  const Context per_thread = {Backend::cuda, vecact::Accuracy::precise, cudaStreamPerThread};
  void* pinned = nullptr;
  void* managed = nullptr;
  CHECK_CUDA(cudaMallocHost(&pinned, sizeof(__half)));
  CHECK_CUDA(cudaMallocManaged(&managed, sizeof(__nv_bfloat16)));
  auto* in_half = static_cast<__half*>(pinned);
  auto* in_bfloat = static_cast<__nv_bfloat16*>(managed);
  *in_half = __float2half(0);
  *in_bfloat = __float2bfloat16(5.5F);
  EXPECT_EQ(vec_sigmoid(1, in_half, in_half, per_thread), Status::ok);
  EXPECT_EQ(vec_sigmoid(1, in_bfloat, in_bfloat, per_thread), Status::ok);
  CHECK_CUDA(cudaStreamSynchronize(cudaStreamPerThread));
  EXPECT_EQ(__half2float(*in_half), 0.5F);
  EXPECT_EQ(__bfloat162float(*in_bfloat), 0.99609375F);
  CHECK_CUDA(cudaFreeHost(pinned));
  CHECK_CUDA(cudaFree(managed));
}

VECACT_ON_BACKENDS(Cuda, VECACT_BACKEND_CUDA);
VECACT_ON_BACKENDS(CudaDeathTest, VECACT_BACKEND_CUDA);

}  // namespace
}  // namespace vecact::test
