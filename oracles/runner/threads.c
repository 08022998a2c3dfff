/* Puts the runner's blocks under the watch of turns.h. */
#include "blocks.h"

#include <sched.h>

#include "turns.h"

static const Block *blocks;
static size_t count;
static IsOutput *is_output;

static void visit_blocks(Visit *visit) {
  for (const Block *block = blocks; block < blocks + count; block++) {
    if (!block->pages) continue;
    if (is_output(block)) {
      visit(block->pages, block->mapped, OUTPUT_MEMORY);
    } else if (block->origin != FROM_RUNNER) {
      visit(block->pages, block->mapped, kind_of_own(block->pages, block->mapped));
    }
  }
}

bool prepare_threads(void) {
  static bool was_tried, are_started;
  if (was_tried) return are_started;
  was_tried = true;
  /* Only one thread runs at a time, and waking another core costs more than most tasks do. */
  cpu_set_t cores;
  CPU_ZERO(&cores);
  CPU_SET(sched_getcpu(), &cores);
  sched_setaffinity(0, sizeof cores, &cores);
  return are_started = start_workers(library.base);
}

int launch_on_threads(Task task, void *data, int tasks, IsOutput *which_are_outputs) {
  if (!this_worker) blocks = blocks_of_this_case(&count);
  is_output = which_are_outputs;
  return launch_in_turns(task, data, tasks);
}
