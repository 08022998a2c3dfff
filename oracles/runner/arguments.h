/* The tensors and the parameter struct that shape functions and kernels take. */
#ifndef NNCONFORM_ARGUMENTS_H
#define NNCONFORM_ARGUMENTS_H

#include "runner.h"

enum { NULL_TENSOR = -2, NO_DATA = -1, MAX_RANK = 8, DEFERRAL = 4 };

typedef int (*InferShape)(char *const *inputs, size_t, char **outputs, size_t, void *parameter);

#define FIELD(type, image, name) (*(type *)((image) + batch.tensor.name))
#define DIMS(image) (&FIELD(int32_t, image, shape))

/* A tensor as the request has it. */
typedef struct {
  int32_t data_size, dtype, format, rank;
  const void *dims, *data;
} Tensor;

/* What unused memory holds. */
extern int32_t filler;

Tensor take_tensor(Cursor *cursor);
void *guarded_copy(const void *bytes, int32_t size);
void describe_tensor(char *tensor, const Tensor *given);
bool is_as_described(const char *tensor, const Tensor *given);
char **build_tensors(Cursor *cursor, int32_t count);
char *build_parameter(Cursor *cursor, int32_t size);
void scrub_stack(void);

#endif
