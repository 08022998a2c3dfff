/* A libFuzzer target for one shape function of the C reference, chosen by -D.
 *
 * It keeps the calling convention, so any report is a fault of the function: ranks are at most 8, and data
 * has the size of its shape, in a heap block of its own. Counts, types and shapes are usually the right ones,
 * so that the fuzzer need not discover them. Outputs and parameters serve for a second call, as after a resize. */
#include "nnacl/infer/audio_spectrogram_infer.h"
#include "nnacl/infer/depth_to_space_infer.h"
#include "nnacl/infer/range_infer.h"
#include "nnacl/infer/shape_fusion_infer.h"
#include "nnacl/infer/tile_infer.h"

enum { MOST_TENSORS = 4, MOST_VALUES = 256 };

static const uint8_t *next, *end;

/* An exhausted input gives zeros, which mean the usual choice. */
static uint8_t take_byte(void) { return next < end ? *next++ : 0; }

static bool unusual(void) { return take_byte() >= 224; }

static int32_t take_word(void) {
  uint32_t word = 0;
  for (int i = 0; i < 4; i++) word |= (uint32_t)take_byte() << 8 * i;
  return (int32_t)word;
}

static int32_t take_int(void) {
  uint8_t first = take_byte();
  return first >= 192 ? take_word() : (first + 4) % 12 - 2;
}

static void take_data(TensorC *tensor) {
  double count = 1;
  for (size_t axis = 0; axis < tensor->shape_size_; axis++) {
    if (tensor->shape_[axis] < 0) return;
    count *= tensor->shape_[axis];
  }
  if (count > MOST_VALUES) return;
  int32_t *words = tensor->data_ = malloc((size_t)count * sizeof *words);
  for (int i = 0; i < count; i++) {
    if (tensor->data_type_ == kNumberTypeInt32) {
      words[i] = take_int();
    } else if (unusual()) {
      words[i] = take_word();
    } else {
      ((float *)words)[i] = (float)take_int() / (float)(1 + take_byte() % 8);
    }
  }
}

/* The arguments say what is usual for this input. A negative `last_dim` leaves all dims to the fuzzer. */
static TensorC *take_tensor(size_t rank, int last_dim, int data_type, bool has_data) {
  TensorC *tensor = calloc(1, sizeof *tensor);
  tensor->data_type_ = unusual() ? kNumberTypeInt32 + kNumberTypeFloat32 - data_type : data_type;
  tensor->format_ = unusual() ? Format_NCHW : Format_NHWC;
  tensor->shape_size_ = unusual() ? take_byte() % (MAX_SHAPE_SIZE + 1) : rank;
  for (size_t axis = 0; axis < tensor->shape_size_; axis++) tensor->shape_[axis] = take_int();
  if (last_dim >= 0 && tensor->shape_size_ && !unusual()) tensor->shape_[tensor->shape_size_ - 1] = last_dim;
  if (has_data && !unusual()) take_data(tensor);
  return tensor;
}

static TensorC *activation(size_t rank) { return take_tensor(rank, -1, kNumberTypeFloat32, false); }

static size_t any_rank(void) { return take_byte() % (MAX_SHAPE_SIZE + 1); }

#if defined(Range)
#define INFER RangeInferShape
#define PARAMETER RangeParameter
#define INPUTS (take_byte() % 4 == 3 ? 1 : 3)
#define FILL(p) ((p)->start_ = take_int(), (p)->limit_ = take_int(), (p)->delta_ = take_int())
#define FIRST take_tensor(0, -1, take_byte() % 2 ? kNumberTypeFloat32 : kNumberTypeInt32, true)
#define LATER(first) take_tensor(0, -1, (first)->data_type_, true)
#elif defined(Tile)
static void fill_axes(TileParameter *tile) {
  tile->dims_size_ = take_byte() % 2 ? any_rank() : 0;
  for (size_t i = 0; i < tile->dims_size_; i++) tile->dims_[i] = take_int();
}
#define INFER TileInferShape
#define PARAMETER TileParameter
#define INPUTS 2
#define FILL fill_axes
#define FIRST activation(any_rank())
#define LATER(first) \
  take_tensor(1, (int)(parameter->dims_size_ ? parameter->dims_size_ : (first)->shape_size_), kNumberTypeInt32, true)
#elif defined(AudioSpectrogram)
#define INFER AudioSpectrogramInferShape
#define PARAMETER AudioSpectrogramParameter
#define INPUTS 1
#define FILL(p) ((p)->window_size_ = take_int(), (p)->stride_ = take_int())
#define FIRST activation(2)
#define LATER(first) activation(any_rank())
#elif defined(DepthToSpace)
#define INFER DepthToSpaceInferShape
#define PARAMETER DepthToSpaceParameter
#define INPUTS 1
#define FILL(p) ((p)->block_size_ = take_int())
#define FIRST activation(4)
#define LATER(first) activation(any_rank())
#elif defined(ShapeFusion)
#define INFER ShapeFusionInferShape
#define PARAMETER OpParameter
#define INPUTS 2
#define FILL(p) ((void)(p))
#define FIRST activation(any_rank())
#define LATER(first) take_tensor(1 + take_byte() % 2, (int)(first)->shape_size_ + 1, kNumberTypeFloat32, true)
#endif

static void release(TensorC **tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (tensors[i]) free(tensors[i]->data_);
    free(tensors[i]);
  }
  free(tensors);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  next = bytes, end = bytes + size;
  PARAMETER *parameter = calloc(1, sizeof *parameter);
  FILL(parameter);
  size_t input_count = unusual() ? 1 + take_byte() % MOST_TENSORS : INPUTS;
  size_t output_count = unusual() ? take_byte() % MOST_TENSORS : 1;
  TensorC **outputs = malloc(output_count * sizeof *outputs);
  for (size_t i = 0; i < output_count; i++) outputs[i] = calloc(1, sizeof **outputs);
  for (int call = 0; call == 0 || (call == 1 && next < end); call++) {
    TensorC **inputs = malloc(input_count * sizeof *inputs);
    inputs[0] = FIRST;
    for (size_t i = 1; i < input_count; i++) inputs[i] = LATER(inputs[0]);
    int code = INFER((const TensorC *const *)inputs, input_count, outputs, output_count, (OpParameter *)parameter);
    release(inputs, input_count);
    if (code != NNACL_OK && code != NNACL_INFER_INVALID) break;
  }
  release(outputs, output_count);
  free(parameter);
  return 0;
}
