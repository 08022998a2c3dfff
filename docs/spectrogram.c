/* An AudioSpectrogram shape function with one deliberate mistake, for walkthrough.md. */
#include "nnacl/infer/audio_spectrogram_infer.h"

static int64_t fft_length(int window) {
  int64_t length = 1;
  while (2 * length <= window) length *= 2;
  return length;
}

int AudioSpectrogramInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                               size_t output_count, OpParameter *parameter) {
  if (!inputs || !outputs || !parameter) return NNACL_NULL_PTR;
  if (input_count != 1 || output_count != 1 || !inputs[0] || !outputs[0]) return NNACL_ERR;
  const TensorC *signal = inputs[0];
  TensorC *result = outputs[0];
  result->data_type_ = signal->data_type_;
  result->format_ = signal->format_;
  for (size_t axis = 0; axis < signal->shape_size_; axis++) {
    if (signal->shape_[axis] < 0) return NNACL_INFER_INVALID;
  }

  const AudioSpectrogramParameter *given = (const AudioSpectrogramParameter *)parameter;
  if (signal->shape_size_ != 2 || given->window_size_ < 2 || given->stride_ < 1) return NNACL_ERR;
  int spare = signal->shape_[0] - given->window_size_;
  result->shape_size_ = 3;
  result->shape_[0] = signal->shape_[1];
  result->shape_[1] = spare < 0 ? 0 : spare / given->stride_ + 1;
  result->shape_[2] = (int)(fft_length(given->window_size_) / 2 + 1);
  return NNACL_OK;
}
