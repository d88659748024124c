// oneDNN's eltwise primitive. Creating the primitive and its arguments is not timed.
#include <dnnl.hpp>

#include <array>
#include <map>

#include "peers/peer.h"

using namespace vecact::bench;

namespace {

// The limit can be set only once in a process, which is why each backend gets its own.
const dnnl::engine& limited_engine() {
  static const dnnl::engine kEngine = [] {
#ifndef __AVX512F__
    dnnl::set_max_cpu_isa(dnnl::cpu_isa::avx2);
#endif
    return dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return kEngine;
}

dnnl::eltwise_forward make_primitive(dnnl::algorithm algorithm, const dnnl::memory::desc& array) {
  constexpr auto kInference = dnnl::prop_kind::forward_inference;
  constexpr float kAlpha = 1;  // Of swish and elu.
  using Descriptor = dnnl::eltwise_forward::primitive_desc;
#if DNNL_VERSION_MAJOR >= 3
  return {Descriptor(limited_engine(), kInference, algorithm, array, array, kAlpha, 0)};
#else
  return {Descriptor({kInference, algorithm, array, kAlpha}, limited_engine())};
#endif
}

}  // namespace

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  const std::map<std::string, dnnl::algorithm> algorithms = {
      {"sigmoid", dnnl::algorithm::eltwise_logistic},
      {"tanh", dnnl::algorithm::eltwise_tanh},
      {"silu", dnnl::algorithm::eltwise_swish},
      {"exp", dnnl::algorithm::eltwise_exp},
      {"log", dnnl::algorithm::eltwise_log},
      {"mish", dnnl::algorithm::eltwise_mish},
      {"elu", dnnl::algorithm::eltwise_elu},
      {"gelu", dnnl::algorithm::eltwise_gelu_erf},
      {"gelu_tanh", dnnl::algorithm::eltwise_gelu_tanh}};
  const auto found = algorithms.find(problem.op);
  if (found == algorithms.end()) return;

  const dnnl::memory::desc array({problem.rows * problem.cols}, dnnl::memory::data_type::f32,
                                 dnnl::memory::format_tag::a);
  const dnnl::eltwise_forward primitive = make_primitive(found->second, array);
  const dnnl::stream stream(limited_engine());
  const dnnl::memory x(array, limited_engine(), const_cast<float*>(problem.x));
  const dnnl::memory y(array, limited_engine(), problem.y);
  const std::string name =
      "oneDNN " + std::to_string(DNNL_VERSION_MAJOR) + "." + std::to_string(DNNL_VERSION_MINOR);
  peers.push_back({name, [=] {
                     // The C entry point, since the C++ one allocates on every call.
                     const std::array<dnnl_exec_arg_t, 2> arguments = {
                         {{DNNL_ARG_SRC, x.get()}, {DNNL_ARG_DST, y.get()}}};
                     dnnl_primitive_execute(primitive.get(), stream.get(), 2, arguments.data());
                   }});
}
