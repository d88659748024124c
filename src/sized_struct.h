// C structs that start with their own size, so that either side of the ABI can be the newer one.
#ifndef VECACT_SRC_SIZED_STRUCT_H_
#define VECACT_SRC_SIZED_STRUCT_H_

#include <cstddef>

namespace vecact {

/// Whether this release can honour a caller's struct. One from a later release is fine as long as
/// the fields that we lack are zero, which is what every field defaults to.
///
/// No struct has grown yet. The first that does must be copied over zeros here when it is short.
template <class Struct>
bool has_usable_size(const Struct& given) {
  constexpr std::size_t kLargestPlausible = 1024;
  if (given.struct_size == sizeof(Struct)) return true;
  if (given.struct_size < sizeof(Struct) || given.struct_size > kLargestPlausible) return false;
  const auto* bytes = reinterpret_cast<const unsigned char*>(&given);
  for (std::size_t i = sizeof(Struct); i < given.struct_size; ++i) {
    if (bytes[i] != 0) return false;
  }
  return true;
}

}  // namespace vecact

#endif  // VECACT_SRC_SIZED_STRUCT_H_
