/* The part of NNRt's public C API that builds a model of one operation. Its enums are passed as int. */
#ifndef NNCONFORM_NNRT_MODEL_H
#define NNCONFORM_NNRT_MODEL_H

#include <stddef.h>
#include <stdint.h>

enum { OH_NN_SUCCESS = 0, OH_NN_INVALID_PARAMETER = 2, OH_NN_MEMORY_ERROR = 3, OH_NN_OPERATION_FORBIDDEN = 4 };
enum { OH_NN_BOOL = 1, OH_NN_INT8 = 2, OH_NN_INT32 = 4, OH_NN_INT64 = 5 };
enum { OH_NN_FLOAT16 = 10, OH_NN_FLOAT32 = 11, OH_NN_FLOAT64 = 12 };
enum { OH_NN_FORMAT_NCHW = 1, OH_NN_FORMAT_ND = 3 };
enum { OH_NN_OPS_DEPTH_TO_SPACE = 65 };
enum {
  OH_NN_TENSOR = 0,
  OH_NN_DEPTH_TO_SPACE_BLOCK_SIZE = 80,
  OH_NN_DEPTH_TO_SPACE_MODE = 81,
  OH_NN_LAST_TENSOR_TYPE = 162
};

typedef struct OH_NNModel OH_NNModel;
typedef struct NN_TensorDesc NN_TensorDesc;

typedef struct OH_NN_UInt32Array {
  uint32_t *data;
  uint32_t size;
} OH_NN_UInt32Array;

NN_TensorDesc *OH_NNTensorDesc_Create(void);
int OH_NNTensorDesc_SetDataType(NN_TensorDesc *desc, int dtype);
int OH_NNTensorDesc_SetShape(NN_TensorDesc *desc, const int32_t *dims, size_t rank);
int OH_NNTensorDesc_SetFormat(NN_TensorDesc *desc, int format);
int OH_NNTensorDesc_Destroy(NN_TensorDesc **desc);

OH_NNModel *OH_NNModel_Construct(void);
int OH_NNModel_AddTensorToModel(OH_NNModel *model, const NN_TensorDesc *desc);
int OH_NNModel_SetTensorType(OH_NNModel *model, uint32_t index, int type);
int OH_NNModel_SetTensorData(OH_NNModel *model, uint32_t index, const void *data, size_t length);
int OH_NNModel_AddOperation(OH_NNModel *model, int op, const OH_NN_UInt32Array *params,
                            const OH_NN_UInt32Array *inputs, const OH_NN_UInt32Array *outputs);
int OH_NNModel_SpecifyInputsAndOutputs(OH_NNModel *model, const OH_NN_UInt32Array *inputs,
                                       const OH_NN_UInt32Array *outputs);
int OH_NNModel_Finish(OH_NNModel *model);
void OH_NNModel_Destroy(OH_NNModel **model);

#endif
