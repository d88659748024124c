#include "workload.h"

#include <dlfcn.h>
#include <glog/logging.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <set>

#include "peers/peer.h"

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::bench {
namespace {

constexpr std::size_t kDistinctInputs = 65521;  // They repeat after that, out of step with any row.
constexpr std::int64_t kStretches = 16;
constexpr std::int64_t kStretchLength = 4096;

/// Log-normal around 1, as trained alphas are. `power` is 1 for a and -1 for g.
std::vector<double> snake_parameters(const test::Type& type, std::int64_t channels, double power) {
  std::vector<double> values = test::normal_samples(static_cast<std::size_t>(channels), 0.5, 2);
  for (double& value : values) value = type.parameter().round(std::exp(power * value));
  return values;
}

std::set<std::filesystem::path> peer_modules(vecact_backend backend) {
  const auto directory = std::filesystem::read_symlink("/proc/self/exe").parent_path() / "peers" /
                         vecact_backend_name(backend);
  std::error_code none_built;
  return {std::filesystem::directory_iterator(directory, none_built), {}};
}

}  // namespace

Workload::Workload(const Options& options, vecact_backend backend, const test::Op& op,
                   const test::Type& type, const Shape& shape)
    : backend_(backend),
      op_(op),
      type_(type),
      shape_(shape),
      offset_(options.offset),
      a_values_(snake_parameters(type, shape.channels, 1)),
      g_values_(snake_parameters(type, shape.channels, -1)),
      a_(backend, type.parameter(), test::encode_all(type.parameter(), a_values_)),
      g_(backend, type.parameter(), test::encode_all(type.parameter(), g_values_)),
      x_(backend, type, static_cast<std::size_t>(offset_ + shape.size())),
      y_(backend, type, static_cast<std::size_t>(offset_ + shape.size())) {
  x_.tile(test::encode_all(type, test::normal_samples(kDistinctInputs, options.deviation, 1)));

  const std::int64_t length = std::min(shape.size(), kStretchLength);
  const std::int64_t stretches = std::min(shape.size() / length, kStretches);
  stretch_length_ = static_cast<std::size_t>(length);
  for (std::int64_t k = 0; k < stretches; ++k) {
    std::int64_t i = (shape.size() - length) * k / std::max<std::int64_t>(stretches - 1, 1);
    stretch_starts_.push_back(offset_ + i);
    for (const std::uint64_t bits : x_.read(offset_ + i, stretch_length_)) {
      const auto channel =
          static_cast<std::size_t>((shape.channels_last ? i : i / shape.time) % shape.channels);
      const double x = type.decode(bits);
      samples_.push_back({x, specification(channel).truth(type, x), channel});
      ++i;
    }
  }
}

test::Specification Workload::specification(std::size_t channel) const {
  if (is_snake()) return test::snake_specification(a_values_[channel], g_values_[channel]);
  return static_cast<const test::Specification&>(op_);
}

Contender Workload::own_kernel(const test::Variant& variant) const {
  const std::string tier = variant.accuracy == VECACT_FAST ? " fast" : " precise";
  Contender contender = {
      type_.code == VECACT_F32 ? "vecact" + tier : "vecact", Role::vecact, variant, {}};
  const vecact_context context = test::make_context(backend_, variant.accuracy);
  const void* x = x_.at(offset_);
  void* y = y_.at(offset_);
  const auto [batch, channels, time, channels_last] = shape_;
  if (!is_snake()) {
    contender.run = [=, n = shape_.size()] {
      CHECK_EQ(op_.flat(type_.code, n, x, y, &context), VECACT_OK);
    };
  } else if (channels == 1) {
    contender.run = [=, n = shape_.size(), alpha = a_values_[0]] {
      CHECK_EQ(vecact_snake(type_.code, n, alpha, x, y, &context), VECACT_OK);
    };
  } else {
    const vecact_layout first = VECACT_LAYOUT_CHANNELS_FIRST(batch, channels, time);
    const vecact_layout last = VECACT_LAYOUT_CHANNELS_LAST(batch, time, channels);
    contender.run = [=, layout = channels_last ? last : first] {
      CHECK_EQ(vecact_snake_channels(type_.code, &layout, a_.at(), g_.at(), x, y, &context),
               VECACT_OK);
    };
  }
  return contender;
}

Contender Workload::copy(const test::Variant& variant) const {
  const void* x = x_.at(offset_);
  void* y = y_.at(offset_);
  const std::size_t bytes = static_cast<std::size_t>(shape_.size()) * type_.size;
#if VECACT_HAVE_CUDA
  if (backend_ == VECACT_BACKEND_CUDA) {
    return {"device copy", Role::copy, variant,
            [=] { CHECK_CUDA(cudaMemcpyAsync(y, x, bytes, cudaMemcpyDeviceToDevice)); }};
  }
#endif
  return {"memcpy", Role::copy, variant, [=] { std::memcpy(y, x, bytes); }};
}

void Workload::add_peers(std::vector<Contender>& contenders) const {
  const std::int64_t cols = shape_.channels_last ? shape_.channels : shape_.time;
  const PeerProblem problem = {op_.name,
                               shape_.size() / cols,
                               cols,
                               static_cast<const float*>(x_.at(offset_)),
                               static_cast<float*>(y_.at(offset_)),
                               shape_.channels_last,
                               shape_.channels,
                               static_cast<const float*>(a_.at()),
                               static_cast<const float*>(g_.at())};
  std::vector<Peer> peers;
  for (const auto& path : peer_modules(backend_)) {
    void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
    CHECK(module != nullptr) << dlerror();  // NOLINT(concurrency-mt-unsafe): there is one thread.
    reinterpret_cast<decltype(&vecact_add_peers)>(CHECK_NOTNULL(dlsym(module, "vecact_add_peers")))(
        problem, peers);
  }
  for (const Peer& peer : peers)
    contenders.push_back({peer.name, Role::peer, test::kVariants[0], peer.run});
}

std::vector<Contender> Workload::contenders(bool with_peers) const {
  std::vector<Contender> all;
  for (const test::Variant& variant : test::kVariants) {
    if (variant.type.code == type_.code) all.push_back(own_kernel(variant));
  }
  all.push_back(copy(all.front().variant));
  if (with_peers && type_.code == VECACT_F32) add_peers(all);
  return all;
}

Error Workload::measure_error(const Contender& contender) {
  y_.tile({type_.encode(NAN)});
  contender.run();
  std::vector<test::Bound> bounds;
  for (std::size_t c = 0; c < a_values_.size(); ++c)
    bounds.push_back(specification(c).bound(contender.variant));
  test::Bound one_ulp = test::exact_in(type_);
  one_ulp.ulps = 1;

  Error worst = {0, 0};
  auto sample = samples_.begin();
  for (const std::int64_t start : stretch_starts_) {
    for (const std::uint64_t bits : y_.read(start, stretch_length_)) {
      const auto share = [&](const test::Bound& bound) {
        return static_cast<double>(
            test::error_share<long double>(bound, sample->x, type_.decode(bits), sample->truth));
      };
      worst = {std::max(worst.ulps, share(one_ulp)),
               std::max(worst.share_of_bound, share(bounds[sample->channel]))};
      ++sample;
    }
  }
  return worst;
}

}  // namespace vecact::bench
