// Highway's contributed math functions. It has no erf.
#define HWY_COMPILE_ONLY_STATIC
#define HWY_DISABLE_PCLMUL_AES
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>
#if __has_include(<hwy/contrib/math/fast_math-inl.h>)
#include <hwy/contrib/math/fast_math-inl.h>
#define HAVE_FAST_MATH
#endif

#include "peers/composed.h"

using namespace vecact::bench;
namespace hn = hwy::HWY_NAMESPACE;

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  using Tag = hn::ScalableTag<float>;
  using V = hn::Vec<Tag>;
  const std::string name = "Highway " + std::to_string(HWY_MAJOR) + "." + std::to_string(HWY_MINOR);
  add_with_exp(name, problem, peers, [](Vector x) { return hn::Exp(Tag(), V{x}).raw; });
  add_with_sin(name, problem, peers, [](Vector x) { return hn::Sin(Tag(), V{x}).raw; });
  add_native("tanh", name, problem, peers, [](Vector x) { return hn::Tanh(Tag(), V{x}).raw; });
  add_native("log", name, problem, peers, [](Vector x) { return hn::Log(Tag(), V{x}).raw; });
#ifdef HAVE_FAST_MATH
  add_native("tanh", name + " fast", problem, peers,
             [](Vector x) { return hn::FastTanh(Tag(), V{x}).raw; });
  add_native("log", name + " fast", problem, peers,
             [](Vector x) { return hn::FastLog(Tag(), V{x}).raw; });
  add_with_exp(name + " fast", problem, peers,
               [](Vector x) { return hn::FastExp</*kHandleSubnormals=*/false>(Tag(), V{x}).raw; });
#endif
}
