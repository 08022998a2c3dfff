/* UBSan's handlers. Its own runtime reports a place once per process; these report it for every case. */
#include "runner.h"

/* Every handler's first argument starts with this. */
typedef struct {
  const char *file;
  uint32_t line, column;
} Place;

#define HANDLER_UNLESS(name, check, skip)                                                  \
  void __ubsan_handle_##name(const Place *place, uintptr_t value) {                        \
    (void)value;                                                                           \
    int32_t offset = offset_in_library((char *)__builtin_return_address(0) - 1);           \
    if (!(skip)) add_report(check, place->file ? place->file : "", (int)place->line, offset); \
  }                                                                                        \
  void __ubsan_handle_##name##_abort(const Place *place) {                                 \
    int32_t offset = offset_in_library((char *)__builtin_return_address(0) - 1);           \
    add_report(check, place->file ? place->file : "", (int)place->line, offset);           \
    end_call(STRAYED, 0, NULL);                                                            \
  }
#define HANDLER(name, check) HANDLER_UNLESS(name, check, false)

#define NO_RETURN_HANDLER(name)                                                 \
  void __ubsan_handle_##name(const Place *place) {                              \
    add_report("undefined", place->file ? place->file : "", (int)place->line, 0); \
    end_call(STRAYED, 0, NULL);                                                 \
  }

HANDLER(add_overflow, "signed-integer-overflow")
HANDLER(sub_overflow, "signed-integer-overflow")
HANDLER(mul_overflow, "signed-integer-overflow")
HANDLER(negate_overflow, "signed-integer-overflow")
HANDLER(divrem_overflow, "division")
HANDLER(float_cast_overflow, "float-cast-overflow")
HANDLER(shift_out_of_bounds, "shift")
HANDLER(implicit_conversion, "implicit-conversion")
HANDLER(out_of_bounds, "index-out-of-bounds")
HANDLER(pointer_overflow, "pointer-overflow")
HANDLER(vla_bound_not_positive, "vla-bound")
HANDLER(nonnull_arg, "null-argument")
HANDLER(nullability_arg, "null-argument")
HANDLER(nonnull_return_v1, "undefined")
HANDLER(nullability_return_v1, "undefined")
HANDLER(load_invalid_value, "undefined")
HANDLER(invalid_builtin, "undefined")
HANDLER(alignment_assumption, "undefined")
HANDLER(function_type_mismatch, "undefined")
/* Using a NULL pointer crashes at once, and is reported as that crash. */
HANDLER_UNLESS(type_mismatch_v1, "bad-pointer", value == 0)
NO_RETURN_HANDLER(builtin_unreachable)
NO_RETURN_HANDLER(missing_return)
