// C structs that start with their own size, so that either side of the ABI can be the newer one.
// Every field that a release adds defaults to zero.
#ifndef VECACT_SRC_SIZED_STRUCT_H_
#define VECACT_SRC_SIZED_STRUCT_H_

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace vecact {

template <class Struct>
[[gnu::noinline]] const Struct* resize_struct(const Struct* given, std::size_t first_size,
                                              Struct& copy) {
  constexpr std::size_t kLargestPlausible = 1024;
  const std::size_t size = given->struct_size;
  if (size < first_size || size > kLargestPlausible || size % alignof(Struct) != 0) return nullptr;
  const auto* bytes = reinterpret_cast<const unsigned char*>(given);
  for (std::size_t i = sizeof(Struct); i < size; ++i) {
    if (bytes[i] != 0) return nullptr;
  }
  copy = {};
  std::memcpy(&copy, bytes, std::min(size, sizeof(Struct)));
  return &copy;
}

/// A caller's struct as this release defines it, in `copy` if its size is another release's. Null
/// if it is smaller than the first release's, or sets a field that this release lacks.
template <class Struct>
const Struct* as_current(const Struct* given, std::size_t first_size, Struct& copy) {
  return given->struct_size == sizeof(Struct) ? given : resize_struct(given, first_size, copy);
}

}  // namespace vecact

#endif  // VECACT_SRC_SIZED_STRUCT_H_
