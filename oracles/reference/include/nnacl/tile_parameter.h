/* Tile's axes and multiples. */
#ifndef NNCONFORM_TILE_PARAMETER_H
#define NNCONFORM_TILE_PARAMETER_H

#include "nnacl/op_base.h"

typedef struct TileParameter {
  OpParameter op_parameter_;
  size_t dims_size_;              /* 0 unless the multiples apply to chosen axes */
  int dims_[MAX_SHAPE_SIZE];      /* the chosen axes */
  int multiples_[MAX_SHAPE_SIZE]; /* written by the shape function: one for each output axis */
} TileParameter;

#endif
