/* ShapeFusion: each output value is the input's dims times a matrix row, plus the row's last entry. */
#include "nnacl/infer/shape_fusion_infer.h"

#include <math.h>

#include "checks.h"

/* coefficient * dim, rounded towards zero. A fused Div leaves a rounded 1/41, and 41 times that must be 1.
 * So the coefficient stands for the first convergent of its continued fraction that rounds to it. */
static double scaled(float coefficient, int dim) {
  float magnitude = fabsf(coefficient);
  double dividend = magnitude, divisor = 1;
  double numerator = 1, denominator = 0;
  double earlier_numerator = 0, earlier_denominator = 1;
  do {
    double remainder = fmod(dividend, divisor);
    double quotient = round((dividend - remainder) / divisor);
    double next_numerator = quotient * numerator + earlier_numerator;
    double next_denominator = quotient * denominator + earlier_denominator;
    earlier_numerator = numerator;
    earlier_denominator = denominator;
    numerator = next_numerator;
    denominator = next_denominator;
    dividend = divisor;
    divisor = remainder;
  } while ((float)(numerator / denominator) != magnitude);
  return copysign(floor(numerator * dim / denominator), coefficient);
}

static bool fits_int32(double value) { return value >= INT32_MIN && value <= INT32_MAX; }

static int apply_row(const float *row, const TensorC *x, int32_t *value) {
  double sum = 0;
  for (size_t column = 0; column <= x->shape_size_; column++) {
    if (!isfinite(row[column])) return NNACL_INPUT_TENSOR_ERROR;
    double term = scaled(row[column], column < x->shape_size_ ? x->shape_[column] : 1);
    if (!fits_int32(term)) return NNACL_ERR;
    sum += term;
  }
  if (!fits_int32(sum)) return NNACL_ERR;
  *value = (int32_t)sum;
  return NNACL_OK;
}

static int apply_matrix(const TensorC *matrix, const TensorC *x, TensorC *output) {
  size_t width = x->shape_size_ + 1;
  if (!is_float32(matrix)) return NNACL_INPUT_TENSOR_ERROR;
  if (matrix->shape_size_ != 1 && matrix->shape_size_ != 2) return NNACL_INPUT_TENSOR_ERROR;
  size_t output_rank = matrix->shape_size_ - 1;
  if ((size_t)matrix->shape_[output_rank] != width) return NNACL_INPUT_TENSOR_ERROR;
  const float *coefficients = matrix->data_;
  if (coefficients == NULL) return NNACL_INFER_INVALID;

  /* The output owns its data, which an earlier call may have left at another size. */
  int64_t rows = output_rank == 0 ? 1 : matrix->shape_[0];
  free(output->data_);
  int32_t *values = output->data_ = malloc((size_t)rows * sizeof *values);
  for (int64_t row = 0; row < rows; row++) {
    int code = values ? apply_row(&coefficients[row * width], x, &values[row]) : NNACL_NULL_PTR;
    if (code != NNACL_OK) return code;
  }
  return set_shape(output, &rows, output_rank);
}

int ShapeFusionInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                          size_t output_count, OpParameter *parameter) {
  (void)parameter;
  if (has_null(inputs, input_count, outputs, output_count)) return NNACL_NULL_PTR;
  if (output_count == 0 || input_count != output_count + 1) return NNACL_ERR;
  const TensorC *x = inputs[0];
  for (size_t i = 0; i < output_count; i++) set_type_and_format(outputs[i], kNumberTypeInt32, x->format_);
  if (has_unknown_dim(inputs, input_count)) return NNACL_INFER_INVALID;

  for (size_t i = 0; i < output_count; i++) {
    int code = apply_matrix(inputs[i + 1], x, outputs[i]);
    if (code != NNACL_OK) return code;
  }
  return NNACL_OK;
}
