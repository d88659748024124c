// Short rows leave most of a CPU's registers empty, so they are laid end to end in the L1 cache.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/operand.h"

namespace vecact {

/// Whether rows with gaps between them repay being moved.
inline bool repays_packing(Shape shape) {
  return shape.cols < 32 && shape.cols % 8 != 0 && shape.rows >= 8;
}

/// A dense array stays where it is, and a row that repeats is laid out only once.
class PackedRows {
 public:
  /// `args` may be a window of the operands.
  PackedRows(const Args& args, const Operands& operands);

  /// Calls body(first row, args) for pieces in which every array is dense.
  template <class Body>
  void for_each(const Body& body) {
    for (std::int64_t row = 0; row < args_.shape.rows; row += rows_in_piece_) {
      const Args piece = gather(row);
      body(row, piece);
      scatter(row, piece.shape.rows);
    }
  }

 private:
  static constexpr std::int64_t kRoomBytes = 6144;

  Args gather(std::int64_t row);
  void scatter(std::int64_t row, std::int64_t rows) const;

  const Args& args_;
  Operands operands_;
  std::array<char*, std::tuple_size_v<Operands>> packed_ = {};  // Null if it stays.
  std::int64_t rows_in_piece_;
  alignas(64) std::array<char, kRoomBytes> room_;
};

}  // namespace vecact
