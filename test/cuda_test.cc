// What the cuda backend owes the program around it: streams, graphs and kinds of memory.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <unistd.h>
#include <vecact/vecact.h>

#include <atomic>
#include <cstdlib>
#include <thread>
#include <vector>

#include "backend_fixture.h"
#include "support/check_cuda.h"

namespace vecact::test {
namespace {

constexpr std::int64_t kLength = 1000;

class Cuda : public BackendTest {
 protected:
  static cudaStream_t new_stream() {
    cudaStream_t stream = nullptr;
    CHECK_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
  }

  /// One call, in place, of every kernel that the variant has.
  static void call_every_kernel(const Variant& variant, const Buffer& data, const Buffer& ones,
                                cudaStream_t stream) {
    vecact_context on_stream = context(variant);
    on_stream.stream = stream;
    const vecact_type type = variant.type.code;
    void* x = data.at();
    for (const std::int64_t stride : {100, 110}) {  // Dense rows have kernels of their own.
      for (const Op& op : all_ops())
        ASSERT_OK(op.rows(type, 9, 100, x, stride, x, stride, &on_stream));
      ASSERT_OK(
          vecact_snake_each_rows(type, 9, 100, ones.at(), 100, x, stride, x, stride, &on_stream));
      for (vecact_layout layout : {both_orders(1, 9, 100)[0], both_orders(1, 100, 9)[1]}) {
        layout.x_stride = layout.y_stride = stride;
        ASSERT_OK(vecact_snake_channels(type, &layout, ones.at(), ones.at(), x, x, &on_stream));
      }
    }
  }

  static Buffer ones_for(const Variant& variant) {
    const Type& type = variant.type.parameter();
    return {backend(), type, Bits(kLength, type.encode(1))};
  }

  /// Captures the kernels before they have ever run, then replays them on other inputs.
  static void capture_and_replay(const Variant& variant) {
    const Buffer ones = ones_for(variant);
    Buffer replayed(backend(), variant.type, Bits(kLength, 0));
    cudaStream_t stream = new_stream();
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    CHECK_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    call_every_kernel(variant, replayed, ones, stream);
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    EXPECT_EQ(replayed.read(), Bits(kLength, 0)) << "something ran outside the graph";

    const Bits input = mixed_values(variant.type, kLength);
    const Buffer direct(backend(), variant.type, input);
    replayed.write(input);
    call_every_kernel(variant, direct, ones, nullptr);
    CHECK_CUDA(cudaDeviceSynchronize());
    CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
    CHECK_CUDA(cudaGraphLaunch(executable, stream));
    CHECK_CUDA(cudaStreamSynchronize(stream));
    EXPECT_TRUE(same_bits(variant.type, replayed.read(), direct.read()));
    EXPECT_FALSE(same_bits(variant.type, replayed.read(), input));
    CHECK_CUDA(cudaGraphExecDestroy(executable));
    CHECK_CUDA(cudaGraphDestroy(graph));
    CHECK_CUDA(cudaStreamDestroy(stream));
  }

  /// Blocks a stream, and calls every kernel on it for the first time. A call that waited would
  /// hang.
  static void call_behind_blocked_stream() {
    const vecact_context plain = context(kVariants[0]);
    ASSERT_OK(vecact_warm_up(&plain));
    const Buffer data(backend(), kDouble, Bits(kLength, 0));
    const Buffer ones = ones_for(kVariants[2]);
    cudaStream_t stream = new_stream();
    std::atomic<bool> released = false;
    const auto hold = [](void* flag) {
      while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
    };
    alarm(60);
    CHECK_CUDA(cudaLaunchHostFunc(stream, hold, &released));
    for_each_variant(
        [&](const Variant& variant) { call_every_kernel(variant, data, ones, stream); });
    EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
    released = true;
    CHECK_CUDA(cudaStreamSynchronize(stream));
    EXPECT_NE(data.read(), Bits(kLength, 0));
  }
};

// Runs in a new process and skips SetUp's call, so that these calls are vecact's very first.
class CudaDeathTest : public Cuda {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no GPU";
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
