/* Takes the place of Lite's thread pool, whose order of tasks differs from run to run, so that a case replays.
 *
 * The tasks of a case run one after another. If there were several, a second run has them race. */
#include "blocks.h"
#include "lite_api.h"
#include "lite_tasks.h"

#include <dlfcn.h>

#define NAME_OF(symbol) QUOTED(symbol)
#define QUOTED(text) #text

enum { MAX_OUTPUTS = 64 };

static enum Schedule schedule;
static bool has_split;
/* The second run has new blocks, so those of the outputs are known by their sizes. */
static size_t output_sizes[MAX_OUTPUTS], output_count;

void schedule_tasks(enum Schedule how) {
  schedule = how;
  if (how != IN_TURNS) has_split = output_count = 0;
}

bool had_several_tasks(void) { return has_split; }

void note_output(const char *data) {
  size_t count;
  const Block *blocks = blocks_of_this_case(&count);
  for (const Block *block = blocks; block < blocks + count && output_count < MAX_OUTPUTS; block++) {
    if (block->start && (size_t)(data - block->start) < block->size) output_sizes[output_count++] = block->size;
  }
}

static bool is_output(const Block *block) {
  for (size_t index = 0; index < output_count; index++) {
    if (block->size == output_sizes[index]) return true;
  }
  return false;
}

static int launch_watching_outputs(Task task, void *content, int count) {
  return launch_on_threads(task, content, count, is_output);
}

int PARALLEL_LAUNCH(void *pool, const Function *function, void *content, int count) {
  if (schedule == BY_THE_POOL) {
    return ((__typeof__(&PARALLEL_LAUNCH))dlsym(library.handle, NAME_OF(PARALLEL_LAUNCH)))(pool, function, content, count);
  }
  has_split |= count > 1;
  if (schedule == IN_ORDER) return launch_in_order(function, content, count);
  return launch_racing(launch_watching_outputs, function, content, count);
}
