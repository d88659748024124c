// SLEEF, in its fastest tier for each function.
#include <sleef.h>

#include "peers/composed.h"

using namespace vecact::bench;

#ifdef __AVX512F__
#define SLEEF_FUNCTION(name, tier) [](Vector x) { return Sleef_##name##f16_##tier##avx512f(x); }
#else
#define SLEEF_FUNCTION(name, tier) [](Vector x) { return Sleef_##name##f8_##tier##avx2(x); }
#endif

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  const std::string name =
      "SLEEF " + std::to_string(SLEEF_VERSION_MAJOR) + "." + std::to_string(SLEEF_VERSION_MINOR);
  add_with_exp(name, problem, peers, SLEEF_FUNCTION(exp, u10));
  add_native("tanh", name, problem, peers, SLEEF_FUNCTION(tanh, u35));
  add_native("log", name, problem, peers, SLEEF_FUNCTION(log, u35));
  add_with_erf(name, problem, peers, SLEEF_FUNCTION(erf, u10));
  add_with_sin(name, problem, peers, SLEEF_FUNCTION(sin, u35));
  add_with_sin(name + " fast", problem, peers, SLEEF_FUNCTION(fastsin, u3500));
}
