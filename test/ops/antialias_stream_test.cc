// Streamed anti-aliased Snake gives the bits of one call on the whole signal.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "ops/antialias_fixture.h"
#include "support/executors.h"

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::test {
namespace {

constexpr std::int64_t kDelay = 5;
constexpr std::uint64_t kMark = 0x5a;

/// A stream's state, with marks after it.
class Stream {
 public:
  Stream(const Layer& layer, std::int64_t batch, std::int64_t channels)
      : layer_(layer),
        bytes_(vecact_snake_antialiased_state_bytes(layer.variant.type.code, batch, channels)),
        state_(layer.context.backend, kByte, fresh()) {}

  vecact_status step(const vecact_layout& layout, const void* x, void* y) const {
    return vecact_snake_antialiased_step(
        layer_.variant.type.code, &layout, layer_.parameters.a.at(), layer_.parameters.g.at(),
        layer_.up(), layer_.down(), state_.at(), bytes_, x, y, &layer_.context);
  }

  /// Feeds a chunk, or flushes if there is none.
  void expect(const Tensor* x, const Tensor& y, const Placement& from, const Placement& to) const {
    const Type& type = layer_.variant.type;
    const vecact_layout layout = from.layout(y, to);
    const Buffer output(layer_.context.backend, type, to.view(y).blank(type));
    if (x != nullptr) {
      const Buffer input(layer_.context.backend, type, from.place(type, *x));
      ASSERT_OK(step(layout, input.at(from.offset), output.at(to.offset)));
    } else {
      ASSERT_OK(vecact_snake_antialiased_flush(
          type.code, &layout, layer_.parameters.a.at(), layer_.parameters.g.at(), layer_.up(),
          layer_.down(), state_.at(), bytes_, output.at(to.offset), &layer_.context));
      ASSERT_EQ(state_.read(), fresh());
    }
    ASSERT_TRUE(same_bits(type, output.read(), to.place(type, y)))
        << y.time << " samples from " << from << " to " << to;
  }

  /// Feeds x in chunks whose sizes repeat, and flushes.
  void expect_whole(const Tensor& x, const Tensor& y, const std::vector<std::int64_t>& chunks,
                    const Placement& from, const Placement& to) const {
    std::int64_t done = 0;
    for (std::size_t i = 0; done < x.time; ++i) {
      const Tensor chunk = x.slice(done, std::min(chunks[i % chunks.size()], x.time - done));
      ASSERT_NO_FATAL_FAILURE(expect(&chunk, y.slice(done - kDelay, chunk.time), from, to))
          << done << " of " << x.time;
      done += chunk.time;
    }
    ASSERT_NO_FATAL_FAILURE(expect(nullptr, y.slice(done - kDelay, kDelay), from, to))
        << "the end of " << x.time;
  }

  void fill(std::int64_t item, std::int64_t batch, std::uint64_t byte) {
    state_.write(Bits(static_cast<std::size_t>(bytes_ / batch), byte), item * bytes_ / batch);
  }

 private:
  [[nodiscard]] Bits fresh() const {
    Bits bytes(static_cast<std::size_t>(bytes_), 0);
    bytes.resize(bytes.size() + 64, kMark);
    return bytes;
  }

  const Layer& layer_;
  std::int64_t bytes_;
  Buffer state_;
};

class AntialiasStream : public AntialiasTest {};

// One state serves all the signals, since a flush leaves it fresh.
TEST_P(AntialiasStream, ShortSignalsInChunksOfEverySize) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 3, kLopsided);
    const Stream stream(layer, 2, 3);
    for (std::int64_t time = 0; time <= 23; ++time) {
      const Tensor x = normal_tensor(variant.type, 2, 3, time);
      const Tensor y = time == 0 ? x : layer.whole(x);
      for (std::int64_t chunk = 1; chunk <= std::min<std::int64_t>(time + 1, 12); ++chunk) {
        const Placement dense = {(time + chunk) % 2 == 0 ? Placement::kFirst : Placement::kLast};
        ASSERT_NO_FATAL_FAILURE(stream.expect_whole(x, y, {chunk}, dense, dense));
      }
    }
  });
}

TEST_P(AntialiasStream, LongSignalsInUnevenChunks) {
  for_each_variant([](const Variant& variant) {
    for (const std::int64_t channels : {1, 24, 70}) {
      const Layer layer =
          usual_layer(variant, channels, channels == 24 ? std::nullopt : std::optional(kLopsided));
      const Stream stream(layer, 2, channels);
      const Tensor x = normal_tensor(variant.type, 2, channels, channels == 1 ? 40000 : 900);
      const Tensor y = layer.whole(x);
      for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
        ASSERT_NO_FATAL_FAILURE(stream.expect_whole(
            x, y, {3, 0, 64, 1, 33, 10, 32, 9, 71, 193, 16386}, {order}, {order}));
        ASSERT_NO_FATAL_FAILURE(stream.expect_whole(x, y, {200, 2, 49, 240, 16, 17, 241, 5120},
                                                    {order, 5, 3}, {order, 2, 1}));
        ASSERT_NO_FATAL_FAILURE(
            stream.expect_whole(x, y, {511, 257, 512, 256, 513, 255, 545}, {order}, {order}));
      }
    }
  });
}

TEST_P(AntialiasStream, AnyNumberOfThreadsGivesTheSameBits) {
  const Variant& variant = kVariants[0];
  for (const std::int64_t channels : {4, 4000}) {
    Layer layer = usual_layer(variant, channels);
    const Tensor x = normal_tensor(variant.type, 1, channels, 240000 / channels);
    const Tensor y = layer.whole(x);
    CountingExecutor executor(3);
    layer.context.executor = executor.get();
    for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
      Stream(layer, 1, channels).expect_whole(x, y, {x.time / 2}, {order}, {order});
    }
    EXPECT_EQ(executor.calls(), backend() == VECACT_BACKEND_CUDA ? 0 : 4);
  }
}

TEST_P(AntialiasStream, ABatchItemStartsAnewWhenItsShareIsZeroed) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 5);
    const Tensor x = normal_tensor(variant.type, 2, 5, 40);
    const Tensor y = layer.whole(x);
    const Tensor head = x.slice(0, 20);
    const Tensor rest = x.slice(20, 20);
    Tensor expected = y.slice(20 - kDelay, 20);
    const Tensor anew = layer.whole(rest).slice(-kDelay, 20);
    std::copy_n(anew.bits.begin() + 100, 100, expected.bits.begin() + 100);
    for (const std::int64_t order : {Placement::kFirst, Placement::kLast}) {
      Stream stream(layer, 2, 5);
      stream.expect(&head, y.slice(-kDelay, 20), {order}, {order});
      stream.fill(1, 2, 0);
      stream.expect(&rest, expected, {order}, {order});
    }
  });
}

TEST_P(AntialiasStream, AStateOfGarbageIsForgottenAfterTenSamples) {
  for_each_variant([](const Variant& variant) {
    const Layer layer = usual_layer(variant, 2);
    const Tensor x = normal_tensor(variant.type, 1, 2, 30);
    const Tensor rest = x.slice(10, 20);
    const Buffer head(backend(), variant.type, x.slice(0, 10).bits);
    const Buffer ignored(backend(), variant.type, 20);
    for (const std::uint64_t byte : {0xffU, 0xc1U, 0x7eU, 0x40U}) {
      Stream stream(layer, 1, 2);
      stream.fill(0, 1, byte);
      ASSERT_OK(stream.step(both_orders(1, 2, 10)[0], head.at(), ignored.at()));
      stream.expect(&rest, layer.whole(x).slice(10 - kDelay, 20), {Placement::kFirst},
                    {Placement::kFirst});
    }
  });
}

#if VECACT_HAVE_CUDA
TEST_P(AntialiasStream, OneGraphServesEveryStep) {
  if (backend() != VECACT_BACKEND_CUDA) GTEST_SKIP() << "only CUDA has graphs";
  for_each_variant([](const Variant& variant) {
    for (const std::int64_t chunk : {1, 4, 96}) {
      Layer layer = usual_layer(variant, 40, kLopsided);
      const Tensor x = normal_tensor(variant.type, 2, 40, 20 * chunk);
      const Tensor y = layer.whole(x);
      const Stream stream(layer, 2, 40);
      Buffer input(backend(), variant.type, x.slice(0, chunk).bits);
      const Buffer output(backend(), variant.type, x.slice(0, chunk).bits);
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t executable = nullptr;
      CHECK_CUDA(cudaStreamCreate(&layer.context.stream));
      CHECK_CUDA(cudaStreamBeginCapture(layer.context.stream, cudaStreamCaptureModeGlobal));
      ASSERT_OK(stream.step(both_orders(2, 40, chunk)[0], input.at(), output.at()));
      CHECK_CUDA(cudaStreamEndCapture(layer.context.stream, &graph));
      CHECK_CUDA(cudaGraphInstantiateWithFlags(&executable, graph, 0));
      for (std::int64_t done = 0; done < x.time; done += chunk) {
        input.write(x.slice(done, chunk).bits);
        CHECK_CUDA(cudaGraphLaunch(executable, layer.context.stream));
        ASSERT_TRUE(same_bits(variant.type, output.read(), y.slice(done - kDelay, chunk).bits))
            << done;
      }
      CHECK_CUDA(cudaGraphExecDestroy(executable));
      CHECK_CUDA(cudaGraphDestroy(graph));
      CHECK_CUDA(cudaStreamDestroy(layer.context.stream));
    }
  });
}
#endif

VECACT_ON_BACKENDS(AntialiasStream, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
