/* Range: a vector of ceil((limit - start) / delta) elements, or of none if that is negative. */
#include "nnacl/infer/range_infer.h"

#include <math.h>

#include "checks.h"
#include "nnacl/range_parameter.h"

/* Exact for int32 bounds too: a quotient of integers under 2^33 never rounds to a whole number in double. */
static int set_length(TensorC *output, double start, double limit, double delta) {
  if (delta == 0) return NNACL_PARAM_INVALID;
  if (!isfinite(start) || !isfinite(limit) || isnan(delta)) return NNACL_PARAM_INVALID;
  double length = fmax(ceil((limit - start) / delta), 0);
  if (length > INT32_MAX) return NNACL_ERR;
  int64_t dim = (int64_t)length;
  return set_shape(output, &dim, 1);
}

static double first_value(const TensorC *bound) {
  if (is_int32(bound)) return *(const int32_t *)bound->data_;
  return *(const float *)bound->data_;
}

int RangeInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs, size_t output_count,
                    OpParameter *parameter) {
  if (has_null(inputs, input_count, outputs, output_count) || parameter == NULL) return NNACL_NULL_PTR;
  if ((input_count != 1 && input_count != 3) || output_count != 1) return NNACL_ERR;
  const TensorC *first = inputs[0];
  bool from_attributes = input_count == 1;
  set_type_and_format(outputs[0], from_attributes ? kNumberTypeInt32 : first->data_type_, first->format_);
  if (has_unknown_dim(inputs, input_count)) return NNACL_INFER_INVALID;

  if (from_attributes) {
    const RangeParameter *range = (const RangeParameter *)parameter;
    return set_length(outputs[0], range->start_, range->limit_, range->delta_);
  }
  for (size_t i = 0; i < input_count; i++) {
    if (element_count(inputs[i]) == 0) return NNACL_INPUT_TENSOR_ERROR;
  }
  for (size_t i = 0; i < input_count; i++) {
    if (inputs[i]->data_ == NULL) return NNACL_INFER_INVALID;
  }
  for (size_t i = 0; i < input_count; i++) {
    bool same_type = is_int32(first) ? is_int32(inputs[i]) : is_float32(inputs[i]);
    if (!same_type) return NNACL_INPUT_TENSOR_ERROR;
  }
  return set_length(outputs[0], first_value(inputs[0]), first_value(inputs[1]), first_value(inputs[2]));
}
