/* Calls the tasks that a kernel of Lite hands to its thread pool.
 *
 * Reproducers hold this file too, so it is in the part of C that is also C++. */

/* mindspore::ThreadPool::ParallelLaunch, which a definition in the program replaces. */
#define PARALLEL_LAUNCH _ZN9mindspore10ThreadPool14ParallelLaunchERKSt8functionIFiPviffEES2_i

/* std::function<int(void *, int, float, float)>. */
typedef struct Function {
  void *target[2], *manager;
  int (*invoke)(const struct Function *, void **content, int *id, float *lowest_share, float *highest_share);
} Function;

static int run_task(const Function *function, void *content, int id, int count) {
  float lowest_share = (float)id / (float)count, highest_share = (float)(id + 1) / (float)count;
  return function->invoke(function, &content, &id, &lowest_share, &highest_share);
}

/* The pool hands on the code of a single task. Of several, it only says whether any failed. */
static int launch_in_order(const Function *function, void *content, int count) {
  int code = 0;
  for (int id = 0; id < count; id++) code |= run_task(function, content, id, count);
  return count > 1 ? code != 0 : code;
}

static const Function *launched;
static int launched_count;

/* With the last task first, so that tasks which write to the same element leave another value than they do in order. */
static inline int run_from_the_last(void *content, int turn, float lowest_share, float highest_share) {
  (void)lowest_share, (void)highest_share;
  return run_task(launched, content, launched_count - 1 - turn, launched_count);
}

typedef int OnThreads(int (*task)(void *, int, float, float), void *content, int count);

/* A launch from within a task runs in order. */
static inline int launch_racing(OnThreads *on_threads, const Function *function, void *content, int count) {
  if (count < 2 || launched) return launch_in_order(function, content, count);
  launched = function;
  launched_count = count;
  int code = on_threads(run_from_the_last, content, count);
  launched = NULL;
  return code != 0;
}
