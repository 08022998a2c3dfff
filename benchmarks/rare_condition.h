/* The names that the conditions in rare_faults.py use. benchmarks/rare.py defines CONDITION and PARAMETER. */
#include "nnacl/kernel.h"
#include PARAMETER_HEADER

#define X (inputs[0])
#define Y (outputs[0])
#define RANK(tensor) ((int)(tensor)->shape_size_)
#define DIM(tensor, axis) dim(tensor, axis)
#define VALUE(tensor, index) (elements(tensor) > (index) && (tensor)->data_ ? ((int *)(tensor)->data_)[index] : 0)
#define THREADS (((const OpParameter *)P)->thread_num_)

/* 0 for an axis that the tensor lacks. */
static inline int dim(const TensorC *tensor, int axis) {
  if (axis < 0) axis += RANK(tensor);
  return axis >= 0 && axis < RANK(tensor) ? tensor->shape_[axis] : 0;
}

static inline int64_t elements(const TensorC *tensor) {
  int64_t count = 1;
  for (int axis = 0; axis < RANK(tensor); axis++) {
    if (__builtin_mul_overflow(count, tensor->shape_[axis], &count)) return -1;
  }
  return count;
}

static inline bool is_rare(TensorC *const *inputs, size_t count, TensorC *const *outputs, const PARAMETER *P) {
  return CONDITION;
}
