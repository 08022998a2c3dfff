/* Range's shape function. */
#ifndef NNCONFORM_INFER_RANGE_INFER_H
#define NNCONFORM_INFER_RANGE_INFER_H

#include "nnacl/infer/common_infer.h"
#include "nnacl/range_parameter.h"

#ifdef __cplusplus
extern "C"
#endif
int RangeInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                    size_t output_count, OpParameter *parameter);

#endif
