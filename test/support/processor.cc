#include "support/processor.h"

#include <fstream>

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::test {

std::string processor_name([[maybe_unused]] vecact_backend backend) {
#if VECACT_HAVE_CUDA
  if (backend == VECACT_BACKEND_CUDA) {
    cudaDeviceProp properties;
    CHECK_CUDA(cudaGetDeviceProperties(&properties, 0));
    return properties.name;
  }
#endif
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "an unnamed CPU";
}

}  // namespace vecact::test
