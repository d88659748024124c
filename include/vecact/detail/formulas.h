// Every formula that <vecact/op_list.h> names, and those of Snake.
//
// A formula is a functor over its array inputs and then its scalars, all as vectors. One whose
// scalars have a domain says so in a static function template, `accepts`.
#ifndef VECACT_DETAIL_FORMULAS_H_
#define VECACT_DETAIL_FORMULAS_H_

#include <vecact/detail/antialias.h>
#include <vecact/detail/arithmetic.h>
#include <vecact/detail/exponential.h>
#include <vecact/detail/gated.h>
#include <vecact/detail/gelu.h>
#include <vecact/detail/logarithm.h>
#include <vecact/detail/sigmoid.h>
#include <vecact/detail/snake.h>
#include <vecact/detail/softplus.h>
#include <vecact/detail/tanh.h>

#endif  // VECACT_DETAIL_FORMULAS_H_
