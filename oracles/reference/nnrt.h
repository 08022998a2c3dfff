/* What the reference's NNRt model and its builder share. */
#ifndef NNCONFORM_REFERENCE_NNRT_H
#define NNCONFORM_REFERENCE_NNRT_H

#include <stdbool.h>

#include "nnconform_probe.h"
#include "nnrt_model.h"

/* No rule needs a tensor's dims, only what they add up to. */
struct NN_TensorDesc {
  int dtype;
  double elements; /* cannot wrap, and is exact for any size that a buffer can have */
  bool is_dynamic, has_bad_dim;
};

typedef struct {
  NN_TensorDesc desc;
  int type;
  void *data;
} NnrtTensor;

struct OH_NNModel {
  NnrtTensor *tensors;
  uint32_t tensor_count;
  bool has_operation, has_operands, is_finished;
};

struct NNConformBuilder {
  bool is_built;
  int64_t block_size;
  int32_t mode;
};

static inline bool names_tensors(const OH_NNModel *model, const OH_NN_UInt32Array *indices) {
  for (uint32_t at = 0; at < indices->size; at++) {
    if (indices->data[at] >= model->tensor_count) return false;
  }
  return true;
}

#endif
