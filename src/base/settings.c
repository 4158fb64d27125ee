#include "base/settings.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>

const char *setting_text(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

dagr_status setting_number(const char *name, size_t least, size_t most, size_t *value)
{
    const char *text = setting_text(name);
    if (!text)
        return DAGR_OK;
    char *end;
    long long number = strtoll(text, &end, 10);
    if (end == text || end[strspn(end, " \t\r\n")] || number < (long long)least ||
        number > (long long)most)
        return FAIL(DAGR_ERROR_INVALID, "%s is '%s', not a whole number from %zu to %zu", name,
                    text, least, most);
    *value = (size_t)number;
    return DAGR_OK;
}
