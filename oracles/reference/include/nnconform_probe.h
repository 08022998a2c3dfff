/* The probe: optional functions that show nnconform what NNRt's public API hides of a builder.
 * The first four go together, and cover DepthToSpace. With NNConformProbe_GetField they cover any builder.
 * This header can be included beside NNRt's own, from C or C++. */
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

enum { NNCONFORM_FIELD_VALUES = 16 };

/* One field of a primitive. It starts as all zeros. Fill one of the three, with as much as fits.
 * A single value is a list of one, and a matrix is its rows in turn. */
typedef struct {
  uint32_t integer_count, real_count;
  int64_t integers[NNCONFORM_FIELD_VALUES]; /* also a bool, and an enum as MindIR numbers it */
  float reals[NNCONFORM_FIELD_VALUES];
  char text[32];
} NNConformField;

/* A new builder for an OH_NN_OperationType, or NULL if the probe does not cover that operator. */
NNConformBuilder *NNConformProbe_Create(int op);

/* Calls the builder's Build on the tensors of `model`, and returns its OH_NN_ReturnCode.
 * No argument is NULL. The indices are unchecked: hand them on as they are. */
int NNConformProbe_Build(NNConformBuilder *builder, const struct OH_NNModel *model,
                         const struct OH_NN_UInt32Array *params, const struct OH_NN_UInt32Array *inputs,
                         const struct OH_NN_UInt32Array *outputs);

/* Calls the builder's GetPrimitive. Returns 0 if that gives nothing, and else 1.
 * It fills `primitive` for DepthToSpace, and leaves it alone for any other operator. */
int NNConformProbe_GetPrimitive(NNConformBuilder *builder, NNConformDepthToSpace *primitive);

void NNConformProbe_Destroy(NNConformBuilder *builder);

/* Reads a field of the builder's primitive and returns 1, or returns 0 if the probe cannot read that field.
 * It is only called after NNConformProbe_GetPrimitive has returned 1. `name` is the field's name in MindIR's
 * schema, such as "pad_mode", or "type" for the primitive's own name there, such as "AvgPoolFusion". */
int NNConformProbe_GetField(NNConformBuilder *builder, const char *name, NNConformField *field);

#ifdef __cplusplus
}
#endif

#endif
