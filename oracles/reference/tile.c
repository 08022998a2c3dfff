/* Tile: each dim is multiplied by its multiple. */
#include "nnacl/infer/tile_infer.h"

#include "checks.h"
#include "nnacl/tile_parameter.h"

/* Caffe's form: multiple i applies to axis dims_[i]. */
static int place_on_chosen_axes(TileParameter *tile, const int32_t *given, size_t count, size_t rank) {
  bool named[MAX_SHAPE_SIZE] = {false};
  for (size_t i = 0; i < count; i++) {
    int axis = tile->dims_[i];
    if (axis < 0) axis += (int)rank;
    if (axis < 0 || axis >= (int)rank || named[axis]) return NNACL_PARAM_INVALID;
    named[axis] = true;
    tile->multiples_[axis] = given[i];
  }
  return NNACL_OK;
}

int TileInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs, size_t output_count,
                   OpParameter *parameter) {
  if (has_null(inputs, input_count, outputs, output_count) || parameter == NULL) return NNACL_NULL_PTR;
  if (input_count != 2 || output_count != 1) return NNACL_ERR;
  const TensorC *x = inputs[0];
  const TensorC *multiples = inputs[1];
  set_type_and_format(outputs[0], x->data_type_, x->format_);
  if (has_unknown_dim(inputs, input_count)) return NNACL_INFER_INVALID;

  TileParameter *tile = (TileParameter *)parameter;
  if (!is_int32(multiples) || element_count(multiples) > MAX_SHAPE_SIZE) return NNACL_INPUT_TENSOR_ERROR;
  size_t count = (size_t)element_count(multiples);
  bool has_chosen_axes = tile->dims_size_ != 0;
  if (has_chosen_axes && tile->dims_size_ != count) return NNACL_PARAM_INVALID;
  const int32_t *given = multiples->data_;
  if (given == NULL) return NNACL_INFER_INVALID;

  /* Only multiples_ is written. dims_ stays as the model gave it, so the struct serves again at any rank. */
  size_t rank = !has_chosen_axes && count > x->shape_size_ ? count : x->shape_size_;
  for (size_t axis = 0; axis < rank; axis++) tile->multiples_[axis] = 1;
  if (has_chosen_axes) {
    int code = place_on_chosen_axes(tile, given, count, rank);
    if (code != NNACL_OK) return code;
  } else {
    for (size_t i = 0; i < count; i++) tile->multiples_[rank - count + i] = given[i];
  }

  int64_t dims[MAX_SHAPE_SIZE];
  size_t prepended = rank - x->shape_size_;
  for (size_t axis = 0; axis < rank; axis++) {
    if (tile->multiples_[axis] < 0) return NNACL_INPUT_TENSOR_ERROR;
    int64_t dim = axis < prepended ? 1 : x->shape_[axis - prepended];
    dims[axis] = dim * tile->multiples_[axis];
  }
  return set_shape(outputs[0], dims, rank);
}
