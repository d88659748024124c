// The workload of an elementwise op.
#include <dlfcn.h>
#include <glog/logging.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "peers/peer.h"
#include "workload.h"

namespace vecact::bench {
namespace {

std::set<std::filesystem::path> peer_modules(vecact_backend backend) {
  const auto directory = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "peers" /
                         vecact_backend_name(backend);
  std::error_code none_built;
  return {std::filesystem::directory_iterator(directory, none_built), {}};
}

class MapWorkload : public Workload {
 public:
  MapWorkload(const Options& given, vecact_backend where, const test::Op& op,
              const test::Type& x_type, const Shape& shape)
      : Workload(given, where, x_type, op.output(x_type), shape.rows(), shape.cols()),
        op_(op),
        shape_(shape),
        is_packed_(op.is_gated() && options.packing),
        a_(backend, type, is_snake() ? shape.channels : 1, 1),
        g_(backend, type, is_snake() ? shape.channels : 1, -1) {
    for (std::size_t i = 0; i < (is_packed_ ? 1 : op.inputs); ++i) {
      inputs_.emplace_back(options, backend, type, i == 1 && op.is_biased ? 1 : shape.rows(),
                           shape.cols() * (is_packed_ ? 2 : 1), i + 1, op.needs_positive_input());
    }
  }

 private:
  [[nodiscard]] bool is_snake() const { return op_.name == "snake"; }

  [[nodiscard]] Run bind(const vecact_context* context) const override {
    test::Arrays arrays = {type.code, shape_.rows(), shape_.cols(), {}, {}, y(), y_stride, context};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      arrays.in.at(i) = inputs_[i].data();
      arrays.in_stride.at(i) = inputs_[i].stride();
    }
    if (is_packed_)
      return checked([=] { return op_.packed(*options.packing, arrays, op_.scalars); });
    if (!is_snake()) return checked([=] { return op_.call(arrays); });
    if (shape_.channels == 1) return checked([=] { return op_.entry(arrays, {a_[0]}); });

    const vecact_layout layout = shape_.layout(arrays.in_stride[0], y_stride);
    return checked([=] {
      return vecact_snake_channels(type.code, &layout, a_.data(), g_.data(), arrays.in[0], arrays.y,
                                   context);
    });
  }

  [[nodiscard]] test::Point point_at(std::int64_t row, std::int64_t col) const {
    if (is_packed_) {
      const bool halves = options.packing == VECACT_HALVES;
      return {inputs_[0].value(row, halves ? col : 2 * col),
              inputs_[0].value(row, halves ? shape_.cols() + col : 2 * col + 1)};
    }
    test::Point point = {};
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      point.at(i) = inputs_[i].value(i == 1 && op_.is_biased ? 0 : row, col);
    }
    return point;
  }

  /// Up to 65,536 results.
  [[nodiscard]] std::vector<Stretch> expect(const test::Variant& variant) const override {
    const std::int64_t length = std::min<std::int64_t>(shape_.cols(), 4096);
    const std::int64_t count =
        std::min({shape_.size() / length, 65536 / length, std::int64_t{256}});
    const std::int64_t steps = std::max<std::int64_t>(count - 1, 1);
    test::Op op = op_;
    std::vector<Stretch> stretches;
    for (std::int64_t k = 0; k < count; ++k) {
      const std::int64_t row = (shape_.rows() - 1) * k / steps;
      const std::int64_t first = (shape_.cols() - length) * k / steps;
      Stretch& stretch = stretches.emplace_back(Stretch{row * y_stride + first, {}});
      for (std::int64_t col = first; col < first + length; ++col) {
        const std::int64_t c = shape_.channels_last ? col : row % shape_.channels;
        if (is_snake()) op.scalars = {a_[c], g_[c]};
        stretch.expected.push_back(op.expect(variant, point_at(row, col)));
      }
    }
    return stretches;
  }

  [[nodiscard]] std::int64_t bytes_moved() const override {
    const std::size_t inputs = op_.is_biased ? 1 : op_.inputs;
    return shape_.size() * static_cast<std::int64_t>(inputs * type.size + y_type.size);
  }

  void add_peers(std::vector<Contender>& contenders) const override {
    if (options.row_gap != 0) return;
    const PeerProblem problem = {op_.name,
                                 shape_.rows(),
                                 shape_.cols(),
                                 static_cast<const float*>(inputs_[0].data()),
                                 static_cast<float*>(y()),
                                 shape_.channels_last,
                                 shape_.channels,
                                 static_cast<const float*>(a_.data()),
                                 static_cast<const float*>(g_.data())};
    std::vector<Peer> peers;
    for (const auto& path : peer_modules(backend)) {
      void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      CHECK(module != nullptr) << dlerror();  // NOLINT(concurrency-mt-unsafe): there is one thread.
      reinterpret_cast<decltype(&vecact_add_peers)>(
          CHECK_NOTNULL(dlsym(module, "vecact_add_peers")))(problem, peers);
    }
    std::stable_partition(peers.begin(), peers.end(),
                          [](const Peer& peer) { return peer.is_own_and_fast.has_value(); });
    for (const Peer& peer : peers) {
      contenders.push_back({peer.name, peer.is_own_and_fast ? Role::vecact : Role::peer,
                            test::kVariants.at(peer.is_own_and_fast == true ? 1 : 0), peer.run});
    }
  }

  const test::Op& op_;
  Shape shape_;
  bool is_packed_;
  SnakeParameter a_;
  SnakeParameter g_;
  std::vector<InputArray> inputs_;
};

}  // namespace

std::unique_ptr<Workload> make_map_workload(const Options& options, vecact_backend backend,
                                            const test::Op& op, const test::Type& type,
                                            const Shape& shape) {
  return std::make_unique<MapWorkload>(options, backend, op, type, shape);
}

}  // namespace vecact::bench
