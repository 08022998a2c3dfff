/* The probe: four optional functions that show nnconform what NNRt's public API hides of a builder.
 * Export all four or none. This header can be included beside NNRt's own, from C or C++. */
#ifndef NNCONFORM_PROBE_H
#define NNCONFORM_PROBE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct OH_NNModel;
struct OH_NN_UInt32Array;
typedef struct NNConformBuilder NNConformBuilder;

enum { NNCONFORM_FORMAT_NCHW = 0, NNCONFORM_FORMAT_NHWC = 1 };

typedef struct {
  int64_t block_size;
  int32_t format; /* as MindIR numbers it, which is not as OH_NN_Format does */
  char mode[20];  /* the primitive's own string, cut to fit; it starts as all zeros */
} NNConformDepthToSpace;

/* A new builder for an OH_NN_OperationType, or NULL if the probe does not cover that operator. */
NNConformBuilder *NNConformProbe_Create(int op);

/* Calls the builder's Build on the tensors of `model`, and returns its OH_NN_ReturnCode.
 * No argument is NULL. The indices are unchecked: hand them on as they are. */
int NNConformProbe_Build(NNConformBuilder *builder, const struct OH_NNModel *model,
                         const struct OH_NN_UInt32Array *params, const struct OH_NN_UInt32Array *inputs,
                         const struct OH_NN_UInt32Array *outputs);

/* Calls the builder's GetPrimitive. Returns 0 if that gives nothing; else fills `primitive` and returns 1. */
int NNConformProbe_GetPrimitive(NNConformBuilder *builder, NNConformDepthToSpace *primitive);

void NNConformProbe_Destroy(NNConformBuilder *builder);

#ifdef __cplusplus
}
#endif

#endif
