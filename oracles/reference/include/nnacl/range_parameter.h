/* Range's bounds, for the form that has one dummy input. */
#ifndef NNCONFORM_RANGE_PARAMETER_H
#define NNCONFORM_RANGE_PARAMETER_H

#include "nnacl/op_base.h"

typedef struct RangeParameter {
  OpParameter op_parameter_;
  int dtype_;
  int start_;
  int limit_;
  int delta_;
} RangeParameter;

#endif
