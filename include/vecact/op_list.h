/* The ops that map one array to another and take no parameter.
 *
 * A row VECACT_UNARY_OP(name, Formula) gives vecact::vec_<name> in C++, vecact_<name> and
 * vecact_<name>_rows in C, a kernel for every type on every backend, tests and benchmarks.
 * Whoever includes this file defines the macro first, so there is no include guard. */

/** vec_sigmoid, vecact_sigmoid: y = 1 / (1 + e^-x). y stays in [0, 1]. */
VECACT_UNARY_OP(sigmoid, Sigmoid)

/** vec_gelu, vecact_gelu: y = x * (1 + erf(x / sqrt(2))) / 2. */
VECACT_UNARY_OP(gelu, Gelu)

/** vec_gelu_tanh, vecact_gelu_tanh: y = x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 x^3))) / 2. */
VECACT_UNARY_OP(gelu_tanh, GeluTanh)

#undef VECACT_UNARY_OP
