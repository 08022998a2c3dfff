/* One builder for every row of the table. The probe's functions are its interface, which the model uses too. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nnrt.h"

NNConformBuilder *NNConformProbe_Create(int op) {
  NNConformBuilder *builder = op >= 1 && op <= NNRT_OPERATORS ? calloc(1, sizeof *builder) : NULL;
  if (builder) builder->op = &NNRT_TABLE[op];
  return builder;
}

void NNConformProbe_Destroy(NNConformBuilder *builder) { free(builder); }

static double from_float16(uint16_t bits) {
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

static int64_t integer_at(const NnrtTensor *tensor, int index) {
  if (tensor->desc.dtype == OH_NN_INT64) return ((const int64_t *)tensor->data)[index];
  if (tensor->desc.dtype == OH_NN_INT32) return ((const int32_t *)tensor->data)[index];
  return ((const int8_t *)tensor->data)[index];
}

static double number_at(const NnrtTensor *tensor, int index) {
  if (tensor->desc.dtype == OH_NN_FLOAT32) return ((const float *)tensor->data)[index];
  if (tensor->desc.dtype == OH_NN_FLOAT16) return from_float16(((const uint16_t *)tensor->data)[index]);
  return (double)integer_at(tensor, index);
}

const NnrtTensor *nnrt_input(const NnrtOperation *operation, int index) {
  return &operation->model->tensors[operation->inputs->data[index]];
}

static int slot_named(const NnrtOperation *operation, const char *name) {
  int slot = 0;
  while (strcmp(operation->made.op->params[slot].name, name)) slot++;
  return slot;
}

int nnrt_count(const NnrtOperation *operation, const char *name) {
  const NnrtTensor *tensor = operation->given[slot_named(operation, name)];
  return tensor ? (int)tensor->desc.elements : 0;
}

double nnrt_value(const NnrtOperation *operation, const char *name, int index) {
  int slot = slot_named(operation, name);
  const NnrtTensor *tensor = operation->given[slot];
  return tensor ? number_at(tensor, index) : operation->made.op->params[slot].fallback;
}

static int field_named(const NNConformBuilder *builder, const char *name) {
  int at = 0;
  while (at < builder->field_count && strcmp(builder->names[at], name)) at++;
  return at;
}

NNConformField *nnrt_field(NnrtOperation *operation, const char *name) {
  NNConformBuilder *made = &operation->made;
  int at = field_named(made, name);
  if (at == made->field_count) made->names[made->field_count++] = name;
  return memset(&made->fields[at], 0, sizeof made->fields[at]);
}

static bool is_in_bounds(const NnrtParam *param, double value, int rank) {
  int axes = param->bounds == AN_OUTPUT_AXIS ? rank + 1 : rank;
  if (param->bounds == BOUNDED) return value >= param->low && value <= param->high;
  return param->bounds == UNBOUNDED || (value >= -axes && value < axes);
}

static bool is_sound(const NnrtParam *param, const NnrtTensor *tensor, const NN_TensorDesc *input) {
  const NN_TensorDesc *desc = &tensor->desc;
  /* The one parameter that may be float16 follows the input. */
  bool is_other = desc->dtype == param->other_dtype && (desc->dtype != OH_NN_FLOAT16 || input->dtype == desc->dtype);
  if (!tensor->data || (desc->dtype != param->dtype && !is_other)) return false;
  if (param->count != SEVERAL && desc->elements != (param->count ? param->count : 1)) return false;
  if (param->is_matrix && (desc->rank != 2 || desc->dims[0] != 2)) return false;
  for (int index = 0; index < desc->elements; index++) {
    if (!is_in_bounds(param, number_at(tensor, index), input->rank)) return false;
  }
  return true;
}

static bool take_parameter(NnrtOperation *operation, const NnrtTensor *tensor) {
  const NnrtParam *params = operation->made.op->params;
  for (int slot = 0; slot < NNRT_MAX_PARAMS && params[slot].name; slot++) {
    if (params[slot].type != tensor->type || operation->given[slot]) continue;
    operation->given[slot] = tensor;
    return is_sound(&params[slot], tensor, &nnrt_input(operation, 0)->desc);
  }
  return false;
}

static void store(NNConformField *field, const NnrtParam *param, const NnrtTensor *tensor) {
  for (int index = 0; index < (tensor ? tensor->desc.elements : 1) && index < NNCONFORM_FIELD_VALUES; index++) {
    if (param->dtype == OH_NN_FLOAT32) {
      field->reals[field->real_count++] = (float)(tensor ? number_at(tensor, index) : param->fallback);
      continue;
    }
    int64_t value = tensor ? integer_at(tensor, index) : (int64_t)param->fallback;
    if (param->texts) {
      strcpy(field->text, param->texts[value]);
    } else {
      field->integers[field->integer_count++] = param->numbers ? param->numbers[value] : value;
    }
  }
}

static bool has_count(const OH_NN_UInt32Array *indices, int count) {
  return count == SEVERAL ? indices->size > 0 : indices->size == (uint32_t)count;
}

int NNConformProbe_Build(NNConformBuilder *builder, const OH_NNModel *model, const OH_NN_UInt32Array *params,
                         const OH_NN_UInt32Array *inputs, const OH_NN_UInt32Array *outputs) {
  const NnrtOperator *op = builder->op;
  if (builder->field_count) return OH_NN_OPERATION_FORBIDDEN;
  if (!has_count(inputs, op->inputs)) return OH_NN_INVALID_PARAMETER;
  if (!has_count(outputs, op->outputs ? op->outputs : 1)) return OH_NN_INVALID_PARAMETER;
  if (!names_tensors(model, inputs) || !names_tensors(model, outputs) || !names_tensors(model, params)) {
    return OH_NN_INVALID_PARAMETER;
  }

  NnrtOperation operation = {.model = model, .inputs = inputs, .outputs = outputs, .made = {.op = op}};
  for (uint32_t at = 0; at < params->size; at++) {
    if (!take_parameter(&operation, &model->tensors[params->data[at]])) return OH_NN_INVALID_PARAMETER;
  }
  strcpy(nnrt_field(&operation, "type")->text, op->primitive);
  if (op->fixed_field) {
    *nnrt_field(&operation, op->fixed_field) = (NNConformField){.integer_count = 1, .integers = {op->fixed_value}};
  }
  for (int slot = 0; slot < NNRT_MAX_PARAMS && op->params[slot].name; slot++) {
    if (op->params[slot].is_required && !operation.given[slot]) return OH_NN_INVALID_PARAMETER;
    store(nnrt_field(&operation, op->params[slot].name), &op->params[slot], operation.given[slot]);
  }
  if (op->check && !op->check(&operation)) return OH_NN_INVALID_PARAMETER;
  *builder = operation.made;
  return OH_NN_SUCCESS;
}

int NNConformProbe_GetField(NNConformBuilder *builder, const char *name, NNConformField *field) {
  int at = field_named(builder, name);
  if (at < builder->field_count) *field = builder->fields[at];
  return at < builder->field_count;
}

int NNConformProbe_GetPrimitive(NNConformBuilder *builder, NNConformDepthToSpace *primitive) {
  if (builder->field_count && builder->op == &NNRT_TABLE[OH_NN_OPS_DEPTH_TO_SPACE]) {
    primitive->block_size = builder->fields[field_named(builder, "block_size")].integers[0];
    primitive->format = NNCONFORM_FORMAT_NCHW;
    strcpy(primitive->mode, builder->fields[field_named(builder, "mode")].text);
  }
  return builder->field_count > 0;
}
