/* DepthToSpace: [N, H, W, C] gives [N, H * block, W * block, C / block^2], and likewise for NCHW. */
#include "nnacl/infer/depth_to_space_infer.h"

#include "checks.h"

int DepthToSpaceInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                           size_t output_count, OpParameter *parameter) {
  if (has_null(inputs, input_count, outputs, output_count) || parameter == NULL) return NNACL_NULL_PTR;
  if (input_count != 1 || output_count != 1) return NNACL_ERR;
  const TensorC *x = inputs[0];
  set_type_and_format(outputs[0], x->data_type_, x->format_);
  if (has_unknown_dim(inputs, input_count)) return NNACL_INFER_INVALID;

  int64_t block = ((const DepthToSpaceParameter *)parameter)->block_size_;
  if (x->shape_size_ != 4) return NNACL_INPUT_TENSOR_ERROR;
  if (x->format_ != Format_NHWC && x->format_ != Format_NCHW) return NNACL_INPUT_TENSOR_ERROR;
  if (block < 1) return NNACL_PARAM_INVALID;

  size_t channels = x->format_ == Format_NCHW ? 1 : 3;
  size_t height = x->format_ == Format_NCHW ? 2 : 1;
  int64_t dims[] = {x->shape_[0], x->shape_[1], x->shape_[2], x->shape_[3]};
  if (dims[channels] % (block * block) != 0) return NNACL_PARAM_INVALID;
  dims[channels] /= block * block;
  dims[height] *= block;
  dims[height + 1] *= block;
  return set_shape(outputs[0], dims, 4);
}
