// A program that knows nothing of Dagr.
#define TBB_USE_PROFILING_TOOLS 1
#include <tbb/parallel_for.h>

#include <vector>

int main()
{
    std::vector<int> values(100000);
    tbb::parallel_for(size_t{0}, values.size(), [&](size_t i) { values[i] = 1; });
    return values.back() - 1;
}
