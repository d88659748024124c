/* Reads the last column of <vecact/op_list.h>, such as (2, low, high). C99. */
#ifndef VECACT_DETAIL_SCALAR_LIST_H_
#define VECACT_DETAIL_SCALAR_LIST_H_

/** Expands to each(name) for every scalar in the list. */
#define VECACT_EACH_SCALAR(each, list) \
  VECACT_APPLY(VECACT_EACH_OF, (each, VECACT_UNWRAP list, _, _, _, _))

#define VECACT_SCALAR_COUNT(list) VECACT_APPLY(VECACT_FIRST_OF, (VECACT_UNWRAP list, _))

/* The scalars as part of a parameter list or an argument list. Each brings its own comma. */
#define VECACT_C_SCALARS(list) VECACT_EACH_SCALAR(VECACT_AS_DOUBLE, list)
#define VECACT_SCALAR_NAMES(list) VECACT_EACH_SCALAR(VECACT_AS_NAME, list)

#define VECACT_AS_DOUBLE(name) double name,
#define VECACT_AS_NAME(name) name,
#define VECACT_UNWRAP(...) __VA_ARGS__
#define VECACT_APPLY(macro, arguments) macro arguments
#define VECACT_FIRST_OF(first, ...) first
#define VECACT_EACH_OF(each, count, a, b, c, ...) VECACT_EACH_OF_##count(each, a, b, c)
#define VECACT_EACH_OF_0(each, a, b, c)
#define VECACT_EACH_OF_1(each, a, b, c) each(a)
#define VECACT_EACH_OF_2(each, a, b, c) each(a) each(b)
#define VECACT_EACH_OF_3(each, a, b, c) each(a) each(b) each(c)

#endif /* VECACT_DETAIL_SCALAR_LIST_H_ */
