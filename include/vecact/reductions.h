// The sums, maxima and softmax of <vecact/vecact.h>.
#pragma once

#include <vecact/c_api.h>
#include <vecact/types.h>

#include <cstdint>

namespace vecact {

// ---- Sums and maxima ----
//
// The result lives where x lives. R is T, or float for a 16-bit T. On CUDA these need the
// context's scratch memory.

template <class T, class R>
Status vec_sum(std::int64_t n, const T* x, R* result, const Context& context = {}) noexcept {
  return detail::call(vecact_sum, context, detail::Element<T>::kType, detail::Element<R>::kType, n,
                      x, result);
}

template <class T, class R>
Status vec_sum(Axis axis, std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
               R* results, const Context& context = {}) noexcept {
  return detail::call(vecact_sum_axis, context, detail::Element<T>::kType,
                      detail::Element<R>::kType, static_cast<vecact_axis>(axis), rows, cols, x,
                      x_stride, results);
}

/// The same for each item of [batch, rows, cols], which serves any axis of a dense tensor. The
/// results are dense.
template <class T, class R>
Status vec_sum(Axis axis, std::int64_t batch, std::int64_t rows, std::int64_t cols, const T* x,
               Strides x_strides, R* results, const Context& context = {}) noexcept {
  const detail::KnownStrides from(x_strides, rows, cols);
  return detail::call(vecact_sum_batched, context, detail::Element<T>::kType,
                      detail::Element<R>::kType, static_cast<vecact_axis>(axis), batch, rows, cols,
                      x, from.row, from.batch, results);
}

template <class T, class R>
Status vec_dot(std::int64_t n, const T* a, const T* b, R* result,
               const Context& context = {}) noexcept {
  return detail::call(vecact_dot, context, detail::Element<T>::kType, detail::Element<R>::kType, n,
                      a, b, result);
}

template <class T>
Status vec_max(std::int64_t n, const T* x, T* result, const Context& context = {}) noexcept {
  return detail::call(vecact_max, context, detail::Element<T>::kType, n, x, result);
}

template <class T>
Status vec_max(Axis axis, std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
               T* results, const Context& context = {}) noexcept {
  return detail::call(vecact_max_axis, context, detail::Element<T>::kType,
                      static_cast<vecact_axis>(axis), rows, cols, x, x_stride, results);
}

template <class T>
Status vec_max(Axis axis, std::int64_t batch, std::int64_t rows, std::int64_t cols, const T* x,
               Strides x_strides, T* results, const Context& context = {}) noexcept {
  const detail::KnownStrides from(x_strides, rows, cols);
  return detail::call(vecact_max_batched, context, detail::Element<T>::kType,
                      static_cast<vecact_axis>(axis), batch, rows, cols, x, from.row, from.batch,
                      results);
}

// ---- Softmax ----

/// y = e^x / sum(e^x).
template <class T>
Status vec_softmax(std::int64_t n, const T* x, T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_softmax, context, detail::Element<T>::kType, n, x, y);
}

template <class T>
Status vec_softmax(std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride, T* y,
                   std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_softmax_rows, context, detail::Element<T>::kType, rows, cols, x,
                      x_stride, y, y_stride);
}

/// Along each row or each column of [batch, rows, cols]. Y is T, or wider.
template <class T, class Y>
Status vec_softmax(Axis axis, std::int64_t batch, std::int64_t rows, std::int64_t cols, const T* x,
                   Strides x_strides, Y* y, Strides y_strides,
                   const Context& context = {}) noexcept {
  const detail::KnownStrides from(x_strides, rows, cols);
  const detail::KnownStrides to(y_strides, rows, cols);
  return detail::call(vecact_softmax_batched, context, detail::Element<T>::kType,
                      detail::Element<Y>::kType, static_cast<vecact_axis>(axis), batch, rows, cols,
                      x, from.row, from.batch, y, to.row, to.batch);
}

/// y = x - log(sum(e^x)).
template <class T>
Status vec_log_softmax(std::int64_t n, const T* x, T* y, const Context& context = {}) noexcept {
  return detail::call(vecact_log_softmax, context, detail::Element<T>::kType, n, x, y);
}

template <class T>
Status vec_log_softmax(std::int64_t rows, std::int64_t cols, const T* x, std::int64_t x_stride,
                       T* y, std::int64_t y_stride, const Context& context = {}) noexcept {
  return detail::call(vecact_log_softmax_rows, context, detail::Element<T>::kType, rows, cols, x,
                      x_stride, y, y_stride);
}

template <class T, class Y>
Status vec_log_softmax(Axis axis, std::int64_t batch, std::int64_t rows, std::int64_t cols,
                       const T* x, Strides x_strides, Y* y, Strides y_strides,
                       const Context& context = {}) noexcept {
  const detail::KnownStrides from(x_strides, rows, cols);
  const detail::KnownStrides to(y_strides, rows, cols);
  return detail::call(vecact_log_softmax_batched, context, detail::Element<T>::kType,
                      detail::Element<Y>::kType, static_cast<vecact_axis>(axis), batch, rows, cols,
                      x, from.row, from.batch, y, to.row, to.batch);
}

}  // namespace vecact
