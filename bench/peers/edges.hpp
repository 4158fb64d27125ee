// Explicit edges for runtimes that do not derive them from access modes.
#ifndef BENCH_EDGES_HPP
#define BENCH_EDGES_HPP

#include <algorithm>
#include <span>
#include <vector>

#include "workload.h"

class Edges
{
public:
    explicit Edges(const struct workload &workload)
    {
        struct History {
            std::vector<uint32_t> writer; // at most one
            std::vector<uint32_t> readers;
        };
        std::vector<History> history(workload.ncells);

        for (const struct task &task : std::span(workload.tasks, workload.ntasks)) {
            for (const cell_access &access : std::span(task.access, task.count)) {
                History &past = history[access.cell];
                bool writes = access.mode & MODE_W;
                // Readers already follow the last writer, so a new writer needs only them.
                for (uint32_t p : writes && !past.readers.empty() ? past.readers : past.writer)
                    if (std::find(from.begin() + first.back(), from.end(), p) == from.end())
                        from.push_back(p);
                if (writes) {
                    past.writer = {task.id};
                    past.readers.clear();
                } else {
                    past.readers.push_back(task.id);
                }
            }
            first.push_back(from.size());
        }
    }

    std::span<const uint32_t> predecessors(uint32_t id) const
    {
        return {from.data() + first[id], from.data() + first[id + 1]};
    }

private:
    // The predecessors of task i are from[first[i]] up to from[first[i + 1]].
    std::vector<uint32_t> first{0}, from;
};

#endif
