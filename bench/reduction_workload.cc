// The workload of a sum, a maximum or a softmax.
#include <set>

#include "support/reductions.h"
#include "workload.h"

namespace vecact::bench {
namespace {

using Span = test::Reduction::Span;

/// An f16 cannot hold a long sum.
const test::Type& result_type(const test::Reduction& reduction, const test::Type& type) {
  return reduction.kind == test::Reduction::Kind::sum ? type.parameter() : type;
}

class ReductionWorkload : public Workload {
 public:
  ReductionWorkload(const Options& given, vecact_backend where, const test::Reduction& reduction,
                    const test::Type& x_type, std::int64_t rows, std::int64_t cols)
      : Workload(given, where, x_type, result_type(reduction, x_type),
                 reduction.is_softmax() ? rows : 1,
                 reduction.is_softmax() ? cols : reduction.lines(rows, cols)),
        reduction_(reduction),
        rows_(rows),
        cols_(cols) {
    for (std::size_t i = 0; i < reduction.inputs; ++i) {
      inputs_.emplace_back(options, backend, type, rows, cols, i + 1);
    }
  }

 private:
  [[nodiscard]] Run bind(const vecact_context* context) const override {
    const test::Arrays arrays = {type.code,
                                 rows_,
                                 cols_,
                                 {inputs_.front().data(), inputs_.back().data()},
                                 {inputs_.front().stride()},
                                 y(),
                                 y_stride,
                                 context};
    return checked([=] { return reduction_.call(arrays, y_type.code); });
  }

  /// The first, the middle and the last line.
  [[nodiscard]] std::vector<Stretch> expect(const test::Variant& variant) const override {
    const std::int64_t lines = reduction_.lines(rows_, cols_);
    std::vector<Stretch> stretches;
    for (const std::int64_t line : std::set<std::int64_t>{0, lines / 2, lines - 1}) {
      const test::Line values = [&](std::size_t which, std::int64_t i) {
        return reduction_.span == Span::each_column ? inputs_[which].value(i, line)
                                                    : inputs_[which].value(line, i);
      };
      stretches.push_back(
          {reduction_.is_softmax() ? line * y_stride : line,
           reduction_.expect(variant, y_type, reduction_.length(rows_, cols_), values)});
    }
    return stretches;
  }

  [[nodiscard]] std::int64_t bytes_moved() const override {
    const std::size_t arrays = reduction_.inputs + (reduction_.is_softmax() ? 1 : 0);
    return rows_ * cols_ * static_cast<std::int64_t>(arrays * type.size);
  }

  [[nodiscard]] bool has_fast_tier() const override { return reduction_.is_softmax(); }

  const test::Reduction& reduction_;
  std::int64_t rows_;
  std::int64_t cols_;
  std::vector<InputArray> inputs_;
};

}  // namespace

std::unique_ptr<Workload> make_reduction_workload(const Options& options, vecact_backend backend,
                                                  const std::string& name, const test::Type& type,
                                                  const Shape& shape) {
  const test::Reduction& reduction = test::reduction_named(name);
  const std::int64_t rows = reduction.span == Span::whole ? 1 : shape.rows();
  return std::make_unique<ReductionWorkload>(options, backend, reduction, type, rows,
                                             shape.size() / rows);
}

}  // namespace vecact::bench
