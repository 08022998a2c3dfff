/* Linked into what `nnconform build` makes, so that any program can load it. The runner has its own. */
#define IGNORED(name) __attribute__((weak)) void __sanitizer_cov_trace_##name(void) {}
#define IGNORED_COMPARISON(suffix) IGNORED(cmp##suffix) IGNORED(const_cmp##suffix)

IGNORED(pc)
IGNORED(switch)
IGNORED(cmpf)
IGNORED(cmpd)
IGNORED_COMPARISON(1)
IGNORED_COMPARISON(2)
IGNORED_COMPARISON(4)
IGNORED_COMPARISON(8)
