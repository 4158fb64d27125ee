/* One-way cache-line latency, in nanoseconds, between the first two CPUs of the affinity mask.
 * Every fine-grained result depends on it, and in a virtual machine it can change between runs. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "program.h"
#include "timing.h"

enum { RALLIES = 21, HOPS = 10000 };

struct player {
    int side; /* 0 makes the even hops, 1 the odd */
    int cpu;
    double ns[RALLIES];
};

static atomic_int next_hop;

static void pin_to(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    if (sched_setaffinity(0, sizeof set, &set) != 0)
        fail("pingpong", "cannot pin a thread");
}

static int allowed_cpu_after(int previous)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int cpu = previous + 1; cpu < CPU_SETSIZE; cpu++)
            if (CPU_ISSET(cpu, &allowed))
                return cpu;
    fail("pingpong", "needs two CPUs");
}

static void *play(void *argument)
{
    struct player *player = argument;
    pin_to(player->cpu);

    for (int rally = 0; rally < RALLIES; rally++) {
        const double start = now_ns();
        for (int hop = rally * HOPS + player->side; hop < (rally + 1) * HOPS; hop += 2) {
            /* The acquire pairs with the other player's release. */
            while (atomic_load_explicit(&next_hop, memory_order_acquire) != hop)
                continue;
            atomic_store_explicit(&next_hop, hop + 1, memory_order_release);
        }
        player->ns[rally] = (now_ns() - start) / HOPS;
    }
    return NULL;
}

int main(void)
{
    struct player first = {.side = 0, .cpu = allowed_cpu_after(-1)};
    struct player second = {.side = 1, .cpu = allowed_cpu_after(first.cpu)};

    pthread_t thread;
    if (pthread_create(&thread, NULL, play, &second) != 0)
        fail("pingpong", "cannot start a thread");
    play(&first);
    pthread_join(thread, NULL);
    print_sample("core to core", "ns", median(first.ns, RALLIES));
}
