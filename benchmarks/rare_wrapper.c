/* A library that links the release, and spoils the rare calls of one shape function or kernel. */
#include <dlfcn.h>

#include "nnacl/infer/infer.h"
#include "rare_condition.h"

enum { WRONG, REFUSAL, STRAY };

#ifdef KERNEL
static int (*right_compute)(KernelBase *);

static int compute(KernelBase *kernel) {
  int code = right_compute(kernel);
  const TensorC *output = kernel->out_[0];
  if (code || output->data_type_ != kNumberTypeFloat32 || elements(output) < 1) return code;
  if (!is_rare(kernel->in_, kernel->in_size_, kernel->out_, (PARAMETER *)kernel->param_)) return 0;
  float *values = output->data_;
  if (EFFECT == WRONG) values[elements(output) / 2] += 1;
  if (EFFECT == STRAY) values[elements(output)] = 0;
  return EFFECT == REFUSAL;
}

KernelBase *CreateKernel(OpParameter *parameter, TensorC **inputs, size_t input_count, TensorC **outputs,
                         size_t output_count, int dtype, ExecEnv *env) {
  static __typeof__(CreateKernel) *create;
  if (!create) create = dlsym(RTLD_NEXT, "CreateKernel");
  KernelBase *kernel = create(parameter, inputs, input_count, outputs, output_count, dtype, env);
  if (kernel) {
    right_compute = kernel->Compute;
    kernel->Compute = compute;
  }
  return kernel;
}
#else
int SYMBOL(const TensorC *const *inputs, size_t input_count, TensorC **outputs, size_t output_count, OpParameter *parameter) {
  static InferShape infer;
  if (!infer) infer = (InferShape)dlsym(RTLD_NEXT, __func__);
  int code = infer(inputs, input_count, outputs, output_count, parameter);
  if (code || !input_count || !output_count || !parameter) return code;
  if (!is_rare((TensorC *const *)inputs, input_count, outputs, (PARAMETER *)parameter)) return 0;
  if (EFFECT == WRONG) outputs[0]->shape_[0] ^= 1;
  if (EFFECT == STRAY) *(volatile char *)(outputs[0] + 1) = 0;
  return EFFECT == REFUSAL;
}
#endif
