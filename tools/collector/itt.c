#include "itt.h"

#include <string.h>

void itt_fill_table(struct itt_library *library, const struct itt_offer *offers, size_t count)
{
    for (struct itt_entry *entry = library->entries; entry->name; entry++) {
        itt_function *function = entry->absent;
        for (size_t i = 0; i < count; i++)
            function = strcmp(entry->name, offers[i].name) == 0 ? offers[i].function : function;
        *entry->function = function;
    }
}
