/* Which memories hold each element of an array, and the transfers that add to them. All of it
 * describes the state after every task submitted so far, not the present. The lock on memory is
 * held. */
#ifndef DAGR_MEMORY_HOLDERS_H
#define DAGR_MEMORY_HOLDERS_H

#include "device/device.h"
#include "memory/array.h"

/* A box of an array, in one block of a device's memory. Pieces may overlap. */
struct piece {
    struct array *array;
    struct device *device;
    struct box box;
    size_t pitch[DAGR_MAX_RANK];
    struct block *block;
    struct ref_array users; /* the tasks that touch it, transfers too */

    size_t axis;        /* along which it is thinnest, for the array's size */
    struct span span;   /* along that, among the array's pieces with the same axis */
    struct link by_age; /* among the device's pieces; the array's home is not there */
    uint64_t needed_by; /* the serial of the last plan that used it */
    uint64_t made_by;
    struct piece *next_found;
};

struct holder {
    struct piece *piece;      /* NULL for the host */
    struct task_ref arrival;  /* the transfer that brings the elements, which tasks must follow */
    struct task_ref producer; /* what a transfer from here must follow: that, or their writers */
};

/* The state of a cell. There is always at least one. */
struct holders {
    struct holder *items;
    size_t count, capacity;
    bool zeros; /* never written, so they need not be copied */
};

struct replicas {
    struct regions *holders;
    struct span *pieces[DAGR_MAX_RANK]; /* by axis */
    bool is_scattered;  /* its boxes have been too many and too tangled to keep apart */
    struct piece *home; /* the device memory that the array wraps, or NULL */
    struct ref_array transfers;
};

extern const struct cell_type holders_cell;

struct holder *holders_find(const struct holders *holders, const struct piece *piece);
dagr_status holders_add(struct holders *holders, struct holder holder);
void holders_remove(struct holders *holders, const struct piece *piece);

/* Makes `to`, or the host, hold a box whose faces no cell straddles. */
dagr_status holders_bring(const struct plan *plan, struct array *array, const struct box *box,
                          struct piece *to);

/* Copies to the host what the piece holds: what is not there, or with `only_if_sole`, nowhere else.
 */
dagr_status holders_write_back(const struct plan *plan, struct piece *piece, bool only_if_sole);

#endif
