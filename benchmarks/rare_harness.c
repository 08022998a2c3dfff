/* A libFuzzer target that makes valid calls of one shape function, chosen by -D, and aborts on a rare one.
 *
 * It is built to help: only the condition is instrumented, every fault counts as a crash, and for a kernel's fault
 * inference is enough. */
#include <stdlib.h>

#include "nnacl/infer/infer.h"
#include "rare_condition.h"

int SYMBOL(const TensorC *const *, size_t, TensorC **, size_t, OpParameter *);

static const uint8_t *next, *end;
static TensorC in[4];
static int values[2 * MAX_SHAPE_SIZE];

static int take_byte(void) { return next < end ? *next++ : 0; }

static int take_below(int count) { return take_byte() % count; }

/* A small size takes one byte, and a large one lies in the input as it is compared. */
static int take_size(void) {
  uint32_t word = 0;
  int first = take_byte();
  if (first < 128) return 1 + first % 8;
  for (int i = 0; i < 4; i++) word |= (uint32_t)take_byte() << 8 * i;
  return word % (1 << 20) ?: 1;
}

static TensorC take_tensor(int rank) {
  TensorC tensor = {.data_type_ = kNumberTypeFloat32, .format_ = Format_NHWC, .shape_size_ = (size_t)rank};
  for (int axis = 0; axis < rank; axis++) tensor.shape_[axis] = take_size();
  return tensor;
}

static TensorC integers(int count) {
  return (TensorC){.data_type_ = kNumberTypeInt32, .data_ = values, .shape_size_ = 1, .shape_ = {count}};
}

/* Returns the number of inputs. */
static size_t take_call(PARAMETER *p) {
  int rank = 1 + take_below(4);
#if defined(Tile)
  in[0] = take_tensor(rank);
  in[1] = integers(rank);
  for (int axis = 0; axis < rank; axis++) values[axis] = take_size();
  return 2;
#elif defined(Concat)
  size_t count = 2 + (size_t)take_below(3);
  p->axis_ = take_below(rank);
  in[0] = in[1] = in[2] = in[3] = take_tensor(rank);
  for (size_t index = 1; index < count; index++) in[index].shape_[p->axis_] = take_size();
  return count;
#elif defined(Matmul)
  in[0] = take_tensor(2 + rank % 2);
  in[1] = take_tensor(2);
  in[1].shape_[0] = DIM(&in[0], -1);
  return 2;
#elif defined(Conv2d)
  in[0] = take_tensor(4);
  in[1] = take_tensor(3);
  in[1].shape_[in[1].shape_size_++] = DIM(&in[0], 3);
  p->group_ = 1, p->pad_mode_ = take_below(3);
  p->kernel_h_ = DIM(&in[1], 1), p->kernel_w_ = DIM(&in[1], 2);
  p->stride_h_ = take_size(), p->stride_w_ = take_size();
  p->dilation_h_ = take_size(), p->dilation_w_ = take_size();
  return 2;
#elif defined(Pooling)
  in[0] = take_tensor(4);
  p->round_type_ = 1 + take_below(2), p->pad_mode_ = take_below(3);
  p->window_h_ = take_size(), p->window_w_ = take_size();
  p->stride_h_ = take_size(), p->stride_w_ = take_size();
  return 1;
#elif defined(DepthToSpace)
  p->block_size_ = 2 + take_below(4);
  in[0] = take_tensor(4);
  in[0].shape_[3] *= p->block_size_ * p->block_size_;
  return 1;
#elif defined(Gather)
  in[0] = take_tensor(rank);
  in[1] = take_tensor(take_below(3));
  in[1].data_type_ = kNumberTypeInt32;
  in[2] = integers(1);
  values[0] = take_below(rank);
  return 3;
#elif defined(Pad)
  in[0] = take_tensor(rank);
  in[1] = integers(2 * rank);
  for (int side = 0; side < 2 * rank; side++) values[side] = take_byte() % 2 ? take_size() : 0;
  return 2;
#elif defined(Transpose)
  in[0] = take_tensor(rank);
  in[1] = integers(rank);
  for (int axis = 0; axis < rank; axis++) values[axis] = rank - 1 - axis;
  return 2;
#elif defined(SoftMax)
  in[0] = take_tensor(rank);
  p->axis_ = -1;
  return 1;
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  next = bytes, end = bytes + size;
  PARAMETER parameter = {0};
  ((OpParameter *)&parameter)->thread_num_ = 1 + take_below(8);
  size_t count = take_call(&parameter);
  TensorC output = {0}, *inputs[] = {&in[0], &in[1], &in[2], &in[3]}, *outputs[] = {&output};
  int code = SYMBOL((const TensorC *const *)inputs, count, outputs, 1, (OpParameter *)&parameter);
  if (code == 0 && is_rare(inputs, count, outputs, &parameter)) {
    *(volatile int *)NULL = 0;
  }
  return 0;
}
