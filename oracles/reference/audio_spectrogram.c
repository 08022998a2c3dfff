/* AudioSpectrogram: [samples, channels] gives [channels, frames, bins]. */
#include "nnacl/infer/audio_spectrogram_infer.h"

#include "checks.h"

/* The window, rounded up to a power of two. */
static int64_t fft_length(int window) {
  int64_t length = 1;
  while (length < window) length *= 2;
  return length;
}

int AudioSpectrogramInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                               size_t output_count, OpParameter *parameter) {
  if (has_null(inputs, input_count, outputs, output_count) || parameter == NULL) return NNACL_NULL_PTR;
  if (input_count != 1 || output_count != 1) return NNACL_ERR;
  const TensorC *signal = inputs[0];
  set_type_and_format(outputs[0], signal->data_type_, signal->format_);
  if (has_unknown_dim(inputs, input_count)) return NNACL_INFER_INVALID;

  const AudioSpectrogramParameter *spectrogram = (const AudioSpectrogramParameter *)parameter;
  int window = spectrogram->window_size_;
  int stride = spectrogram->stride_;
  if (signal->shape_size_ != 2) return NNACL_INPUT_TENSOR_ERROR;
  if (window < 2) return NNACL_PARAM_INVALID;
  if (stride < 1) return NNACL_PARAM_INVALID;

  int samples = signal->shape_[0];
  int channels = signal->shape_[1];
  int64_t frames = samples < window ? 0 : 1 + (samples - window) / stride;
  int64_t bins = fft_length(window) / 2 + 1;
  int64_t dims[] = {channels, frames, bins};
  return set_shape(outputs[0], dims, 3);
}
