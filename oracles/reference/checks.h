/* The checks that the reference's shape functions share. */
#ifndef NNCONFORM_REFERENCE_CHECKS_H
#define NNCONFORM_REFERENCE_CHECKS_H

#include "nnacl/infer/common_infer.h"

static inline bool has_null(const TensorC *const *inputs, size_t input_count, TensorC *const *outputs,
                            size_t output_count) {
  if (inputs == NULL || outputs == NULL) return true;
  for (size_t i = 0; i < input_count; i++) {
    if (inputs[i] == NULL) return true;
  }
  for (size_t i = 0; i < output_count; i++) {
    if (outputs[i] == NULL) return true;
  }
  return false;
}

static inline bool has_unknown_dim(const TensorC *const *inputs, size_t input_count) {
  for (size_t i = 0; i < input_count; i++) {
    for (size_t axis = 0; axis < inputs[i]->shape_size_; axis++) {
      if (inputs[i]->shape_[axis] < 0) return true;
    }
  }
  return false;
}

/* A double, which cannot overflow on 8 dims and is exact for any count that fits in memory. */
static inline double element_count(const TensorC *tensor) {
  double count = 1;
  for (size_t axis = 0; axis < tensor->shape_size_; axis++) count *= tensor->shape_[axis];
  return count;
}

static inline bool is_int32(const TensorC *tensor) {
  return tensor->data_type_ == kNumberTypeInt32 || tensor->data_type_ == kNumberTypeInt;
}

static inline bool is_float32(const TensorC *tensor) {
  return tensor->data_type_ == kNumberTypeFloat32 || tensor->data_type_ == kNumberTypeFloat;
}

/* Comes before a deferral too: the runtime picks kernels by type and format before it knows the shapes. */
static inline void set_type_and_format(TensorC *output, int data_type, int format) {
  output->data_type_ = data_type;
  output->format_ = format;
}

/* Dims are computed in 64 bits, and refused here if they do not fit a tensor. */
static inline int set_shape(TensorC *output, const int64_t *dims, size_t rank) {
  for (size_t axis = 0; axis < rank; axis++) {
    if (dims[axis] > INT32_MAX) return NNACL_ERR;
    output->shape_[axis] = (int)dims[axis];
  }
  output->shape_size_ = rank;
  return NNACL_OK;
}

#endif
