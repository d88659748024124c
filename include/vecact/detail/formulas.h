// Every formula that <vecact/op_list.h> names.
#ifndef VECACT_DETAIL_FORMULAS_H_
#define VECACT_DETAIL_FORMULAS_H_

#include <vecact/detail/gelu.h>
#include <vecact/detail/sigmoid.h>
#include <vecact/detail/snake.h>

#endif  // VECACT_DETAIL_FORMULAS_H_
