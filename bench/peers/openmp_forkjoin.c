/* Nanoseconds to fork and join an empty `omp parallel for`. */
#include "program.h"
#include "timing.h"

enum { REGIONS = 50000 };

int main(int argc, char **argv)
{
    const int threads = parse_threads(argc, argv);

    for (int round = 0; round <= ROUNDS; round++) {
        const double start = now_ns();
        for (int region = 0; region < REGIONS; region++) {
#pragma omp parallel for num_threads(threads) schedule(static)
            for (int i = 0; i < threads; i++)
                __asm__ volatile(""); /* keeps the region from being optimised away */
        }
        if (round > 0)
            print_sample("empty parallel for", "ns", (now_ns() - start) / REGIONS);
    }
}
