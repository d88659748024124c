// Turns the op list into Op values. expectations.cc has their bounds.
#include "support/ops.h"

#include <glog/logging.h>

#include <algorithm>
#include <utility>

#include "support/big_float.h"

namespace vecact::test {
namespace {

template <class Reference, class Real, std::size_t... kInput, std::size_t... kScalar>
Real evaluate(const Point& x, [[maybe_unused]] const Scalars& scalars,
              std::index_sequence<kInput...> /*inputs*/,
              std::index_sequence<kScalar...> /*scalars*/) {
  return Reference::template value<Real>(x[kInput]..., scalars[kScalar]...);
}

/// Everything but the way to call it. The reference reads kInputs of the inputs.
template <class Reference, std::size_t kInputs, std::size_t kScalars>
Op described(const std::string& name) {
  using Inputs = std::make_index_sequence<kInputs>;
  using Parameters = std::make_index_sequence<kScalars>;
  Op op;
  op.name = name;
  op.inputs = kInputs;
  op.traits = Reference::kTraits;
  op.usual_scalars = Reference::usual();
  op.unusual_scalars = Reference::unusual();
  op.scalars = op.usual_scalars.front();
  op.in_double = [](const Point& x, const Scalars& scalars) {
    return evaluate<Reference, double>(x, scalars, Inputs(), Parameters());
  };
  op.in_mpfr = [](const Point& x, const Scalars& scalars) {
    return static_cast<long double>(
        evaluate<Reference, BigFloat>(x, scalars, Inputs(), Parameters()));
  };
  if constexpr (kInputs == 1 && kScalars == 0) {
    op.in_mpfr_to_odd = [](double x) {
      return Reference::template value<BigFloat>(x).rounded_to_odd();
    };
  }
  return op;
}

/// Calls a pair of C functions with the scalars that kScalar lists.
template <auto kFlat, auto kRows, std::size_t... kScalar>
struct Entry {
  static vecact_status unary(const Arrays& a, [[maybe_unused]] const Scalars& s) {
    if (a.rows == 1) return kFlat(a.type, a.cols, s[kScalar]..., a.in[0], a.y, a.context);
    return kRows(a.type, a.rows, a.cols, s[kScalar]..., a.in[0], a.in_stride[0], a.y, a.y_stride,
                 a.context);
  }

  template <auto kBiased>
  static vecact_status biased(const Arrays& a, [[maybe_unused]] const Scalars& s) {
    return kBiased(a.type, a.rows, a.cols, s[kScalar]..., a.in[0], a.in_stride[0], a.in[1], a.y,
                   a.y_stride, a.context);
  }

  static vecact_status binary(const Arrays& a, [[maybe_unused]] const Scalars& s) {
    if (a.rows == 1) return kFlat(a.type, a.cols, s[kScalar]..., a.in[0], a.in[1], a.y, a.context);
    return kRows(a.type, a.rows, a.cols, s[kScalar]..., a.in[0], a.in_stride[0], a.in[1],
                 a.in_stride[1], a.y, a.y_stride, a.context);
  }

  template <auto kPacked>
  static vecact_status packed(vecact_packing packing, const Arrays& a,
                              [[maybe_unused]] const Scalars& s) {
    return kPacked(a.type, packing, a.rows, a.cols, s[kScalar]..., a.in[0], a.in_stride[0], a.y,
                   a.y_stride, a.context);
  }
};

template <auto kFlat, auto kRows, std::size_t... kScalar>
Entry<kFlat, kRows, kScalar...> entry_for(std::index_sequence<kScalar...> /*scalars*/);

#define VECACT_ENTRY(name, count) \
  decltype(entry_for<vecact_##name, vecact_##name##_rows>(std::make_index_sequence<(count)>()))

class Catalogue {
 public:
  using Function = decltype(Op::entry);

  void add(Op op, Function entry) {
    op.entry = std::move(entry);
    ops_.push_back(std::move(op));
  }

  void add_unary(Op op, Function plain, Function biased) {
    add(op, std::move(plain));
    op.name += "_biased";
    op.inputs = 2;
    op.is_biased = true;
    add(std::move(op), std::move(biased));
  }

  void add_gated(Op op, Function entry, decltype(Op::packed) packed, decltype(Op::factor) factor) {
    op.inputs = 2;
    op.packed = packed;
    op.factor = factor;
    add(std::move(op), std::move(entry));
  }

  void add_conversion(Op op, const Type& output, Function entry) {
    op.output_type = &output;
    add(std::move(op), std::move(entry));
  }

  std::vector<Op> take() { return std::move(ops_); }

 private:
  std::vector<Op> ops_;
};

vecact_status lerp_each(const Arrays& a, const Scalars& /*scalars*/) {
  if (a.rows == 1)
    return vecact_lerp_each(a.type, a.cols, a.in[2], a.in[0], a.in[1], a.y, a.context);
  return vecact_lerp_each_rows(a.type, a.rows, a.cols, a.in[2], a.in_stride[2], a.in[0],
                               a.in_stride[0], a.in[1], a.in_stride[1], a.y, a.y_stride, a.context);
}

vecact_status is_nan(const Arrays& a, const Scalars& /*scalars*/) {
  auto* y = static_cast<std::uint8_t*>(a.y);
  if (a.rows == 1) return vecact_isnan(a.type, a.cols, a.in[0], y, a.context);
  return vecact_isnan_rows(a.type, a.rows, a.cols, a.in[0], a.in_stride[0], y, a.y_stride,
                           a.context);
}

vecact_status cast(vecact_type to, const Arrays& a) {
  if (a.rows == 1) return vecact_cast(a.type, to, a.cols, a.in[0], a.y, a.context);
  return vecact_cast_rows(a.type, to, a.rows, a.cols, a.in[0], a.in_stride[0], a.y, a.y_stride,
                          a.context);
}

std::vector<Op> list_ops() {
  Catalogue all;
#define VECACT_UNARY_OP(name, Formula, scalars, ...)                                   \
  all.add_unary(described<reference::Formula, 1, VECACT_SCALAR_COUNT(scalars)>(#name), \
                VECACT_ENTRY(name, VECACT_SCALAR_COUNT(scalars))::unary,               \
                VECACT_ENTRY(name, VECACT_SCALAR_COUNT(scalars))::biased<vecact_##name##_biased>);
#define VECACT_BINARY_OP(name, Formula, scalars, ...)                            \
  all.add(described<reference::Formula, 2, VECACT_SCALAR_COUNT(scalars)>(#name), \
          VECACT_ENTRY(name, VECACT_SCALAR_COUNT(scalars))::binary);
#define VECACT_GATED_OP(name, Formula, scalars, ...)                                              \
  all.add_gated(described<reference::Formula, 1, VECACT_SCALAR_COUNT(scalars)>(#name),            \
                VECACT_ENTRY(name, VECACT_SCALAR_COUNT(scalars))::binary,                         \
                VECACT_ENTRY(name, VECACT_SCALAR_COUNT(scalars))::packed<vecact_##name##_packed>, \
                reference::Formula::factor);
#include <vecact/op_list.h>

  // Snake's scalars are a and g. These functions take the first as alpha.
  all.add_unary(described<reference::Snake, 1, 2>("snake"), VECACT_ENTRY(snake, 1)::unary,
                VECACT_ENTRY(snake, 1)::biased<vecact_snake_biased>);

  Op each = described<reference::Lerp, 3, 0>("lerp_each");
  each.unusual_scalars.clear();
  all.add(each, lerp_each);
  for (const Type* to : {&kFloat, &kDouble, &kHalf, &kBrainFloat}) {
    all.add_conversion(
        described<reference::Identity, 1, 0>(std::string("cast_to_") + to->name), *to,
        [to](const Arrays& arrays, const Scalars&) { return cast(to->code, arrays); });
  }
  all.add_conversion(described<reference::IsNan, 1, 0>("isnan"), kByte, is_nan);
  return all.take();
}

}  // namespace

Op Op::with(const Scalars& others) const {
  Op op = *this;
  op.scalars = others;
  return op;
}

std::vector<Op> Op::usual_forms() const {
  std::vector<Op> forms;
  for (const Scalars& usual : usual_scalars) {
    Op& form = forms.emplace_back(with(usual));
    if (usual_scalars.size() > 1) form.name += "_" + std::to_string(static_cast<int>(usual[0]));
  }
  return forms;
}

const std::vector<Op>& all_ops() {
  static const std::vector<Op> kOps = list_ops();
  return kOps;
}

const Op& op_named(const std::string& name) {
  const auto found = std::find_if(all_ops().begin(), all_ops().end(),
                                  [&](const Op& op) { return op.name == name; });
  CHECK(found != all_ops().end()) << "there is no op " << name;
  return *found;
}

}  // namespace vecact::test
