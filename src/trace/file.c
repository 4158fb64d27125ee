#include "trace/file.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* In this file, an int is 0 or an errno. */

/* Passing the limit on file sizes would raise a signal that kills the program. */
static int check_size_limit(off_t size)
{
    struct rlimit limit;
    return !getrlimit(RLIMIT_FSIZE, &limit) && (rlim_t)size > limit.rlim_cur ? EFBIG : 0;
}

static int write_fully(int descriptor, const void *bytes, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written =
            pwrite(descriptor, (const char *)bytes + done, size - done, offset + (off_t)done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

/* ---- Opening ---- */

static dagr_status refuse_file(const char *path, int error)
{
    bool is_full = error == ENOSPC || error == EDQUOT || error == EFBIG;
    return FAIL(is_full ? DAGR_ERROR_LIMIT : DAGR_ERROR_INVALID, "cannot write the trace '%s': %s",
                path, strerror(error));
}

static dagr_status write_or_check_header(struct trace_file *file, const char *path)
{
    struct stat status;
    if (fstat(file->descriptor, &status))
        return refuse_file(path, errno);
    if (!S_ISREG(status.st_mode))
        return FAIL(DAGR_ERROR_INVALID, "cannot write the trace '%s': it is not a regular file",
                    path);
    file->device = status.st_dev;
    file->inode = status.st_ino;

    struct trace_header header = {.magic = TRACE_MAGIC, .version = TRACE_VERSION};
    if (!status.st_size) {
        int error = check_size_limit(sizeof header);
        error = error ? error : write_fully(file->descriptor, &header, sizeof header, 0);
        return error ? refuse_file(path, error) : DAGR_OK;
    }
    if (pread(file->descriptor, &header, sizeof header, 0) != sizeof header ||
        memcmp(header.magic, TRACE_MAGIC, sizeof header.magic) != 0 ||
        header.version != TRACE_VERSION)
        return FAIL(DAGR_ERROR_INVALID,
                    "cannot add to '%s': it exists, and is not a trace of format version %d", path,
                    TRACE_VERSION);
    return DAGR_OK;
}

static void *map_file(const struct trace_file *file, size_t size, off_t offset)
{
    void *mapped = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, offset);
    return mapped == MAP_FAILED ? NULL : mapped;
}

/* With a standard stream closed, the program's output would otherwise go into the trace. */
static int open_above_streams(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int above = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return above;
}

dagr_status trace_file_open(struct trace_file *file, const char *path)
{
    file->descriptor = open_above_streams(path);
    if (file->descriptor < 0)
        return refuse_file(path, errno);
    /* Of processes that start together, only one may find the file empty. */
    while (flock(file->descriptor, LOCK_EX) && errno == EINTR)
        continue;
    dagr_status status = write_or_check_header(file, path);
    flock(file->descriptor, LOCK_UN);
    if (!status && !(file->header = map_file(file, sizeof *file->header, 0)))
        status = refuse_file(path, errno);
    if (status)
        close(file->descriptor);
    return status;
}

/* A program that closes every descriptor may have given the number to a file of its own. */
static bool is_still_open(const struct trace_file *file)
{
    struct stat status;
    return !fstat(file->descriptor, &status) && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

void trace_file_close(struct trace_file *file)
{
    if (is_still_open(file))
        close(file->descriptor);
    munmap(file->header, sizeof *file->header);
}

/* ---- Chunks ---- */

static int take_chunk(struct trace_file *file, off_t *offset)
{
    if (!is_still_open(file))
        return EBADF;
    *offset = (off_t)++file->header->last_chunk * TRACE_CHUNK_SIZE;
    return check_size_limit(*offset + TRACE_CHUNK_SIZE);
}

static bool note_error(struct trace_file *file, int error)
{
    if (error)
        file->header->error = (uint32_t)error;
    return error;
}

struct chunk_header *trace_file_map_chunk(struct trace_file *file)
{
    off_t offset;
    int error = take_chunk(file, &offset);
    /* Without its blocks, a store to the mapping would raise a signal once the disk was full. */
    if (!error)
        while ((error = posix_fallocate(file->descriptor, offset, TRACE_CHUNK_SIZE)) == EINTR)
            continue;
    if (note_error(file, error))
        return NULL;
    struct chunk_header *chunk = map_file(file, TRACE_CHUNK_SIZE, offset);
    if (chunk)
        chunk->home = (uint32_t)(offset / TRACE_CHUNK_SIZE);
    else
        note_error(file, errno);
    return chunk;
}

bool trace_file_append(struct trace_file *file, const struct chunk_header *chunk)
{
    off_t offset;
    int error = take_chunk(file, &offset);
    error = error ? error : write_fully(file->descriptor, chunk, TRACE_CHUNK_SIZE, offset);
    return !note_error(file, error);
}
