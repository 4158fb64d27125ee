/* dagr devices */
#include "commands.h"
#include "console.h"
#include "table.h"

#include <dagr/dagr.h>

static void add_device(struct table *table, const dagr_device_info *device)
{
    table_add(table, g_strdup(device->id));
    table_add(table, g_strdup(device->name));
    table_add(table, g_strdup(device->is_gpu ? "GPU" : "CPU"));
    table_add(table, format_count(device->compute_units));
    table_add(table, g_format_size_full(device->memory_bytes, G_FORMAT_SIZE_IEC_UNITS));
    table_add(table, g_strdup(device->takes_spirv ? "yes" : "no"));
}

int run_devices(int count, char **arguments)
{
    parse_arguments(
        count, arguments,
        &(struct usage){.operands = "", .summary = "Lists the devices that Dagr can use."});
    static const char *const headers[] = {"Device", "Name", "Kind", "Units", "Memory", "SPIR-V"};
    struct table *table = table_create(G_N_ELEMENTS(headers), 3);
    for (size_t i = 0; i < G_N_ELEMENTS(headers); i++)
        table_add(table, g_strdup(headers[i]));
    dagr_device_info device;
    for (size_t i = 0; !dagr_device_get(i, &device); i++)
        add_device(table, &device);
    table_print(table, stdout);
    table_free(table);

    static const char *const back_ends[] = {"cuda", "opencl"};
    for (size_t i = 0; i < G_N_ELEMENTS(back_ends); i++) {
        /* The message ends with the back end's name and the reason. */
        const char *why =
            dagr_device_find(back_ends[i], &device) ? strstr(dagr_last_error(), "; ") : NULL;
        if (why)
            printf("\nNo devices from %s\n", why + 2);
    }
    output_close(stdout, "-");
    return EXIT_SUCCESS;
}
