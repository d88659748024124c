#include <xsimd/xsimd.hpp>

#include "peers/composed.h"

using namespace vecact::bench;

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  using Batch = xsimd::batch<float>;
  const std::string name = "xsimd " + std::to_string(XSIMD_VERSION_MAJOR);
  add_with_exp(name, problem, peers, [](Vector x) -> Vector { return xsimd::exp(Batch(x)); });
  add_native("tanh", name, problem, peers,
             [](Vector x) -> Vector { return xsimd::tanh(Batch(x)); });
  add_native("log", name, problem, peers, [](Vector x) -> Vector { return xsimd::log(Batch(x)); });
  add_with_erf(name, problem, peers, [](Vector x) -> Vector { return xsimd::erf(Batch(x)); });
  add_with_sin(name, problem, peers, [](Vector x) -> Vector { return xsimd::sin(Batch(x)); });
}
