// Bad arguments give a status and leave the output untouched.
#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <set>

#include "backend_fixture.h"

namespace vecact::test {
namespace {

constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();

/// A valid call on rows, which each test then spoils.
struct Request {
  vecact_type type;
  std::int64_t rows;
  std::int64_t cols;
  void* x;
  std::int64_t x_stride;
  void* y;
  std::int64_t y_stride;
  void* parameters;
  vecact_context context;
};

using Entry = std::function<vecact_status(const Request&)>;

vecact_status snake_each(const Request& r) {
  return vecact_snake_each_rows(r.type, r.rows, r.cols, r.parameters, 0, r.x, r.x_stride, r.y,
                                r.y_stride, &r.context);
}

vecact_status snake_in(vecact_layout layout, const Request& r) {
  layout.x_stride = r.x_stride;
  layout.y_stride = r.y_stride;
  return vecact_snake_channels(r.type, &layout, r.parameters, r.parameters, r.x, r.y, &r.context);
}

std::vector<Entry> entries_with_parameters() {
  return {
      snake_each,
      [](const Request& r) { return snake_in(VECACT_LAYOUT_CHANNELS_FIRST(1, r.rows, r.cols), r); },
      [](const Request& r) { return snake_in(VECACT_LAYOUT_CHANNELS_LAST(1, r.rows, r.cols), r); }};
}

std::vector<Entry> all_entries() {
  std::vector<Entry> entries = entries_with_parameters();
  for (const Op& op : all_ops()) {
    entries.emplace_back([&op](const Request& r) {
      if (r.rows == 1) return op.flat(r.type, r.cols, r.x, r.y, &r.context);
      return op.rows(r.type, r.rows, r.cols, r.x, r.x_stride, r.y, r.y_stride, &r.context);
    });
  }
  return entries;
}

void* plus_bytes(void* pointer, std::int64_t bytes) { return static_cast<char*>(pointer) + bytes; }

class Arguments : public BackendTest {
 protected:
  /// Expects `status` from every entry, for every type, and no write anywhere.
  static void expect(vecact_status status, const std::function<void(Request&)>& spoil,
                     const std::vector<Entry>& entries = all_entries()) {
    for_each_variant([&](const Variant& variant) {
      const Bits before(256, canary(variant.type));
      const Buffer memory(backend(), variant.type, before);
      Request request = {
          variant.type.code, 3, 8, memory.at(), 10, memory.at(64), 12, memory.at(128),
          context(variant)};
      spoil(request);
      for (std::size_t i = 0; i < entries.size(); ++i) {
        EXPECT_EQ(entries[i](request), status) << "entry " << i;
      }
      EXPECT_EQ(memory.read(), before);
    });
  }

  /// The same as a flat call too.
  static void expect_flat_too(vecact_status status, const std::function<void(Request&)>& spoil) {
    expect(status, spoil);
    expect(status, [&](Request& r) {
      r.rows = 1;
      spoil(r);
    });
  }
};

TEST_P(Arguments, Pointers) {
  expect_flat_too(VECACT_ERROR_NULL_POINTER, [](Request& r) { r.x = nullptr; });
  expect_flat_too(VECACT_ERROR_NULL_POINTER, [](Request& r) { r.y = nullptr; });
  expect_flat_too(VECACT_ERROR_MISALIGNED_POINTER, [](Request& r) { r.x = plus_bytes(r.x, 1); });
  expect_flat_too(VECACT_ERROR_MISALIGNED_POINTER, [](Request& r) { r.y = plus_bytes(r.y, 1); });
}

TEST_P(Arguments, ParameterArrays) {
  const std::vector<Entry> entries = entries_with_parameters();
  expect(
      VECACT_ERROR_NULL_POINTER, [](Request& r) { r.parameters = nullptr; }, entries);
  expect(
      VECACT_ERROR_MISALIGNED_POINTER,
      [](Request& r) { r.parameters = plus_bytes(r.parameters, 2); }, entries);
  expect(
      VECACT_ERROR_OVERLAP, [](Request& r) { r.parameters = r.y; }, entries);
}

TEST_P(Arguments, Sizes) {
  expect(VECACT_ERROR_NEGATIVE_SIZE, [](Request& r) { r.rows = -1; });
  expect_flat_too(VECACT_ERROR_NEGATIVE_SIZE, [](Request& r) { r.cols = -1; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, [](Request& r) { r.rows = kHuge / 12; });
  expect(VECACT_ERROR_SIZE_OVERFLOW, [](Request& r) { r.x_stride = kHuge / 2; });
  expect_flat_too(VECACT_ERROR_SIZE_OVERFLOW,
                  [](Request& r) { r.cols = r.x_stride = r.y_stride = kHuge; });
}

TEST_P(Arguments, EmptyInputNeedsNoPointers) {
  const auto clear = [](Request& r) { r.x = r.y = r.parameters = nullptr; };
  expect(VECACT_OK, [&](Request& r) { clear(r), r.rows = 0; });
  expect_flat_too(VECACT_OK, [&](Request& r) { clear(r), r.cols = 0; });
}

TEST_P(Arguments, Strides) {
  expect(VECACT_ERROR_BAD_STRIDE, [](Request& r) { r.x_stride = -10; });
  expect(VECACT_ERROR_BAD_STRIDE, [](Request& r) { r.x_stride = 7; });
  expect(VECACT_ERROR_BAD_STRIDE, [](Request& r) { r.y_stride = -12; });
  expect(VECACT_ERROR_BAD_STRIDE, [](Request& r) { r.y_stride = 7; });
  expect(VECACT_ERROR_BAD_STRIDE, [](Request& r) { r.y_stride = 0; });
}

TEST_P(Arguments, TypesAndContexts) {
  expect_flat_too(VECACT_ERROR_UNSUPPORTED_TYPE, [](Request& r) { r.type = 4; });
  expect_flat_too(VECACT_ERROR_UNSUPPORTED_TYPE, [](Request& r) { r.type = -1; });
  expect_flat_too(VECACT_ERROR_BAD_CONTEXT, [](Request& r) { r.context.struct_size = 0; });
  expect_flat_too(VECACT_ERROR_BAD_CONTEXT, [](Request& r) { r.context.accuracy = 2; });
  expect_flat_too(VECACT_ERROR_BAD_CONTEXT, [](Request& r) { r.context.flags = 2; });
  expect_flat_too(VECACT_ERROR_UNKNOWN_BACKEND, [](Request& r) { r.context.backend = -1; });
}

TEST_P(Arguments, Layouts) {
  const auto with = [](vecact_status status, const std::function<void(vecact_layout&)>& spoil) {
    vecact_layout layout = VECACT_LAYOUT_CHANNELS_FIRST(1, 3, 8);
    spoil(layout);
    expect(status, [](Request&) {}, {[&](const Request& r) { return snake_in(layout, r); }});
  };
  with(VECACT_ERROR_BAD_LAYOUT, [](vecact_layout& layout) { layout.struct_size = 8; });
  with(VECACT_ERROR_BAD_LAYOUT, [](vecact_layout& layout) { layout.order = 2; });
  with(VECACT_ERROR_NEGATIVE_SIZE, [](vecact_layout& layout) { layout.batch = -1; });
  with(VECACT_ERROR_SIZE_OVERFLOW, [](vecact_layout& layout) { layout.batch = kHuge; });
  EXPECT_EQ(vecact_snake_channels(VECACT_F32, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
            VECACT_ERROR_NULL_POINTER);
}

TEST_P(Arguments, Overlap) {
  expect_flat_too(VECACT_ERROR_OVERLAP, [](Request& r) { r.x = plus_bytes(r.y, 8); });
  expect_flat_too(VECACT_ERROR_OVERLAP, [](Request& r) { r.x = plus_bytes(r.y, -8); });
  expect(VECACT_ERROR_OVERLAP, [](Request& r) { r.x = r.y; });  // The strides differ.
}

// Interleaved views, such as column slices, are refused only if they really share an element.
TEST_P(Arguments, OverlapIsExact) {
  std::mt19937 random(3);  // NOLINT(cert-msc51-cpp): a failure must repeat.
  const auto below = [&](std::int64_t n) { return static_cast<std::int64_t>(random()) % n; };
  const Buffer memory(backend(), kFloat, Bits(128, 0));
  const vecact_context pinned = context(kVariants[0]);
  for (int trial = 0; trial < 20000; ++trial) {
    const std::int64_t rows = 1 + below(5);
    const std::int64_t cols = 1 + below(4);
    const std::int64_t y_stride = cols + below(9);
    const std::int64_t x_stride = trial % 3 == 0 ? y_stride : below(8) == 0 ? 0 : cols + below(9);
    const std::int64_t x = below(40);
    const std::int64_t y = below(40);
    std::set<std::int64_t> written;
    bool shared = false;
    for (std::int64_t i = 0; i < rows * cols; ++i)
      written.insert(y + i / cols * y_stride + i % cols);
    for (std::int64_t i = 0; i < rows * cols; ++i) {
      shared |= written.count(x + i / cols * x_stride + i % cols) != 0;
    }
    const bool in_place = x == y && (rows == 1 || x_stride == y_stride);
    ASSERT_EQ(vecact_sigmoid_rows(VECACT_F32, rows, cols, memory.at(x), x_stride, memory.at(y),
                                  y_stride, &pinned),
              shared && !in_place ? VECACT_ERROR_OVERLAP : VECACT_OK)
        << "trial " << trial;
  }
}

VECACT_ON_BACKENDS(Arguments, VECACT_ALL_BACKENDS);

}  // namespace
}  // namespace vecact::test
