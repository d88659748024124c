#include <vecact/vecact.h>

#include <array>
#include <cstdio>

int main() {
  std::array<float, 2> x = {-6, 1};
  const vecact::Status status = vecact::vec_gelu(x.size(), x.data(), x.data());
  std::printf("%s: %.5g %.5g\n", vecact::message(status), x[0], x[1]);
  return static_cast<int>(status);
}
