// Bad blocks, scales, shifts, taps and states give a status and leave all memory untouched.
#include <vecact/vecact.h>

#include <array>
#include <cmath>
#include <cstdint>

#include "api/request.h"

namespace vecact::test {
namespace {

vecact_status affine(const Request& r) {
  return vecact_snake_channels_affine(r.type, &r.layout, r.parameters, r.g, r.scale, r.shift,
                                      r.batch_stride, r.x, r.y, &r.context);
}

vecact_status whole(const Request& r) {
  return vecact_snake_antialiased(r.type, &r.layout, r.parameters, r.g, r.up, r.down, r.x, r.y,
                                  &r.context);
}

vecact_status step(const Request& r) {
  return vecact_snake_antialiased_step(r.type, &r.layout, r.parameters, r.g, r.up, r.down, r.state,
                                       r.state_bytes, r.x, r.y, &r.context);
}

vecact_status flush(const Request& r) {
  return vecact_snake_antialiased_flush(r.type, &r.layout, r.parameters, r.g, r.up, r.down, r.state,
                                        r.state_bytes, r.y, &r.context);
}

const Entries kStreamed = {step, flush};
const Entries kAntialiased = {whole, step, flush};
const Entries kWithLayout = {affine, whole, step, flush};

TEST_P(Arguments, TheUnspoiledLayoutIsValid) {
  expect_over([](const Type&) { return std::uint64_t{0}; }, VECACT_OK, kWithLayout);
}

TEST_P(Arguments, Layouts) {
  for (const std::int64_t block :
       {std::int64_t{0}, std::int64_t{-8}, std::int64_t{3}, std::int64_t{128}, kHuge}) {
    expect(VECACT_ERROR_BAD_LAYOUT, kWithLayout,
           [&](Request& r) { r.layout = Layout::channels_blocked(2, 3, 5, block).c_layout(); });
  }
  expect(VECACT_ERROR_SIZE_OVERFLOW, {affine},
         [](Request& r) { r.layout = Layout::channels_blocked(1, 3, kHuge / 2, 8).c_layout(); });
  expect(VECACT_ERROR_BAD_STRIDE, {affine},
         [](Request& r) { r.layout.order = VECACT_CHANNELS_BLOCKED(4); });
  expect(VECACT_ERROR_UNSUPPORTED_LAYOUT, kAntialiased,
         [](Request& r) { r.layout = VECACT_LAYOUT_CHANNELS_BLOCKED(2, 3, 5, 4); });
  expect(VECACT_ERROR_UNSUPPORTED_LAYOUT, {flush}, [](Request& r) { r.layout.time = 4; });
  expect(VECACT_ERROR_NEGATIVE_SIZE, kWithLayout, [](Request& r) { r.layout.batch = -1; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, kWithLayout, [](Request& r) { r.layout.batch = kHuge; });
  expect(VECACT_OK, kWithLayout, [](Request& r) { r.layout.batch = 0, r.state = nullptr; });
  expect(VECACT_OK, {affine, whole, step}, [](Request& r) { r.layout.time = 0, r.x = nullptr; });
}

// y stands for dx, g for beta, and the scale and the shift for their gradients.
vecact_status backward(const Request& r) {
  return vecact_snake_backward(r.type, &r.layout, VECACT_SNAKE_GAIN, r.parameters, r.g, r.x,
                               r.state, r.y, r.scale, r.shift, &r.context);
}

vecact_status backward_through_filters(const Request& r) {
  return vecact_snake_antialiased_backward(r.type, &r.layout, VECACT_SNAKE_GAIN, r.parameters, r.g,
                                           r.up, r.down, r.x, r.state, r.y, r.scale, r.shift,
                                           &r.context);
}

TEST_P(Arguments, BackwardPasses) {
  const Entries both = {backward, backward_through_filters};
  expect_over([](const Type&) { return std::uint64_t{0}; }, VECACT_OK, both);
  using Field = void* Request::*;
  for (const Field needed :
       {&Request::x, &Request::state, &Request::y, &Request::parameters, &Request::g})
    expect(VECACT_ERROR_NULL_POINTER, both, [&](Request& r) { r.*needed = nullptr; });
  for (const Field written : {&Request::y, &Request::scale, &Request::shift}) {
    expect(VECACT_ERROR_MISALIGNED_POINTER, both,
           [&](Request& r) { r.*written = plus_bytes(r.*written, 1); });
    for (const Field other : {&Request::x, &Request::state, &Request::y, &Request::parameters,
                              &Request::g, &Request::scale, &Request::shift}) {
      if (other == written) continue;
      expect(VECACT_ERROR_OVERLAP, both, [&](Request& r) { r.*written = plus_bytes(r.*other, 8); });
    }
  }
  expect(VECACT_ERROR_OVERLAP, {backward_through_filters}, [](Request& r) { r.y = r.state; });
  expect(VECACT_ERROR_BAD_STRIDE, both, [](Request& r) { r.layout.x_stride = 0; });
  expect(VECACT_ERROR_BAD_STRIDE, both, [](Request& r) { r.layout.y_stride = 4; });
  expect(VECACT_ERROR_UNSUPPORTED_LAYOUT, both,
         [](Request& r) { r.layout = VECACT_LAYOUT_CHANNELS_BLOCKED(2, 3, 5, 4); });
  if (backend() != VECACT_BACKEND_CUDA) return;
  expect(VECACT_ERROR_NO_SCRATCH, both, [](Request& r) { --r.context.scratch_bytes; });
  for (const Field each : {&Request::x, &Request::y, &Request::parameters, &Request::scale})
    expect(VECACT_ERROR_OVERLAP, both, [&](Request& r) { r.*each = r.context.scratch; });
}

TEST_P(Arguments, BatchStrides) {
  const Entries with_x = {affine, whole, step};
  expect(VECACT_ERROR_BAD_STRIDE, kWithLayout, [](Request& r) { r.layout.y_batch_stride = 14; });
  expect(VECACT_ERROR_BAD_STRIDE, with_x, [](Request& r) { r.layout.x_batch_stride = -20; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, with_x, [](Request& r) { r.layout.x_batch_stride = kHuge; });
  // In each of these, the first item alone would be a valid call.
  expect(VECACT_ERROR_OVERLAP, with_x, [](Request& r) { r.layout.x_batch_stride = 64; });
  expect(VECACT_ERROR_OVERLAP, kWithLayout, [](Request& r) { r.layout.y_batch_stride = 64; });
  expect(VECACT_ERROR_OVERLAP, {affine}, [](Request& r) { r.layout.y_batch_stride = 128; });
  expect(VECACT_ERROR_OVERLAP, kStreamed, [](Request& r) { r.layout.y_batch_stride = 192; });
  expect(VECACT_ERROR_OVERLAP, {step}, [](Request& r) { r.layout.x_batch_stride = 256; });
}

TEST_P(Arguments, ALayoutMayEndBeforeItsBatchStrides) {
  expect_over([](const Type&) { return std::uint64_t{0}; }, VECACT_OK, kWithLayout,
              [](Request& r) {
                r.layout.struct_size = offsetof(vecact_layout, x_batch_stride);
                r.layout.x_batch_stride = r.layout.y_batch_stride = -1;
              });
}

TEST_P(Arguments, ScalesAndShifts) {
  expect(VECACT_ERROR_BAD_STRIDE, {affine}, [](Request& r) { r.batch_stride = 2; });
  expect(VECACT_ERROR_BAD_STRIDE, {affine}, [](Request& r) { r.batch_stride = -3; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, {affine}, [](Request& r) { r.batch_stride = kHuge; });
  expect(VECACT_ERROR_OVERLAP, {affine},
         [](Request& r) { r.scale = plus_bytes(r.y, 28 * r.size); });
  expect(VECACT_ERROR_OVERLAP, {affine}, [](Request& r) { r.shift = plus_bytes(r.y, -8); });
}

TEST_P(Arguments, NothingWorksInPlace) {
  expect(VECACT_ERROR_OVERLAP, {whole, step}, [](Request& r) { r.y = r.x; });
  expect(VECACT_ERROR_OVERLAP, kAntialiased,
         [](Request& r) { r.g = plus_bytes(r.y, 28 * r.size); });
  expect(VECACT_ERROR_OVERLAP, {whole},
         [](Request& r) { r.layout = VECACT_LAYOUT_CHANNELS_LAST(1, 1, 3), r.parameters = r.y; });
}

TEST_P(Arguments, Taps) {
  std::array<float, 13> floats = {};
  std::array<double, 13> doubles = {};
  const auto taps = [&](const Request& r) {
    return r.type == VECACT_F64 ? static_cast<void*>(doubles.data()) : floats.data();
  };
  expect(VECACT_ERROR_MISALIGNED_POINTER, kAntialiased,
         [&](Request& r) { r.down = plus_bytes(taps(r), 2); });
  for (const float tap : {NAN, -HUGE_VALF}) {
    floats[11] = tap;
    doubles[11] = double{tap};
    expect(VECACT_ERROR_BAD_PARAMETER, kAntialiased, [&](Request& r) { r.up = taps(r); });
    expect(VECACT_ERROR_BAD_PARAMETER, kAntialiased, [&](Request& r) { r.down = taps(r); });
  }
}

TEST_P(Arguments, States) {
  expect(VECACT_ERROR_NULL_POINTER, kStreamed, [](Request& r) { r.state = nullptr; });
  expect(VECACT_ERROR_STATE_TOO_SMALL, kStreamed, [](Request& r) { --r.state_bytes; });
  expect(VECACT_ERROR_MISALIGNED_POINTER, kStreamed,
         [](Request& r) { r.state = plus_bytes(r.state, 2); });
  expect(VECACT_ERROR_OVERLAP, kStreamed,
         [](Request& r) { r.state = plus_bytes(r.y, 28 * r.size); });
  expect(VECACT_ERROR_OVERLAP, kStreamed, [](Request& r) { r.state = r.g; });
  expect(VECACT_ERROR_OVERLAP, {step}, [](Request& r) { r.state = r.x; });
}

TEST(AntialiasStateBytes, AreSharedEquallyOrRefused) {
  EXPECT_GT(antialias_state_bytes<f16>(1, 7), 0);
  EXPECT_EQ(antialias_state_bytes<f16>(3, 7), 3 * antialias_state_bytes<f16>(1, 7));
  EXPECT_EQ(antialias_state_bytes<float>(0, 7), 0);
  EXPECT_EQ(antialias_state_bytes<float>(-1, 7), -1);
  EXPECT_EQ(antialias_state_bytes<float>(1, -7), -1);
  EXPECT_EQ(antialias_state_bytes<double>(kHuge / 100, 7), -1);
  EXPECT_EQ(vecact_snake_antialiased_state_bytes(4, 1, 1), -1);
}

}  // namespace
}  // namespace vecact::test
