/* Heat spreading through a plate whose rows are shared out among several devices.
 *
 *     heat [--devices D,D,...] [--width W] [--height H] [--steps S]
 *
 * Nothing here exchanges halos. Each task names the rows that it reads, and Dagr moves those that
 * another device wrote. */
#include "parse.h"

#include <dagr/dagr.h>

#include <err.h>
#include <getopt.h>
#include <stdio.h>

enum { MAX_DEVICES = 64, MAX_COUNT = 1000000, EXIT_USAGE = 2 };

/* After these, each device holds its rows of both the grid that is read and the one written. */
enum { SETTLING_STEPS = 2 };

/* A grid has `height` rows that change, between two that do not. Its sides are insulated. */
struct problem {
    size_t width, height, steps;
    const char *devices[MAX_DEVICES];
    size_t device_count;
};

static void check(dagr_status status)
{
    if (status != DAGR_OK)
        errx(EXIT_FAILURE, "%s", dagr_last_error());
}

/* ---- The kernel ------------------------------------------------------------------------------ */

/* Every device adds in this order and multiplies last, so all round alike. */
static float diffuse_cell(const float *above, const float *row, const float *below, size_t x,
                          size_t width)
{
    const float left = row[x > 0 ? x - 1 : x], right = row[x + 1 < width ? x + 1 : x];
    return (left + row[x] + right + above[x] + below[x]) * 0.2f;
}

static int diffuse(const dagr_chunk *chunk)
{
    const uint64_t width = *(const uint64_t *)chunk->arg[0],
                   rows = *(const uint64_t *)chunk->arg[1];
    const float *top = chunk->arg[2], *bottom = chunk->arg[3], *in = chunk->arg[4];
    float *out = chunk->arg[5];
    const size_t in_pitch = dagr_chunk_pitch(chunk, 4, 1),
                 out_pitch = dagr_chunk_pitch(chunk, 5, 1);
    for (size_t y = chunk->begin[1]; y < chunk->end[1]; y++) {
        const float *row = in + y * in_pitch;
        const float *above = y > 0 ? row - in_pitch : top;
        const float *below = y + 1 < rows ? row + in_pitch : bottom;
        for (size_t x = chunk->begin[0]; x < chunk->end[0]; x++)
            out[x + y * out_pitch] = diffuse_cell(above, row, below, x, width);
    }
    return 0;
}

/* CUDA C and OpenCL C differ only in how they spell these. */
#define DEVICE_CODE(kernel, global, uint64, x, y)                                                  \
    kernel " void diffuse(" uint64 " width, " uint64 " rows,\n"                                    \
           "    " global " const float *top, " global " const float *bottom,\n"                    \
           "    " global " const float *in, " global " float *out,\n"                              \
           "    " uint64 " in_pitch, " uint64 " out_pitch)\n"                                      \
           "{\n"                                                                                   \
           "    size_t x = " x ", y = " y ", i = x + y * in_pitch;\n"                              \
           "    float left = in[x > 0 ? i - 1 : i], right = in[x + 1 < width ? i + 1 : i];\n"      \
           "    float above = y > 0 ? in[i - in_pitch] : top[x];\n"                                \
           "    float below = y + 1 < rows ? in[i + in_pitch] : bottom[x];\n"                      \
           "    out[x + y * out_pitch] = (left + in[i] + right + above + below) * 0.2f;\n"         \
           "}\n"

static const dagr_kernel_desc diffuse_desc = {
    .name = "diffuse",
    .cpu = diffuse,
    .cuda_source = DEVICE_CODE("extern \"C\" __global__", "", "size_t",
                               "blockIdx.x * blockDim.x + threadIdx.x",
                               "blockIdx.y * blockDim.y + threadIdx.y"),
    .opencl_source =
        DEVICE_CODE("kernel", "global", "ulong", "get_global_id(0)", "get_global_id(1)"),
};

/* ---- With Dagr ------------------------------------------------------------------------------- */

struct simulation {
    const struct problem *problem;
    dagr_runtime *runtime;
    dagr_kernel *kernel;
    dagr_queue *queues[MAX_DEVICES];
    dagr_buffer *grids[2]; /* step s reads grids[s % 2] and writes the other */
};

/* The rows on either side are arguments of their own. A device then keeps its strip as the same
 * box whether it reads or writes it, and never has to copy it. */
static void submit_strip(const struct simulation *simulation, size_t step, size_t device)
{
    const struct problem *problem = simulation->problem;
    const uint64_t width = problem->width;
    const uint64_t first = 1 + problem->height * device / problem->device_count;
    const uint64_t rows = 1 + problem->height * (device + 1) / problem->device_count - first;
    const dagr_box strip = {.offset = {0, first}, .shape = DAGR_SHAPE(width, rows)};
    const dagr_box top = {.offset = {0, first - 1}, .shape = DAGR_SHAPE(width, 1)};
    const dagr_box bottom = {.offset = {0, first + rows}, .shape = DAGR_SHAPE(width, 1)};
    dagr_buffer *in = simulation->grids[step % 2], *out = simulation->grids[1 - step % 2];

    const dagr_task task = {
        .kernel = simulation->kernel,
        .range = strip.shape,
        DAGR_ARGS(DAGR_VALUE(width), DAGR_VALUE(rows), dagr_boxed(dagr_read(in), &top),
                  dagr_boxed(dagr_read(in), &bottom), dagr_boxed(dagr_read(in), &strip),
                  dagr_boxed(dagr_overwrite(out), &strip), dagr_boxed(dagr_pitch(in, 1), &strip),
                  dagr_boxed(dagr_pitch(out, 1), &strip)),
    };
    check(dagr_submit(simulation->queues[device], &task, NULL));
}

/* Returns the runtime's totals once the steps are done. */
static dagr_stats run_steps(const struct simulation *simulation, size_t begin, size_t end)
{
    const size_t devices = simulation->problem->device_count;
    for (size_t step = begin; step < end; step++)
        for (size_t device = 0; device < devices; device++)
            submit_strip(simulation, step, device);
    for (size_t device = 0; device < devices; device++)
        check(dagr_queue_wait(simulation->queues[device]));
    dagr_stats stats;
    check(dagr_runtime_stats(simulation->runtime, &stats));
    return stats;
}

static void print_traffic(const dagr_stats *before, const dagr_stats *after, size_t steps)
{
    const struct {
        const char *name;
        uint64_t bytes;
    } routes[] = {
        {"uploaded", after->bytes_uploaded - before->bytes_uploaded},
        {"downloaded", after->bytes_downloaded - before->bytes_downloaded},
        {"between_devices", after->bytes_between_devices - before->bytes_between_devices},
        {"within_devices", after->bytes_within_devices - before->bytes_within_devices},
    };
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++)
        printf("bytes_%s_per_step: %.15g\n", routes[i].name,
               (double)routes[i].bytes / (double)steps);
}

static void simulate(const struct problem *problem, float *grids[2])
{
    struct simulation simulation = {.problem = problem};
    check(dagr_runtime_create(NULL, &simulation.runtime));
    check(dagr_kernel_create(simulation.runtime, &diffuse_desc, &simulation.kernel));
    for (size_t i = 0; i < problem->device_count; i++) {
        const dagr_queue_desc desc = {.device = problem->devices[i]};
        check(dagr_queue_create(simulation.runtime, &desc, &simulation.queues[i]));
    }
    for (size_t i = 0; i < problem->device_count; i++) {
        dagr_device_info device;
        check(dagr_queue_device(simulation.queues[i], &device));
        printf("device_%zu: %s (%s)\n", i, device.id, device.name);
    }
    for (size_t i = 0; i < 2; i++) {
        const dagr_buffer_desc desc = {
            .name = i ? "odd grid" : "even grid",
            .host = grids[i],
            .element_size = sizeof(float),
            .shape = DAGR_SHAPE(problem->width, problem->height + 2),
        };
        check(dagr_buffer_create(simulation.runtime, &desc, &simulation.grids[i]));
    }

    const size_t settling = problem->steps < SETTLING_STEPS ? problem->steps : SETTLING_STEPS;
    const dagr_stats settled = run_steps(&simulation, 0, settling);
    const dagr_stats finished = run_steps(&simulation, settling, problem->steps);
    if (problem->steps > settling)
        print_traffic(&settled, &finished, problem->steps - settling);
    check(dagr_runtime_destroy(simulation.runtime)); /* brings the strips back into the grids */
}

/* ---- Without it ------------------------------------------------------------------------------ */

static void simulate_serially(const struct problem *problem, float *grids[2])
{
    const size_t width = problem->width;
    for (size_t step = 0; step < problem->steps; step++) {
        for (size_t y = 1; y <= problem->height; y++) {
            const float *row = grids[step % 2] + y * width;
            float *out = grids[1 - step % 2] + y * width;
            for (size_t x = 0; x < width; x++)
                out[x] = diffuse_cell(row - width, row, row + width, x, width);
        }
    }
}

/* ---- The program ----------------------------------------------------------------------------- */

/* Uneven everywhere, so that a row that is stale or misplaced changes the result. */
static float *create_grid(size_t cells)
{
    float *grid = calloc(cells, sizeof *grid);
    if (!grid)
        errx(EXIT_FAILURE, "out of memory");
    for (size_t i = 0; i < cells; i++)
        grid[i] = (float)(1 + i * i % 1009);
    return grid;
}

static size_t parse_option_count(const char *option, const char *text)
{
    size_t count;
    if (!parse_count(text, &count) || count < 1 || count > MAX_COUNT)
        errx(EXIT_USAGE, "%s takes a whole number from 1 to %d, not '%s'", option, MAX_COUNT, text);
    return count;
}

static void choose_devices(struct problem *problem, char *list)
{
    static const char *const preferred[] = {"gpu:0", "gpu:1", "cpu", "opencl"};
    dagr_device_info device;
    for (size_t i = 0; !list && i < sizeof preferred / sizeof *preferred; i++)
        if (problem->device_count < 2 && dagr_device_find(preferred[i], &device) == DAGR_OK)
            problem->devices[problem->device_count++] = device.id;

    while (list) {
        if (problem->device_count == MAX_DEVICES)
            errx(EXIT_USAGE, "--devices takes up to %d devices", MAX_DEVICES);
        problem->devices[problem->device_count++] = strsep(&list, ",");
    }
}

static struct problem parse_options(int argc, char **argv)
{
    static const char usage[] =
        "usage: heat [--devices D,D,...] [--width W] [--height H] [--steps S]";
    static const struct option known[] = {
        {"devices", required_argument, NULL, 'd'}, {"width", required_argument, NULL, 'x'},
        {"height", required_argument, NULL, 'y'},  {"steps", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    struct problem problem = {.width = 1024, .height = 1024, .steps = 100};
    char *devices = NULL;
    for (int letter; (letter = getopt_long(argc, argv, "-h", known, NULL)) != -1;) {
        switch (letter) {
        case 'd':
            devices = optarg;
            break;
        case 'x':
            problem.width = parse_option_count("--width", optarg);
            break;
        case 'y':
            problem.height = parse_option_count("--height", optarg);
            break;
        case 's':
            problem.steps = parse_option_count("--steps", optarg);
            break;
        case 'h':
            puts(usage);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "%s", usage);
        }
    }
    choose_devices(&problem, devices);
    return problem;
}

int main(int argc, char **argv)
{
    const struct problem problem = parse_options(argc, argv);
    const size_t cells = problem.width * (problem.height + 2), last = problem.steps % 2;
    float *grids[] = {create_grid(cells), create_grid(cells)};
    float *serial[] = {create_grid(cells), create_grid(cells)};
    simulate(&problem, grids);
    simulate_serially(&problem, serial);

    double checksum = 0, serial_checksum = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < cells; i++) {
        checksum += grids[last][i];
        serial_checksum += serial[last][i];
        wrong += grids[last][i] != serial[last][i];
    }
    printf("width: %zu\nheight: %zu\nsteps: %zu\n", problem.width, problem.height, problem.steps);
    printf("checksum: %.17g\nserial_checksum: %.17g\nwrong: %zu\n", checksum, serial_checksum,
           wrong);
    for (size_t i = 0; i < 2; i++) {
        free(grids[i]);
        free(serial[i]);
    }
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
