#include "base/settings.h"

#include "base/error.h"

#include <ctype.h>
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

dagr_status setting_bytes(const char *name, uint64_t *value)
{
    const char *text = setting_text(name);
    if (!text)
        return DAGR_OK;
    static const char units[] = "KMG";
    char *end;
    long long number = strtoll(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    end += unit != NULL;
    if (number <= 0 || number >= INT64_MAX >> shift || end[strspn(end, " \t\r\n")])
        return FAIL(DAGR_ERROR_INVALID,
                    "%s is '%s', not a number of bytes with an optional K, M or G", name, text);
    *value = (uint64_t)number << shift;
    return DAGR_OK;
}
