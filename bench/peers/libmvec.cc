// glibc's vector math library.
#include "peers/composed.h"

using namespace vecact::bench;

#ifdef __AVX512F__
#define VECTOR_SYMBOL(name) __asm__("_ZGVeN16v_" #name)
#else
#define VECTOR_SYMBOL(name) __asm__("_ZGVdN8v_" #name)
#endif

Vector vector_exp(Vector x) VECTOR_SYMBOL(expf);
Vector vector_erf(Vector x) VECTOR_SYMBOL(erff);
Vector vector_log(Vector x) VECTOR_SYMBOL(logf);
Vector vector_tanh(Vector x) VECTOR_SYMBOL(tanhf);
Vector vector_sin(Vector x) VECTOR_SYMBOL(sinf);

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  add_with_exp("libmvec", problem, peers, [](Vector x) { return vector_exp(x); });
  add_with_sin("libmvec", problem, peers, [](Vector x) { return vector_sin(x); });
  add_native("log", "libmvec", problem, peers, [](Vector x) { return vector_log(x); });
#if __GLIBC_PREREQ(2, 35)
  add_native("tanh", "libmvec", problem, peers, [](Vector x) { return vector_tanh(x); });
  add_with_erf("libmvec", problem, peers, [](Vector x) { return vector_erf(x); });
#endif
}
