/* A tensor as a shape function sees it. */
#ifndef NNCONFORM_TENSOR_C_H
#define NNCONFORM_TENSOR_C_H

#include "nnacl/op_base.h"

typedef struct TensorC {
  bool shape_changed_;
  int data_type_; /* a TypeIdC */
  int format_;    /* a FormatC */
  int category_;
  void *data_;                /* NULL until the values are known */
  size_t shape_size_;         /* the rank */
  int shape_[MAX_SHAPE_SIZE]; /* a negative dim is not known yet */
  char *name_;
} TensorC;

#endif
