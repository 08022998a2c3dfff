/* DepthToSpace's block size, and the order of its channels, which has no bearing on shapes. */
#ifndef NNCONFORM_DEPTH_TO_SPACE_PARAMETER_H
#define NNCONFORM_DEPTH_TO_SPACE_PARAMETER_H

#include "nnacl/op_base.h"

typedef struct DepthToSpaceParameter {
  OpParameter op_parameter_;
  int32_t block_size_;
  int32_t mode_;
} DepthToSpaceParameter;

#endif
