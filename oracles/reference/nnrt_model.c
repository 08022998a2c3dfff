/* NNRt's descriptors and model, as far as the spec's rules reach. */
#include <stdlib.h>
#include <string.h>

#include "nnrt.h"

static const size_t ELEMENT_SIZES[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8};

NN_TensorDesc *OH_NNTensorDesc_Create(void) {
  NN_TensorDesc *desc = malloc(sizeof *desc);
  if (desc) *desc = (NN_TensorDesc){.elements = 1};
  return desc;
}

int OH_NNTensorDesc_SetDataType(NN_TensorDesc *desc, int dtype) {
  if (!desc || (unsigned)dtype > OH_NN_FLOAT64) return OH_NN_INVALID_PARAMETER;
  desc->dtype = dtype;
  return OH_NN_SUCCESS;
}

int OH_NNTensorDesc_SetShape(NN_TensorDesc *desc, const int32_t *dims, size_t rank) {
  if (!desc || !dims || !rank || rank > NNRT_MAX_RANK) return OH_NN_INVALID_PARAMETER;
  *desc = (NN_TensorDesc){.dtype = desc->dtype, .format = desc->format, .rank = (int)rank, .elements = 1};
  for (size_t axis = 0; axis < rank; axis++) {
    desc->dims[axis] = dims[axis];
    desc->elements *= dims[axis];
    desc->is_dynamic |= dims[axis] == DYNAMIC;
    desc->has_bad_dim |= dims[axis] < DYNAMIC;
  }
  return OH_NN_SUCCESS;
}

int OH_NNTensorDesc_SetFormat(NN_TensorDesc *desc, int format) {
  if (!desc || format < 0 || format > OH_NN_FORMAT_ND) return OH_NN_INVALID_PARAMETER;
  desc->format = format;
  return OH_NN_SUCCESS;
}

int OH_NNTensorDesc_Destroy(NN_TensorDesc **desc) {
  free(*desc);
  *desc = NULL;
  return OH_NN_SUCCESS;
}

OH_NNModel *OH_NNModel_Construct(void) { return calloc(1, sizeof(OH_NNModel)); }

void OH_NNModel_Destroy(OH_NNModel **model) {
  if (!*model) return;
  for (uint32_t index = 0; index < (*model)->tensor_count; index++) free((*model)->tensors[index].data);
  free((*model)->tensors);
  free(*model);
  *model = NULL;
}

static int check_open(const OH_NNModel *model) {
  if (!model) return OH_NN_INVALID_PARAMETER;
  return model->is_finished ? OH_NN_OPERATION_FORBIDDEN : OH_NN_SUCCESS;
}

int OH_NNModel_AddTensorToModel(OH_NNModel *model, const NN_TensorDesc *desc) {
  int code = check_open(model);
  if (code) return code;
  if (!desc || desc->has_bad_dim) return OH_NN_INVALID_PARAMETER;
  NnrtTensor *tensors = realloc(model->tensors, (model->tensor_count + (size_t)1) * sizeof *tensors);
  if (!tensors) return OH_NN_MEMORY_ERROR;
  tensors[model->tensor_count++] = (NnrtTensor){.desc = *desc};
  model->tensors = tensors;
  return OH_NN_SUCCESS;
}

int OH_NNModel_SetTensorType(OH_NNModel *model, uint32_t index, int type) {
  int code = check_open(model);
  if (code) return code;
  if (index >= model->tensor_count || (unsigned)type > OH_NN_LAST_TENSOR_TYPE) return OH_NN_INVALID_PARAMETER;
  model->tensors[index].type = type;
  return OH_NN_SUCCESS;
}

int OH_NNModel_SetTensorData(OH_NNModel *model, uint32_t index, const void *data, size_t length) {
  int code = check_open(model);
  if (code) return code;
  if (index >= model->tensor_count || !data) return OH_NN_INVALID_PARAMETER;
  NnrtTensor *tensor = &model->tensors[index];
  if (tensor->desc.is_dynamic) return OH_NN_OPERATION_FORBIDDEN;
  double size = tensor->desc.elements * (double)ELEMENT_SIZES[tensor->desc.dtype];
  if (!length || (double)length != size) return OH_NN_INVALID_PARAMETER;
  void *copy = realloc(tensor->data, length);
  if (!copy) return OH_NN_MEMORY_ERROR;
  tensor->data = memcpy(copy, data, length);
  return OH_NN_SUCCESS;
}

static bool is_list(const OH_NN_UInt32Array *indices) { return indices && (indices->data || !indices->size); }

static bool are_operands(const OH_NNModel *model, const OH_NN_UInt32Array *indices) {
  if (!is_list(indices) || !indices->size || !names_tensors(model, indices)) return false;
  for (uint32_t at = 0; at < indices->size; at++) {
    if (model->tensors[indices->data[at]].type != OH_NN_TENSOR) return false;
  }
  return true;
}

static int check_operands(const OH_NNModel *model, const OH_NN_UInt32Array *inputs,
                          const OH_NN_UInt32Array *outputs) {
  int code = check_open(model);
  if (code) return code;
  if (!are_operands(model, inputs) || !are_operands(model, outputs)) return OH_NN_INVALID_PARAMETER;
  for (uint32_t in = 0; in < inputs->size; in++) {
    for (uint32_t out = 0; out < outputs->size; out++) {
      if (inputs->data[in] == outputs->data[out]) return OH_NN_INVALID_PARAMETER;
    }
  }
  return OH_NN_SUCCESS;
}

int OH_NNModel_AddOperation(OH_NNModel *model, int op, const OH_NN_UInt32Array *params,
                            const OH_NN_UInt32Array *inputs, const OH_NN_UInt32Array *outputs) {
  int code = check_operands(model, inputs, outputs);
  if (code) return code;
  NNConformBuilder *builder = is_list(params) ? NNConformProbe_Create(op) : NULL;
  if (!builder) return OH_NN_INVALID_PARAMETER;
  code = NNConformProbe_Build(builder, model, params, inputs, outputs);
  NNConformProbe_Destroy(builder);
  if (code) return code;
  model->has_operation = true;
  return OH_NN_SUCCESS;
}

int OH_NNModel_SpecifyInputsAndOutputs(OH_NNModel *model, const OH_NN_UInt32Array *inputs,
                                       const OH_NN_UInt32Array *outputs) {
  int code = check_operands(model, inputs, outputs);
  if (code) return code;
  model->has_operands = true;
  return OH_NN_SUCCESS;
}

int OH_NNModel_Finish(OH_NNModel *model) {
  int code = check_open(model);
  if (code) return code;
  if (!model->has_operation || !model->has_operands) return OH_NN_OPERATION_FORBIDDEN;
  model->is_finished = true;
  return OH_NN_SUCCESS;
}
