/* Every tuning constant, with its trade-off. Times are in nanoseconds. */
#ifndef DAGR_BASE_TUNING_H
#define DAGR_BASE_TUNING_H

enum {
    MICROSECOND = 1000,
    MILLISECOND = 1000 * MICROSECOND,
    SECOND = 1000 * MILLISECOND,

    CACHE_LINE = 64,

    /* ---- Graph ---- */

    /* A task's slot. Larger keeps more arguments off the heap, and costs memory per pending task.
     */
    TASK_SLOT_SIZE = 7 * CACHE_LINE,
    SLOTS_PER_SLAB = 64,

    /* Pending tasks per queue before submit waits. Larger finds parallelism further ahead, and
     * falls out of the cache. */
    WINDOW_SIZE = 4096,
    /* How long a full window may stand still before it doubles. Shorter helps programs that queue
     * much work behind a host task, and bounds memory less well when host tasks are slow. */
    WINDOW_PATIENCE = 100 * MILLISECOND,

    /* Readers that a buffer remembers before it forgets the finished ones. */
    READERS_KEPT = 8,
    MANY_SHARERS = 32, /* more than this, before or among tasks that commute, are joined into one */
    MANY_READERS = 1024, /* room for more is given back at the next write */
    /* Unreported failures that a queue remembers one by one, and that a wait's message names. */
    FAILURES_KEPT = 1 << 16,
    FAILURES_NAMED = 8,

    /* ---- Regions ---- */

    /* A buffer's regions are told apart exactly while it has at most this many cells, and 4 more
     * for each view; and while its accesses visit no more cells than this on average, give or take
     * a burst. Higher is exact for wilder programs, and makes them slower. */
    MAX_CELLS = 1 << 18,
    CELLS_PER_VIEW = 4,
    VISITS_PER_ACCESS = 256,
    VISITS_IN_A_BURST = 1 << 22,
    VISITS_PER_CUT = 8, /* what making a cell counts as */
    /* Forgetting finished tasks is enough if it leaves no more cells than this. */
    FEW_CELLS = 16,
    /* A new region on a device evicts those that it partly overlaps once they are more than this,
     * which keeps the search for regions short. */
    MAX_OVERLAPS = 64,
    /* How many of the least recently used regions are searched for one that no task is using. */
    VICTIMS_CONSIDERED = 64,

    /* ---- CPU ---- */

    /* One ready task in this many is of a lower priority than the highest. */
    FAIR_TURN_PERIOD = 16,

    /* A kernel quicker than this runs on its submitter: about what a hand-over costs. */
    QUICK_KERNEL = 400,
    /* One run in about this many is timed. Fewer notices a change sooner, and reads the clock more.
     */
    RUNS_PER_SAMPLE = 16,
    /* How many times its allowance a quick kernel may overrun in all before it stops counting as
     * quick. It must absorb an interrupt. */
    OVERRUNS_FORGIVEN = 50,

    /* How long a thread with nothing to do spins before it sleeps: about the cost of waking it. */
    SPIN_TIME = 50 * MICROSECOND,
    /* How long a worker sleeps between looks at a seat that a caller is using, or a device thread
     * between looks at its streams. The longest bounds both the delay and the CPU time wasted. */
    SHORTEST_NAP = 50 * MICROSECOND,
    LONGEST_NAP = 1 * MILLISECOND,

    /* A caller that submits this many tasks in the longest nap counts as keeping a core busy. */
    BUSY_CALLER = 100,

    DEQUE_CAPACITY = 1024,
    /* The most tasks stolen at once. More spreads the cost of a theft, and unbalances the tail. */
    STEAL_BATCH = 32,
    /* A worker runs its newest task, for locality, but the oldest once in this many, for fairness.
     */
    RUNS_PER_FAIR_TURN = 1024,
    /* The finest cut of a range. More balances uneven items better, and makes more calls. */
    TILES_PER_THREAD = 64,

    THREAD_STACK = 8 << 20,
    /* The stack that a caller must have left to run a kernel, with some over for Dagr's frames. */
    KERNEL_STACK = (1 << 20) + (64 << 10),
    MAX_HOST_THREADS = 1024,

    /* ---- Devices ---- */

    /* Compute streams. CUDA has eight hardware queues by default; more streams would share them. */
    STREAM_COUNT = 8,
    /* Tasks sent and not yet seen to end. Past about 1,000, CUDA's launch call blocks. */
    MAX_IN_FLIGHT = 768,
    MAX_COMPILING = 8, /* of those, launches that a CPU device may compile, which exit waits for */
    /* A kernel quicker than this costs more to launch than to run. It is not worth a wait between
     * streams, or a marker of its own. The figure includes the markers that measure it. */
    QUICK_LAUNCH = 10 * MICROSECOND,
    /* One launch of a kernel in this many is measured, at the price of about three launches. */
    LAUNCHES_PER_SAMPLE = 512,
    /* The longest that tasks are issued without a look at what has landed. Each look costs about a
     * launch. */
    BATCH_TIME = 800 * MICROSECOND,
    /* A stream this far behind is not running quick kernels, whatever was measured. */
    QUICK_BACKLOG = 640,
    /* How long a device thread polls busy streams without pause. After that it naps for this
     * fraction of the time that it has waited, which is also how late it may be. */
    DEVICE_SPIN_TIME = 200 * MICROSECOND,
    DEVICE_NAP_DIVISOR = 64,
    /* Work-items in a group that Dagr picks. */
    PREFERRED_GROUP_ITEMS = 256,
    /* The age at which an idle device's clock is compared with the host's again. */
    CLOCK_ANCHOR_LIFE = 100 * MILLISECOND,
    /* Copies go in pieces, so that exit need not wait for a whole one. */
    TRANSFER_PIECE = 256 << 20,
    /* The default budget, in hundredths of the memory that is free. The rest is for rounding, code
     * and libraries. */
    BUDGET_PERCENT = 88,
    /* Pinning host memory costs about what one copy of it does, and makes later ones several times
     * faster. It is done once more than all of a buffer, and at least this much, is due to move. */
    LEAST_WORTH_PINNING = 4 << 20,
    /* Until then, a copy this large is shared among threads, up to half of the cores. Their buffers
     * fit in a core's own cache. */
    LEAST_WORTH_STAGING = 8 << 20,
    STAGING_THREADS = 6,
    STAGING_BUFFER = 1 << 20,
    /* The pool keeps free blocks up to this fraction of a device's memory. */
    POOL_SHARE_DIVISOR = 4,
    /* How long exit waits for threads to leave a driver before it goes on regardless. */
    EXIT_PATIENCE = 2 * SECOND,

    /* ---- Queues over several devices ---- */

    /* What a transfer is expected to take. */
    TRANSFER_DELAY = 30 * MICROSECOND,
    BYTES_PER_NS = 20,
    /* Guesses for a kernel that has not been timed: its speed, in items and bytes, and how many
     * times longer than on a GPU it may take elsewhere. */
    UNKNOWN_WORK_PER_NS = 10,
    GPU_ADVANTAGE = 1024,
    /* Trying a device may risk this fraction of the time spent on the kernel so far. */
    TRIAL_SHARE_DIVISOR = 20,
    TASKS_PER_FORECAST_SAMPLE = 64,

    /* ---- Tracing ---- */

    /* Readers that a buffer remembers while a trace is on, in place of READERS_KEPT. More lists a
     * writer's dependencies more fully, and takes memory in each buffer. */
    READERS_TRACED = 1024,
    /* How long the cycle counter is trusted after a reading of the clock, the least time over which
     * its rate is measured, and the longest that a usable reading takes. */
    STOPWATCH_LIFE_TICKS = 1 << 17,
    STOPWATCH_BASELINE = 1 * MILLISECOND,
    STOPWATCH_WIDEST_TICKS = 300,
};

#endif
