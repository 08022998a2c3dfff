/* AudioSpectrogram's shape function. */
#ifndef NNCONFORM_INFER_AUDIO_SPECTROGRAM_INFER_H
#define NNCONFORM_INFER_AUDIO_SPECTROGRAM_INFER_H

#include "nnacl/infer/common_infer.h"

typedef struct AudioSpectrogramParameter {
  OpParameter op_parameter_;
  int window_size_;
  int stride_;
} AudioSpectrogramParameter;

#ifdef __cplusplus
extern "C"
#endif
int AudioSpectrogramInferShape(const TensorC *const *inputs, size_t input_count, TensorC **outputs,
                               size_t output_count, OpParameter *parameter);

#endif
