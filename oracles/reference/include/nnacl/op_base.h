/* The part of NNACL's ABI that every operator shares. Names, values and layouts match MindSpore 2.10.0. */
#ifndef NNCONFORM_OP_BASE_H
#define NNCONFORM_OP_BASE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SHAPE_SIZE 8

typedef enum TypeIdC {
  kTypeUnknown = 0,
  kObjectTypeString = 12,
  kNumberTypeBool = 30,
  kNumberTypeInt = 31,
  kNumberTypeInt8 = 32,
  kNumberTypeInt16 = 33,
  kNumberTypeInt32 = 34,
  kNumberTypeInt64 = 35,
  kNumberTypeUInt = 36,
  kNumberTypeUInt8 = 37,
  kNumberTypeUInt16 = 38,
  kNumberTypeUInt32 = 39,
  kNumberTypeUInt64 = 40,
  kNumberTypeFloat = 41,
  kNumberTypeFloat16 = 42,
  kNumberTypeFloat32 = 43,
  kNumberTypeFloat64 = 44,
  kNumberTypeComplex64 = 47,
  kNumberTypeComplex128 = 48,
} TypeIdC;

typedef enum FormatC {
  Format_NCHW = 0,
  Format_NHWC = 1,
} FormatC;

/* The first field of every operator's parameter struct. */
typedef struct OpParameter {
  char name_[100];
  int type_;
  int thread_num_;
  int quant_type_;
  bool is_train_session_;
  bool is_zero_shape_;
  void (*destroy_func_)(struct OpParameter *);
} OpParameter;

#endif
