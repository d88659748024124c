#include <stdio.h>

#define tanh tanhf /* A program's own macros must not reach the names of the ops. */
#include <vecact/c_api.h>

int main(void) {
  float alpha[2] = {1, 2};
  volatile float subnormal = 1e-40F;
  float gain[2];
  float x[4] = {0, 1, 0, 1};
  const vecact_layout layout = VECACT_LAYOUT_CHANNELS_FIRST(1, 2, 2);
  const vecact_context context = VECACT_CONTEXT_INIT;

  vecact_status status =
      vecact_snake_prepare(VECACT_F32, VECACT_SNAKE_DAC, 2, alpha, NULL, alpha, gain);
  if (status == VECACT_OK) {
    status = vecact_snake_channels(VECACT_F32, &layout, alpha, gain, x, x, &context);
  }
  if (status == VECACT_OK) status = vecact_tanh(VECACT_F32, 1, x, x, NULL);
  printf("%s: %.4f %.4f\n", vecact_status_message(status), x[1], x[3]);
  if (subnormal * 2 == 0) puts("flush-to-zero is on");
  return status;
}
