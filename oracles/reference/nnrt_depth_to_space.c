/* The DepthToSpace builder. The probe's functions are its interface, which the model uses too. */
#include <stdlib.h>
#include <string.h>

#include "nnrt.h"

enum { DCR, CRD };

NNConformBuilder *NNConformProbe_Create(int op) {
  return op == OH_NN_OPS_DEPTH_TO_SPACE ? calloc(1, sizeof(NNConformBuilder)) : NULL;
}

void NNConformProbe_Destroy(NNConformBuilder *builder) { free(builder); }

static bool is_scalar(const NnrtTensor *tensor, int dtype) {
  return tensor->desc.dtype == dtype && tensor->desc.elements == 1 && tensor->data;
}

int NNConformProbe_Build(NNConformBuilder *builder, const OH_NNModel *model, const OH_NN_UInt32Array *params,
                         const OH_NN_UInt32Array *inputs, const OH_NN_UInt32Array *outputs) {
  if (builder->is_built) return OH_NN_OPERATION_FORBIDDEN;
  if (inputs->size != 1 || outputs->size != 1) return OH_NN_INVALID_PARAMETER;
  if (!names_tensors(model, inputs) || !names_tensors(model, outputs) || !names_tensors(model, params)) {
    return OH_NN_INVALID_PARAMETER;
  }

  const int64_t *block_size = NULL;
  const int32_t *mode = NULL;
  for (uint32_t at = 0; at < params->size; at++) {
    const NnrtTensor *tensor = &model->tensors[params->data[at]];
    if (tensor->type == OH_NN_DEPTH_TO_SPACE_BLOCK_SIZE && !block_size && is_scalar(tensor, OH_NN_INT64)) {
      block_size = tensor->data;
    } else if (tensor->type == OH_NN_DEPTH_TO_SPACE_MODE && !mode && is_scalar(tensor, OH_NN_INT32)) {
      mode = tensor->data;
    } else {
      return OH_NN_INVALID_PARAMETER;
    }
  }
  if (!block_size || *block_size < 1) return OH_NN_INVALID_PARAMETER;
  if (mode && *mode != DCR && *mode != CRD) return OH_NN_INVALID_PARAMETER;
  *builder = (NNConformBuilder){true, *block_size, mode ? *mode : DCR};
  return OH_NN_SUCCESS;
}

int NNConformProbe_GetPrimitive(NNConformBuilder *builder, NNConformDepthToSpace *primitive) {
  if (builder->is_built) {
    primitive->block_size = builder->block_size;
    primitive->format = NNCONFORM_FORMAT_NCHW;
    strcpy(primitive->mode, builder->mode == DCR ? "DCR" : "CRD");
  }
  return builder->is_built;
}
