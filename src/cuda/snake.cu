// CUDA kernels of Snake: one for each way in which the parameters meet the elements.
#include <vecact/detail/snake.h>

#include <algorithm>

#include "cuda/map.cuh"

namespace vecact::cuda {
namespace {

template <SnakeForm kForm>
struct Snake {
  template <class T, Tier kTier>
  static vecact_status run(const SnakeArgs& args) {
    using P = Parameter<T>;
    const auto launch = [&](auto... parameters) {
      return launch_map<detail::Snake<kTier>, T>(args.map, Source<T>(args.map.x), parameters...);
    };
    if constexpr (kForm == kUniform) {
      return launch(Constant<P>{static_cast<P>(args.uniform_a)},
                    Constant<P>{static_cast<P>(args.uniform_g)});
    } else if constexpr (kForm == kPerElement) {
      return launch(Source<P>(args.alpha));
    } else if constexpr (kForm == kPerRow) {
      const Divisor channels(static_cast<std::uint64_t>(std::max<std::int64_t>(args.channels, 1)));
      return launch(RowValue<P>{static_cast<const P*>(args.a), channels},
                    RowValue<P>{static_cast<const P*>(args.g), channels});
    } else {
      return launch(Source<P>({args.a, 0}), Source<P>({args.g, 0}));
    }
  }
};

}  // namespace

const SnakeKernels kSnakeKernels = {
    make_variants<SnakeArgs, Snake<kUniform>>(), make_variants<SnakeArgs, Snake<kPerElement>>(),
    make_variants<SnakeArgs, Snake<kPerRow>>(), make_variants<SnakeArgs, Snake<kPerColumn>>()};

}  // namespace vecact::cuda
