#include "trace/label.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t labels_lock = PTHREAD_MUTEX_INITIALIZER;
static void *interned_labels;

static void lock_labels(void)
{
    pthread_mutex_lock(&labels_lock);
}

static void unlock_labels(void)
{
    pthread_mutex_unlock(&labels_lock);
}

__attribute__((constructor)) static void keep_labels_across_fork(void)
{
    pthread_atfork(lock_labels, unlock_labels, unlock_labels);
}

static int compare_labels(const void *a_label, const void *b_label)
{
    const struct label *a = a_label, *b = b_label;
    uintptr_t a_parent = (uintptr_t)a->parent, b_parent = (uintptr_t)b->parent;
    return a_parent != b_parent ? (a_parent > b_parent) - (a_parent < b_parent)
                                : strcmp(a->text, b->text);
}

static struct label *add_label(struct label *parent, const char *text)
{
    size_t size = strlen(text) + 1;
    struct label *label = malloc(sizeof *label + size);
    if (!label)
        return NULL;
    *label = (struct label){
        .text = memcpy(label + 1, text, size), .parent = parent, .number = label_depth(parent) + 1};
    if (tsearch(label, &interned_labels, compare_labels))
        return label;
    free(label);
    return NULL;
}

struct label *label_intern(struct label *parent, const char *text)
{
    lock_labels();
    struct label **found =
        tfind(&(struct label){.text = text, .parent = parent}, &interned_labels, compare_labels);
    struct label *label = found ? *found : add_label(parent, text);
    unlock_labels();
    return label;
}
