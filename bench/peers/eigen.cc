// Eigen's array expressions, each evaluated in one pass.
#include <Eigen/Core>
#include <unsupported/Eigen/SpecialFunctions>

#include "peers/peer.h"

using namespace vecact::bench;

namespace {

using In = Eigen::Map<const Eigen::ArrayXf>;
using Out = Eigen::Map<Eigen::ArrayXf>;

[[gnu::flatten]] void snake(const PeerProblem& p) {
  for (std::int64_t row = 0, c = 0; row < p.rows; ++row, c = c + 1 == p.channels ? 0 : c + 1) {
    const In x(p.x + row * p.cols, p.cols);
    Out y(p.y + row * p.cols, p.cols);
    if (p.channels_last) {
      y = x + In(p.g, p.cols) * (In(p.a, p.cols) * x).sin().square();
    } else {
      y = x + p.g[c] * (p.a[c] * x).sin().square();
    }
  }
}

template <class Expression>
[[gnu::flatten]] void evaluate(const PeerProblem& p, const Expression& expression) {
  Out(p.y, p.rows * p.cols) = expression(In(p.x, p.rows * p.cols));
}

}  // namespace

void vecact_add_peers(const PeerProblem& problem, std::vector<Peer>& peers) {
  const std::string name = EIGEN_MAJOR_VERSION < 5
                               ? "Eigen 3." + std::to_string(EIGEN_MAJOR_VERSION)
                               : "Eigen " + std::to_string(EIGEN_MAJOR_VERSION);
  const auto add = [&](const char* op, auto expression) {
    if (problem.op == op) peers.push_back({name, [=] { evaluate(problem, expression); }});
  };
  add("sigmoid", [](const In& x) { return x.logistic(); });
  add("silu", [](const In& x) { return x * x.logistic(); });
  add("tanh", [](const In& x) { return x.tanh(); });
  add("exp", [](const In& x) { return x.exp(); });
  add("log", [](const In& x) { return x.log(); });
  add("gelu", [](const In& x) { return 0.5F * x * (1.0F + (0.7071067812F * x).erf()); });
  add("gelu_tanh", [](const In& x) {
    return 0.5F * x * (1.0F + (x * (0.7978845608F + 0.0356774081F * x.square())).tanh());
  });
  if (problem.op == "snake") peers.push_back({name, [=] { snake(problem); }});
}
