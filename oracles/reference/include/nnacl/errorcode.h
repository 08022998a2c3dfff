/* What a shape function returns. NNACL_INFER_INVALID is a deferral; any other code but NNACL_OK is a refusal. */
#ifndef NNCONFORM_ERRORCODE_H
#define NNCONFORM_ERRORCODE_H

typedef enum ErrorCodeCommonEnum {
  NNACL_OK = 0,
  NNACL_ERR = 1,
  NNACL_NULL_PTR = 2,
  NNACL_PARAM_INVALID = 3,
  NNACL_INFER_INVALID = 4,
  NNACL_INPUT_TENSOR_ERROR = 5,
  NNACL_OUTPUT_TENSOR_ERROR = 6,
} ErrorCodeCommonEnum;

#endif
