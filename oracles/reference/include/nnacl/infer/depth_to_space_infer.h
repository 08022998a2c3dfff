/* DepthToSpace's shape function. */
#ifndef NNCONFORM_INFER_DEPTH_TO_SPACE_INFER_H
#define NNCONFORM_INFER_DEPTH_TO_SPACE_INFER_H

#include "nnacl/depth_to_space_parameter.h"
#include "nnacl/infer/common_infer.h"

#ifdef __cplusplus
extern "C"
#endif
int DepthToSpaceInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                           size_t output_count, OpParameter *parameter);

#endif
