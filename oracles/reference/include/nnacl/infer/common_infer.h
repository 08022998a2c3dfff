/* The types that every shape function takes and returns. */
#ifndef NNCONFORM_INFER_COMMON_INFER_H
#define NNCONFORM_INFER_COMMON_INFER_H

#include "nnacl/errorcode.h"
#include "nnacl/op_base.h"
#include "nnacl/tensor_c.h"

#endif
