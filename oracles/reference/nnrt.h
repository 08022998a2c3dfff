/* What the reference's NNRt model, its builder and its table of operators share. */
#ifndef NNCONFORM_REFERENCE_NNRT_H
#define NNCONFORM_REFERENCE_NNRT_H

#include <stdbool.h>

#include "nnconform_probe.h"
#include "nnrt_model.h"

enum { NNRT_MAX_RANK = 16, NNRT_MAX_PARAMS = 10, NNRT_OPERATORS = 108 };
enum { DYNAMIC = -1, SEVERAL = -1 };

struct NN_TensorDesc {
  int dtype, format, rank;
  int32_t dims[NNRT_MAX_RANK];
  double elements; /* cannot wrap, and is exact for any size that a buffer can have */
  bool is_dynamic, has_bad_dim;
};

typedef struct {
  NN_TensorDesc desc;
  int type;
  void *data;
} NnrtTensor;

struct OH_NNModel {
  NnrtTensor *tensors;
  uint32_t tensor_count;
  bool has_operation, has_operands, is_finished;
};

typedef enum { UNBOUNDED, BOUNDED, AN_INPUT_AXIS, AN_OUTPUT_AXIS } NnrtBounds;

typedef struct {
  const char *name;
  int type, dtype;
  int other_dtype; /* the header's, where it differs */
  int count;       /* 0 for a single value, or SEVERAL */
  bool is_matrix;  /* of 2 by 2 */
  NnrtBounds bounds;
  double low, high;
  double fallback; /* for every value, if it is omitted */
  bool is_required;
  const int *numbers;       /* by value: what the primitive holds instead */
  const char *const *texts; /* likewise */
} NnrtParam;

typedef struct NnrtOperation NnrtOperation;

typedef struct {
  const char *primitive;
  int inputs, outputs; /* 0 outputs means 1 */
  NnrtParam params[NNRT_MAX_PARAMS];
  bool (*check)(NnrtOperation *); /* for what spans several tensors */
  const char *fixed_field;
  int fixed_value;
} NnrtOperator;

struct NNConformBuilder {
  const NnrtOperator *op;
  int field_count; /* 0 until it is built */
  const char *names[NNRT_MAX_PARAMS + 4];
  NNConformField fields[NNRT_MAX_PARAMS + 4];
};

/* An operation whose parameters are each sound. */
struct NnrtOperation {
  const OH_NNModel *model;
  const OH_NN_UInt32Array *inputs, *outputs;
  const NnrtTensor *given[NNRT_MAX_PARAMS];
  NNConformBuilder made;
};

#pragma GCC visibility push(hidden)

/* nnrt_operators.c */
extern const NnrtOperator NNRT_TABLE[NNRT_OPERATORS + 1];

/* nnrt_builder.c */
const NnrtTensor *nnrt_input(const NnrtOperation *operation, int index);
/* How many values a parameter has: 0 if it is omitted. */
int nnrt_count(const NnrtOperation *operation, const char *name);
double nnrt_value(const NnrtOperation *operation, const char *name, int index);
/* The field of that name, emptied. */
NNConformField *nnrt_field(NnrtOperation *operation, const char *name);

/* nnrt_checks.c */
typedef bool NnrtCheck(NnrtOperation *operation);
NnrtCheck check_batch_to_space, check_broadcast_to, check_cast, check_conv2d, check_conv2d_transpose,
    check_depthwise, check_exp, check_expand_dims, check_full_connection, check_layer_norm, check_lstm, check_pool,
    check_space_to_batch, check_space_to_depth, check_split, check_strided_slice, check_tile, check_unsqueeze,
    check_unstack, check_assert, check_flatten;

#pragma GCC visibility pop

static inline bool names_tensors(const OH_NNModel *model, const OH_NN_UInt32Array *indices) {
  for (uint32_t at = 0; at < indices->size; at++) {
    if (indices->data[at] >= model->tensor_count) return false;
  }
  return true;
}

#endif
