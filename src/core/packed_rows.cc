#include "core/packed_rows.h"

#include <algorithm>
#include <cstring>

namespace vecact {
namespace {

/// In bytes.
struct Move {
  std::int64_t rows;
  std::int64_t length;
  const char* from;
  std::int64_t from_stride;
  char* to;
  std::int64_t to_stride;
};

/// A call of memcpy takes longer than a short row, so this makes moves of a size that is known.
template <std::int64_t kSize = 16>
void move_rows(Move move) {
  if constexpr (kSize > 1) {
    if (move.length < kSize) return move_rows<kSize / 2>(move);
  }
  for (std::int64_t offset = 0; offset < move.length; offset += kSize) {
    const std::int64_t first = std::min(offset, move.length - kSize);  // The last may overlap.
#pragma GCC unroll 4
    for (std::int64_t row = 0; row < move.rows; ++row) {
      std::memcpy(move.to + row * move.to_stride + first,
                  move.from + row * move.from_stride + first, kSize);
    }
  }
}

}  // namespace

PackedRows::PackedRows(const Args& args, const Operands& operands)
    : args_(args), operands_(operands) {
  operands_[0].data = args.y.data;
  for (std::size_t i = 0; i < args.in.size(); ++i) operands_[i + 1].data = args.in[i].data;
  const auto moved_bytes = [&](const Operand& operand) {
    return operand.is_dense(args.shape) ? 0 : operand.row_bytes(args.shape);
  };
  std::int64_t row_bytes = 0;
  for (const Operand& operand : operands_) row_bytes += moved_bytes(operand);
  // If there is room, pieces are whole registers; and every array starts at a multiple of 8 bytes.
  const std::int64_t most = kRoomBytes / std::max<std::int64_t>(row_bytes, 1);
  rows_in_piece_ = most >= 16 ? most / 16 * 16 : most / 4 * 4;
  char* next = room_.data();
  for (std::size_t i = 0; i < operands_.size(); ++i) {
    if (moved_bytes(operands_[i]) != 0) packed_[i] = next;
    next += moved_bytes(operands_[i]) * rows_in_piece_;
  }
}

Args PackedRows::gather(std::int64_t row) {
  const Shape shape = {std::min(rows_in_piece_, args_.shape.rows - row), args_.shape.cols};
  Args piece = window(args_, operands_, row, 0, shape);
  piece.streaming = Streaming::none;
  if (packed_[0] != nullptr) piece.y = {packed_[0], shape.cols};
  for (std::size_t i = 0; i < piece.in.size(); ++i) {
    const Operand& input = operands_[i + 1];
    char* to = packed_[i + 1];
    if (to == nullptr) continue;
    if (row == 0 || input.stride != 0) {
      const std::int64_t length = input.row_bytes(shape);
      move_rows(
          {shape.rows, length, input.at(row, 0), input.stride * input.element_size, to, length});
    }
    piece.in[i] = {to, shape.cols * input.width};
  }
  return piece;
}

void PackedRows::scatter(std::int64_t row, std::int64_t rows) const {
  if (packed_[0] == nullptr) return;
  const Operand& y = operands_[0];
  const std::int64_t length = y.row_bytes(args_.shape);
  move_rows({rows, length, packed_[0], length, const_cast<char*>(y.at(row, 0)),
             y.stride * y.element_size});
}

}  // namespace vecact
