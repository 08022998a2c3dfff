/* The reference's checks that span several tensors. A dynamic dim passes them all. */
#include <math.h>

#include "nnrt.h"

enum { MINDIR_PAD_LIST = 0 };

static int rank_of(const NnrtOperation *op, int input) { return nnrt_input(op, input)->desc.rank; }

/* It may count from the end. A dim that the input lacks is as unknown as a dynamic one. */
static double dim_of(const NnrtOperation *op, int input, double axis) {
  int rank = rank_of(op, input);
  if (axis < 0) axis += rank;
  return axis >= 0 && axis < rank ? nnrt_input(op, input)->desc.dims[(int)axis] : DYNAMIC;
}

static bool may_equal(double dim, double value) { return dim == DYNAMIC || dim == value; }

static bool may_divide(double divisor, double dim) { return dim == DYNAMIC || fmod(dim, divisor) == 0; }

static double first(const NnrtOperation *op, const char *name) { return nnrt_value(op, name, 0); }

static double sum_of_pair(const NnrtOperation *op, const char *name, int pair) {
  return nnrt_value(op, name, 2 * pair) + nnrt_value(op, name, 2 * pair + 1);
}

static void hold(NnrtOperation *op, const char *name, double value) {
  *nnrt_field(op, name) = (NNConformField){.integer_count = 1, .integers = {(int64_t)value}};
}

/* The one value of a constant int32 input, or NaN. */
static double constant_of(const NnrtOperation *op, int input) {
  const NnrtTensor *tensor = nnrt_input(op, input);
  bool is_one = tensor->data && tensor->desc.dtype == OH_NN_INT32 && tensor->desc.elements == 1;
  return is_one ? (double)*(const int32_t *)tensor->data : NAN;
}

bool check_pool(NnrtOperation *op) {
  if (nnrt_count(op, "pad")) hold(op, "pad_mode", MINDIR_PAD_LIST);
  return true;
}

static bool check_convolution(NnrtOperation *op) {
  if (rank_of(op, 1) != 4) return false;
  if (nnrt_count(op, "pad_list")) hold(op, "pad_mode", MINDIR_PAD_LIST);
  hold(op, "out_channel", dim_of(op, 1, 0));
  NNConformField *kernel = nnrt_field(op, "kernel_size");
  for (int axis = 1; axis <= 2; axis++) {
    kernel->integers[kernel->integer_count++] = (int64_t)dim_of(op, 1, axis);
    double size = dim_of(op, 0, axis);
    if (size != DYNAMIC && nnrt_value(op, "dilation", axis - 1) > size) return false;
  }
  return true;
}

bool check_conv2d(NnrtOperation *op) { return check_convolution(op) && may_divide(first(op, "group"), dim_of(op, 0, 3)); }

bool check_depthwise(NnrtOperation *op) {
  hold(op, "group", dim_of(op, 0, 3));
  return check_convolution(op);
}

bool check_conv2d_transpose(NnrtOperation *op) {
  int count = nnrt_count(op, "output_paddings");
  for (int axis = 0; axis < 2; axis++) {
    if (nnrt_value(op, "output_paddings", count == 1 ? 0 : axis) >= nnrt_value(op, "stride", axis)) return false;
  }
  return count <= 2 && check_conv2d(op);
}

bool check_space_to_depth(NnrtOperation *op) {
  int height = nnrt_input(op, 0)->desc.format == OH_NN_FORMAT_NCHW ? 2 : 1;
  double block = first(op, "block_size");
  return may_divide(block, dim_of(op, 0, height)) && may_divide(block, dim_of(op, 0, height + 1));
}

bool check_batch_to_space(NnrtOperation *op) {
  for (int axis = 0; axis < 2; axis++) {
    double size = dim_of(op, 0, 1 + axis);
    if (size != DYNAMIC && size * nnrt_value(op, "block_shape", axis) < sum_of_pair(op, "crops", axis)) return false;
  }
  return may_divide(first(op, "block_shape") * nnrt_value(op, "block_shape", 1), dim_of(op, 0, 0));
}

bool check_space_to_batch(NnrtOperation *op) {
  for (int axis = 0; axis < 2; axis++) {
    double size = dim_of(op, 0, 2 + axis), block = nnrt_value(op, "block_shape", axis);
    if (size != DYNAMIC && !may_divide(block, size + sum_of_pair(op, "paddings", axis))) return false;
  }
  return true;
}

bool check_cast(NnrtOperation *op) { return constant_of(op, 1) >= OH_NN_BOOL && constant_of(op, 1) <= OH_NN_FLOAT64; }

bool check_expand_dims(NnrtOperation *op) {
  double axis = constant_of(op, 1);
  return isnan(axis) || (axis >= -rank_of(op, 0) - 1 && axis <= rank_of(op, 0));
}

bool check_exp(NnrtOperation *op) { return first(op, "base") > 0 || first(op, "base") == -1; }

bool check_flatten(NnrtOperation *op) { return fabs(first(op, "axis")) <= rank_of(op, 0); }

bool check_assert(NnrtOperation *op) { return op->inputs->size >= 2; }

bool check_full_connection(NnrtOperation *op) {
  return op->inputs->size == 3 || (op->inputs->size == 2 && !first(op, "has_bias"));
}

bool check_layer_norm(NnrtOperation *op) {
  double axis = first(op, "begin_norm_axis");
  if (axis >= rank_of(op, 0)) return false;
  for (int input = 1; input <= 2; input++) {
    if (rank_of(op, input) != rank_of(op, 0) - axis) return false;
    for (int at = 0; at < rank_of(op, input); at++) {
      if (!may_equal(dim_of(op, 0, axis + at), dim_of(op, input, at))) return false;
    }
  }
  return true;
}

bool check_lstm(NnrtOperation *op) {
  double directions = first(op, "num_directions");
  return directions == 1 + first(op, "bidirectional") && may_equal(dim_of(op, 0, 2), first(op, "input_size")) &&
         may_equal(dim_of(op, 4, 2), first(op, "hidden_size")) &&
         may_equal(dim_of(op, 4, 0), directions * first(op, "num_layers"));
}

bool check_split(NnrtOperation *op) {
  double parts = first(op, "output_num"), size = dim_of(op, 0, first(op, "axis")), total = 0;
  int sizes = nnrt_count(op, "size_splits");
  for (int at = 0; at < sizes; at++) total += nnrt_value(op, "size_splits", at);
  return op->outputs->size == parts && (sizes ? sizes == parts && may_equal(size, total) : may_divide(parts, size));
}

bool check_unstack(NnrtOperation *op) { return may_equal(dim_of(op, 0, first(op, "axis")), op->outputs->size); }

bool check_unsqueeze(NnrtOperation *op) {
  int added = nnrt_count(op, "axis"), rank = rank_of(op, 0) + added;
  for (int at = 0; at < added; at++) {
    if (nnrt_value(op, "axis", at) < -rank || nnrt_value(op, "axis", at) >= rank) return false;
  }
  return true;
}

bool check_broadcast_to(NnrtOperation *op) {
  int count = nnrt_count(op, "shape");
  for (int back = 1; back <= count; back++) {
    double dim = dim_of(op, 0, -back);
    if (dim != 1 && !may_equal(dim, nnrt_value(op, "shape", count - back))) return false;
  }
  return true;
}

bool check_tile(NnrtOperation *op) { return !nnrt_count(op, "dims") || nnrt_count(op, "dims") >= rank_of(op, 0); }

bool check_strided_slice(NnrtOperation *op) {
  uint32_t mask = (uint32_t)first(op, "ellipsis_mask");
  return !(mask & (mask - 1));
}
