#include "support/check.h"

#include "support/fixture.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Atomic uint64_t seeds_running[4];

void print_safely(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

void print_seeds(void)
{
    for (size_t i = 0; i < LENGTH(seeds_running); i++) {
        char text[24] = {[22] = '\n'}, *digits = &text[22];
        for (uint64_t seed = seeds_running[i]; seed > 0; seed /= 10)
            *--digits = (char)('0' + seed % 10);
        if (*digits != '\n') {
            print_safely("Running seed ");
            print_safely(digits);
        }
    }
}

void fail_at(place at, const char *format, ...)
{
    /* cmocka's own messages are lost when they come from another thread or a child process. */
    char message[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "%s:%d: %s\n", at.file, at.line, message);
    print_seeds();
    _fail(at.file, at.line);
    abort();
}

void check_status(place at, dagr_status actual, dagr_status expected, const char *message_part)
{
    if (actual != expected)
        fail_at(at, "expected %s, got %s: %s", dagr_status_name(expected), dagr_status_name(actual),
                actual == DAGR_OK ? "no error" : dagr_last_error());
    if (message_part)
        check_contains(at, dagr_last_error(), message_part);
}

void check_contains(place at, const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_at(at, "\"%s\" is missing from \"%s\"", part, text);
}

void check_at_most(place at, const char *claim, uint64_t lesser, uint64_t greater)
{
    if (lesser > greater)
        fail_at(at, "not %s: %" PRIu64 " exceeds %" PRIu64 " by %" PRIu64, claim, lesser, greater,
                lesser - greater);
}

void check_held(place at, dagr_event *event)
{
    check_status(at, dagr_event_wait_for(event, GRACE_NS), DAGR_ERROR_TIMEOUT, NULL);
    if (state_of(event) != DAGR_EVENT_PENDING)
        fail_at(at, "the task has started");
}

void check_sequence(place at, const uint32_t *words, size_t count, uint32_t first, uint32_t step)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t expected = first + (uint32_t)i * step;
        if (words[i] != expected)
            fail_at(at, "word %zu is %" PRIu32 ", not %" PRIu32, i, words[i], expected);
    }
}

void check_words(place at, dagr_buffer *buffer, uint32_t first, uint32_t step)
{
    dagr_mapping mapping;
    check_status(at, dagr_map(dagr_read(buffer), &mapping), DAGR_OK, NULL);
    size_t count = 1;
    for (size_t d = 0; d < mapping.shape.rank; d++)
        count *= mapping.shape.extent[d];
    check_sequence(at, mapping.data, count, first, step);
    assert_ok(dagr_unmap(&mapping));
}

void check_words_moved(place at, dagr_queue *queue, uint64_t uploaded, uint64_t downloaded)
{
    check_status(at, dagr_queue_wait(queue), DAGR_OK, NULL);
    const dagr_stats stats = stats_now();
    const uint64_t up = uploaded * sizeof(uint32_t), down = downloaded * sizeof(uint32_t);
    if (stats.bytes_uploaded != up || stats.bytes_downloaded != down)
        fail_at(at, "%" PRIu64 " bytes went up and %" PRIu64 " down, not %" PRIu64 " and %" PRIu64,
                stats.bytes_uploaded, stats.bytes_downloaded, up, down);
}

dagr_event_state state_of(const dagr_event *event)
{
    dagr_event_state state;
    assert_ok(dagr_event_status(event, &state));
    return state;
}

uint64_t time_of(dagr_event *event, dagr_time which)
{
    uint64_t ns;
    assert_ok(dagr_event_time(event, which, &ns));
    return ns;
}

uint32_t first_word(dagr_buffer *buffer)
{
    dagr_mapping mapping;
    assert_ok(dagr_map(dagr_read(buffer), &mapping));
    const uint32_t word = *(const uint32_t *)mapping.data;
    assert_ok(dagr_unmap(&mapping));
    return word;
}

dagr_status status_of_reading(dagr_buffer *buffer)
{
    dagr_mapping mapping;
    const dagr_status status = dagr_map(dagr_read(buffer), &mapping);
    if (status == DAGR_OK)
        assert_ok(dagr_unmap(&mapping));
    return status;
}
