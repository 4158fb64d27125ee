#include "trace/writer.h"

#include "base/error.h"
#include "base/settings.h"
#include "trace/file.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* It lasts until it has been stopped and every thread has let go of its writer. */
struct trace {
    struct trace_file file;
    uint32_t source;
    uint64_t run;
    _Atomic uint32_t last_key;
    struct link writers; /* those that no thread has are first */
};

atomic_uint observers;
_Atomic uint64_t trace_serial;
THREAD_LOCAL struct writer *own_writer;

static pthread_mutex_t traces_lock =
    PTHREAD_MUTEX_INITIALIZER; /* for these, and lists of writers */
static struct trace *current_trace;
static uint64_t last_trace_serial;
static pthread_key_t writer_key; /* only for its destructor */

static void lock_traces(void)
{
    pthread_mutex_lock(&traces_lock);
}

static void unlock_traces(void)
{
    pthread_mutex_unlock(&traces_lock);
}

/* Tracing may not change the program's errno, nor let a thread be cancelled with a queue locked. */
struct callers_state {
    int error, cancellation;
};

static struct callers_state shield_caller(void)
{
    struct callers_state state = {.error = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancellation);
    return state;
}

static void restore_caller(struct callers_state state)
{
    pthread_setcancelstate(state.cancellation, NULL);
    errno = state.error;
}

/* ---- Filling chunks ---- */

void record_put_text(struct record *record, const char *text, size_t length)
{
    record_put(record, length);
    for (size_t i = 0; i < length; i++)
        record_put(record, (unsigned char)text[i]);
}

enum { THREAD_NAME_SIZE = 16, LONGEST_PROGRAM_NAME = 255 };
enum { THREAD_RECORD_SIZE = 4 * NUMBER_SIZE + 2 * (THREAD_NAME_SIZE + LONGEST_PROGRAM_NAME) };

/* There must be room. */
static void introduce_thread(struct writer *writer)
{
    char name[THREAD_NAME_SIZE] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    const char *program = program_invocation_short_name;
    struct record record = {writer->at, writer->sum};
    record_put_type(&record, RECORD_THREAD, 0);
    record_put(&record, (uint64_t)gettid());
    record_put_text(&record, name, strlen(name));
    record_put_text(&record, program, strnlen(program, LONGEST_PROGRAM_NAME));
    record_commit(writer, record);
}

/* Each chunk can be read without the others. */
static void begin_chunk(struct writer *writer)
{
    writer->at = (uint8_t *)(writer->chunk + 1);
    writer->end = writer->at + TRACE_CHUNK_ROOM;
    writer->sum = checksum_start(writer->chunk);
    writer->id = writer->time = 0;
    writer->context = (struct task_context){0};
    introduce_thread(writer);
}

OUT_OF_LINE bool writer_turn_page(struct writer *writer, enum record_type type)
{
    struct trace_file *file = &writer->trace->file;
    struct callers_state caller = shield_caller();
    writer->is_stuck = writer->is_stuck || !trace_file_append(file, writer->chunk);
    restore_caller(caller);
    if (writer->is_stuck) {
        writer->end = writer->at;
        atomic_fetch_add(
            type == RECORD_TASK ? &file->header->lost_tasks : &file->header->lost_others, 1);
        return false;
    }
    writer->chunk->extent = 0;
    writer->chunk->sequence++;
    begin_chunk(writer);
    return true;
}

uint32_t writer_new_key(struct writer *writer)
{
    return ++writer->trace->last_key;
}

/* ---- Writers, with the lock held ---- */

static struct writer *create_writer(struct trace *trace)
{
    struct writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (struct writer){
        .serial = trace_serial, .trace = trace, .chunk = trace_file_map_chunk(&trace->file)};
    writer->is_stuck = !writer->chunk;
    if (writer->chunk) {
        writer->chunk->source = trace->source;
        writer->chunk->pid = (uint32_t)getpid();
        writer->chunk->run = trace->run;
        begin_chunk(writer);
    }
    return writer;
}

static void destroy_writer(struct writer *writer)
{
    if (writer->chunk)
        munmap(writer->chunk, TRACE_CHUNK_SIZE);
    free(writer);
}

/* Takes one that no thread has off the list, or returns NULL. */
static struct writer *spare_writer(struct trace *trace)
{
    if (list_is_empty(&trace->writers) ||
        CONTAINER_OF(trace->writers.next, struct writer, link)->is_taken)
        return NULL;
    return CONTAINER_OF(list_pop(&trace->writers), struct writer, link);
}

static struct writer *take_writer(struct trace *trace)
{
    struct writer *writer = spare_writer(trace);
    if (writer) {
        if (writer->end - writer->at >= THREAD_RECORD_SIZE)
            introduce_thread(writer);
        else
            writer_turn_page(writer, RECORD_THREAD);
    } else if (!(writer = create_writer(trace))) {
        return NULL;
    }
    writer->is_taken = true;
    list_append(&trace->writers, &writer->link);
    return writer;
}

/* Frees what is not in use of a trace that has been stopped. */
static void clear_up(struct trace *trace)
{
    for (struct writer *writer; (writer = spare_writer(trace));)
        destroy_writer(writer);
    if (list_is_empty(&trace->writers)) {
        trace_file_close(&trace->file);
        free(trace);
    }
}

static void give_writer_back(void)
{
    struct writer *writer = own_writer;
    own_writer = NULL;
    if (!writer)
        return;
    writer->is_taken = false;
    list_remove(&writer->link);
    list_append(writer->trace->writers.next, &writer->link); /* which puts it first */
    if (writer->trace != current_trace)
        clear_up(writer->trace);
}

OUT_OF_LINE struct writer *writer_renew(void)
{
    if (!own_writer && !trace_serial)
        return NULL;
    struct callers_state caller = shield_caller();
    lock_traces();
    give_writer_back();
    own_writer = current_trace ? take_writer(current_trace) : NULL;
    pthread_setspecific(writer_key, own_writer);
    unlock_traces();
    restore_caller(caller);
    return own_writer;
}

/* ---- Threads that end, and processes that begin ---- */

static void leave_trace(void *writer)
{
    (void)writer;
    lock_traces();
    give_writer_back();
    unlock_traces();
}

static void become_a_source(struct trace *trace)
{
    trace->source = ++trace->file.header->last_source;
    trace->last_key = 0;
    trace_serial = ++last_trace_serial;
}

/* The chunks that the child has mapped are still the parent's. */
static void trace_child_apart(void)
{
    give_writer_back();
    if (current_trace) {
        for (struct link *link; (link = list_pop(&current_trace->writers));)
            destroy_writer(CONTAINER_OF(link, struct writer, link));
        become_a_source(current_trace);
    }
    unlock_traces();
}

static void watch_threads_and_forks(void)
{
    pthread_key_create(&writer_key, leave_trace);
    pthread_atfork(lock_traces, unlock_traces, trace_child_apart);
}

/* ---- Starting and stopping ---- */

static void replace_trace(struct trace *trace)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_threads_and_forks);
    struct callers_state caller = shield_caller();
    lock_traces();
    give_writer_back();
    if (current_trace)
        clear_up(current_trace);
    current_trace = trace;
    if (trace) {
        become_a_source(trace);
        observers |= OBSERVER_TRACE;
    } else {
        trace_serial = 0;
        observers &= ~(unsigned)OBSERVER_TRACE;
    }
    unlock_traces();
    restore_caller(caller);
}

dagr_status trace_start(const char *path)
{
    struct trace *trace = calloc(1, sizeof *trace);
    dagr_status status = trace ? trace_file_open(&trace->file, path) : OUT_OF_MEMORY();
    if (status) {
        free(trace);
        return status;
    }
    /* An address, which exec chooses afresh. Dagr and the collector agree on it for their first. */
    static _Atomic uint64_t traces_started;
    trace->run = getauxval(AT_RANDOM) + (traces_started++ << 48);
    list_init(&trace->writers);
    replace_trace(trace);
    return DAGR_OK;
}

void trace_stop(void)
{
    replace_trace(NULL);
}

dagr_status trace_start_from_setting(void)
{
    static atomic_bool obeyed;
    const char *path = setting_text("DAGR_TRACE");
    if (!path || atomic_exchange(&obeyed, true) || trace_is_on())
        return DAGR_OK;
    dagr_status status = trace_start(path);
    if (status == DAGR_ERROR_LIMIT) {
        fprintf(stderr, "dagr: going on without a trace: %s\n", dagr_last_error());
        return DAGR_OK;
    }
    obeyed = !status;
    return status ? FAIL(status, "DAGR_TRACE: %s", dagr_last_error()) : DAGR_OK;
}
