#include "support/buffer.h"

#include <glog/logging.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#if VECACT_HAVE_CUDA
#include "support/check_cuda.h"
#endif

namespace vecact::test {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "An element is the start of its Bits entry");

Bits encode_all(const Type& type, const std::vector<double>& values) {
  Bits bits(values.size());
  std::transform(values.begin(), values.end(), bits.begin(),
                 [&](double value) { return type.encode(value); });
  return bits;
}

Buffer::Buffer(vecact_backend backend, const Type& type, std::size_t count)
    : on_device_(backend == VECACT_BACKEND_CUDA),
      element_size_(type.size),
      count_(count),
      memory_(nullptr, std::free) {
  // No padding, so that a sanitizer sees an access past the end.
  const std::size_t bytes = std::max<std::size_t>(count * type.size, 1);
  void* memory = nullptr;
#if VECACT_HAVE_CUDA
  if (on_device_) {
    CHECK_CUDA(cudaMalloc(&memory, bytes));
    memory_.get_deleter() = [](void* pointer) { CHECK_CUDA(cudaFree(pointer)); };
  }
#endif
  if (!on_device_) CHECK_EQ(posix_memalign(&memory, 256, bytes), 0) << "out of memory";
  memory_.reset(static_cast<std::byte*>(CHECK_NOTNULL(memory)));
}

Buffer::Buffer(vecact_backend backend, const Type& type, const Bits& contents)
    : Buffer(backend, type, contents.size()) {
  write(contents);
}

Buffer::Buffer(vecact_backend backend, const Type& type, const Bits& contents, Guard guard)
    : Buffer(backend, type, contents.size()) {
  if (!on_device_) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t bytes = count_ * element_size_;
    const std::size_t usable = (bytes + page - 1) / page * page;
    void* pages = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    PCHECK(pages != MAP_FAILED);
    std::byte* first = static_cast<std::byte*>(pages) + page;
    PCHECK(mprotect(first, usable, PROT_READ | PROT_WRITE) == 0);
    memory_ = {guard == Guard::before ? first : first + usable - bytes,
               [=](void* /*array*/) { munmap(pages, usable + 2 * page); }};
  }
  write(contents);
}

void Buffer::copy(void* to, const void* from, std::size_t count) const {
  if (count == 0) return;
#if VECACT_HAVE_CUDA
  if (on_device_) {
    CHECK_CUDA(cudaMemcpy(to, from, count * element_size_, cudaMemcpyDefault));
    return;
  }
#endif
  std::memcpy(to, from, count * element_size_);
}

void Buffer::write(const Bits& contents, std::int64_t first) {
  CHECK_LE(static_cast<std::size_t>(first) + contents.size(), count_);
  std::vector<std::byte> bytes(contents.size() * element_size_);
  for (std::size_t i = 0; i < contents.size(); ++i) {
    std::memcpy(&bytes[i * element_size_], &contents[i], element_size_);
  }
  copy(at(first), bytes.data(), contents.size());
}

void Buffer::tile(const Bits& pattern) {
  Bits start = pattern;
  start.resize(std::min(pattern.size(), count_));
  write(start);
  for (std::size_t filled = start.size(); filled < count_; filled *= 2) {
    copy(at(static_cast<std::int64_t>(filled)), at(), std::min(filled, count_ - filled));
  }
}

Bits Buffer::read(std::int64_t first, std::size_t count) const {
  CHECK_LE(static_cast<std::size_t>(first) + count, count_);
  std::vector<std::byte> bytes(count * element_size_);
  copy(bytes.data(), at(first), count);
  Bits contents(count);
  for (std::size_t i = 0; i < count; ++i) {
    std::memcpy(&contents[i], &bytes[i * element_size_], element_size_);
  }
  return contents;
}

}  // namespace vecact::test
