/* The many ways to write one matrix, and the files that must be refused. */
#include "harness.h"

#include <math.h>

#define BANNER "%%MatrixMarket matrix "
#define SYMMETRIC BANNER "coordinate real symmetric\n"
#define GENERAL BANNER "coordinate real general\n"

/*  4 -2  1
 * -2  5  0    has determinant 91.
 *  1  0  6  */
#define LOWER "3 3 5\n1 1 4\n2 1 -2\n3 1 1\n2 2 5\n3 3 6\n"
static const double determinant = 91;

struct refusal {
    const char *text, *message;
};

/* clang-format off */
#define ACCEPTS(name, text) {"accepts " name, accepts, .initial_state = (text)}
#define REFUSES(name, text, message) \
    {"refuses " name, refuses, .initial_state = &(struct refusal){text, message}}
/* clang-format on */

static const struct outcome *run_on(const char *path)
{
    return run("cholesky", "--device cpu --tile 2 %s", path);
}

static void accepts(void **state)
{
    write_fixture(*state);
    assert_factored(run_on(FIXTURE), log(determinant));
}

static void refuses(void **state)
{
    const struct refusal *refusal = *state;
    write_fixture(refusal->text);
    assert_refused(run_on(FIXTURE), 1, refusal->message);
}

static void refuses_what_is_not_text(void **state)
{
    (void)state;
    static const char utf_16[] = "\xFF\xFE%\0%\0M\0a\0t\0";
    FILE *file = create_fixture();
    fwrite(utf_16, 1, sizeof utf_16, file);
    assert_int_equal(fclose(file), 0);
    assert_refused(run_on(FIXTURE), 1, ":1: malformed file: not plain text");
}

static void refuses_what_it_cannot_read(void **state)
{
    (void)state;
    assert_refused(run_on("absent.mtx"), 1, "cannot read absent.mtx: No such file");
    assert_refused(run_on("."), 1, "cannot read .: Is a directory");
}

static const struct CMUnitTest tests[] = {
    ACCEPTS("the lower triangle", SYMMETRIC LOWER),
    ACCEPTS("either triangle, in any order",
            SYMMETRIC "3 3 5\n3 3 6\n1 2 -2\n2 2 5\n3 1 1\n1 1 4\n"),
    ACCEPTS("both triangles", GENERAL "3 3 7\n1 1 4\n2 1 -2\n3 1 1\n1 2 -2\n2 2 5\n1 3 1\n3 3 6\n"),
    ACCEPTS("a zero on one side only",
            GENERAL "3 3 8\n1 1 4\n2 1 -2\n3 1 1\n1 2 -2\n2 2 5\n1 3 1\n2 3 0\n3 3 6\n"),
    ACCEPTS("triangles that differ by rounding",
            BANNER "array real general\n3 3\n4\n-2\n1\n-2.0000000000000004\n5\n1e-17\n1\n0\n6\n"),
    ACCEPTS("a symmetric array", BANNER "array real symmetric\n3 3\n4\n-2\n1\n5\n0\n6\n"),
    ACCEPTS("a general array", BANNER "array integer general\n3 3\n4\n-2\n1\n-2\n5\n0\n1\n0\n6\n"),
    ACCEPTS("integers", BANNER "coordinate integer symmetric\n" LOWER),
    ACCEPTS("a real Hermitian matrix", BANNER "coordinate double hermitian\n" LOWER),
    ACCEPTS("any letter case", "%%matrixmarket MATRIX Coordinate REAL Symmetric\n" LOWER),
    ACCEPTS("one percent sign", "%MatrixMarket matrix coordinate real symmetric\n" LOWER),
    ACCEPTS("a byte-order mark", "\xEF\xBB\xBF" SYMMETRIC LOWER),
    ACCEPTS("CRLF", BANNER "array real symmetric\r\n3 3\r\n4\r\n-2\r\n1\r\n5\r\n0\r\n6\r\n"),
    ACCEPTS("no last newline", SYMMETRIC "3 3 5\n1 1 4\n2 1 -2\n3 1 1\n2 2 5\n3 3 6"),
    ACCEPTS("blanks and comments",
            "\n" SYMMETRIC
            "% caf\xE9\n\n 3\t3  5 \n1 1 4 % first\n%\n2 1 -2\n \n3 1 1\n2 2 5\n3 3 6\n\n% end\n"),
    ACCEPTS("every spelling of a number",
            SYMMETRIC "3 3 5\n1 1 0.4D+01\n2 1 -20d-1\n+3 01 +1.\n2 2 .5E1\n3 3 600e-2\n"),

    REFUSES("an empty file", "", "malformed file: it is empty"),
    REFUSES("CR line ends", BANNER "array real general\r1 1\r1\r", "a line ends in CR alone"),
    REFUSES("a no-break space", SYMMETRIC "1\xC2\xA0 1 1\n", ":2: malformed file: byte 0xC2"),
    REFUSES("no header", LOWER, ":1: malformed file: a Matrix Market file starts with"),
    REFUSES("a short header", BANNER "coordinate real\n" LOWER,
            ":1: malformed file: expected '%%MatrixMarket matrix FORMAT"),
    REFUSES("a vector", "%%MatrixMarket vector array real general\n", "the object is 'vector'"),
    REFUSES("an unknown format", BANNER "sparse real general\n", "the format is 'sparse'"),
    REFUSES("an unknown field", BANNER "array float general\n", "the field is 'float'"),
    REFUSES("an unknown symmetry", BANNER "array real lower\n", "the symmetry is 'lower'"),
    REFUSES("a pattern", BANNER "coordinate pattern symmetric\n", "has no values"),
    REFUSES("complex numbers", BANNER "coordinate complex hermitian\n", "only real"),

    REFUSES("no size", SYMMETRIC "% only this\n", ":2: malformed file: it ends before the size"),
    REFUSES("a short size", SYMMETRIC "3 3\n",
            ":2: malformed file: expected 'ROWS COLUMNS ENTRIES'"),
    REFUSES("a negative size", SYMMETRIC "-3 -3 1\n", "'-3' is not a valid number of rows"),
    REFUSES("a bad count", SYMMETRIC "3 3 many\n", "'many' is not a valid number of entries"),
    REFUSES("a rectangle", GENERAL "3 4 0\n", ":2: the matrix is not square"),
    REFUSES("order zero", GENERAL "0 0 0\n", ":2: the order is 0, and must be from 1"),
    REFUSES("an order past the limit", GENERAL "4294967297 4294967297 1\n1 1 1\n",
            "must be from 1 to 1000000"),
    REFUSES("an order past the memory", GENERAL "1000000 1000000 1\n1 1 1\n", "too large"),

    REFUSES("too few entries", SYMMETRIC "2 2 99999999999999\n1 1 1\n",
            ":3: malformed file: too few entries"),
    REFUSES("too many entries", SYMMETRIC LOWER "3 2 1\n", ":8: malformed file: too many entries"),
    REFUSES("a short array", BANNER "array real general\n2 2\n1\n0\n1\n", "it ends after 3 of 4"),
    REFUSES("an array in rows", BANNER "array real symmetric\n2 2\n2\n1 2\n",
            ":4: malformed file: expected 'VALUE' but found 2"),
    REFUSES("a missing value", SYMMETRIC "1 1 1\n1 1\n",
            ":3: malformed file: expected 'ROW COLUMN VALUE'"),
    REFUSES("extra fields", SYMMETRIC "1 1 1\n1 1 1 0 0 0 0\n", "but found 7 fields"),
    REFUSES("index zero", SYMMETRIC "2 2 1\n1 0 1\n",
            ":3: malformed file: column 0 is out of range"),
    REFUSES("an index past the order", SYMMETRIC "2 2 1\n3 1 1\n", "row 3 is out of range"),
    REFUSES("a fractional index", SYMMETRIC "2 2 1\n1.5 1 1\n", "'1.5' is not a valid row"),
    REFUSES("a decimal comma", SYMMETRIC "1 1 1\n1 1 2,5\n",
            ":3: malformed file: '2,5' is not a number"),
    REFUSES("a cut exponent", SYMMETRIC "1 1 1\n1 1 2.5D\n", "'2.5D' is not a number"),
    REFUSES("a NaN", SYMMETRIC "1 1 1\n1 1 NaN\n", ":3: malformed file: 'NaN' is not finite"),
    REFUSES("an infinity", SYMMETRIC "1 1 1\n1 1 inf\n", "'inf' is not finite"),
    REFUSES("an overflow", SYMMETRIC "1 1 1\n1 1 1e999\n", "'1e999' is not finite"),
    REFUSES("a fractional integer", BANNER "array integer general\n1 1\n2.5\n",
            "'2.5' is not an integer"),
    REFUSES("a duplicate", GENERAL "2 2 3\n1 1 1\n2 2 1\n1 1 1\n",
            ":5: malformed file: entry (1, 1) is a duplicate of line 3"),
    REFUSES("a mirrored duplicate", SYMMETRIC "2 2 2\n2 1 1\n1 2 1\n",
            ":4: malformed file: entry (1, 2) is a duplicate of its mirror"),

    REFUSES("skew symmetry", BANNER "coordinate real skew-symmetric\n", "not symmetric"),
    REFUSES("triangles that differ", BANNER "array real general\n2 2\n4\n1\n1.000000001\n4\n",
            ":5: the matrix is not symmetric: entry (1, 2) is 1.000000001 but (2, 1) is 1"),
    REFUSES("one triangle of a general matrix", GENERAL LOWER,
            ":4: the matrix is not symmetric: entry (2, 1) is -2 but (1, 2) is 0"),
    REFUSES("an indefinite matrix", BANNER "array real symmetric\n2 2\n1\n2\n1\n", "indefinite"),
    REFUSES("a singular matrix", BANNER "array real symmetric\n2 2\n1\n1\n1\n",
            "not positive definite"),
    REFUSES("no entries", SYMMETRIC "3 3 0\n", "not positive definite"),
    cmocka_unit_test(refuses_what_is_not_text),
    cmocka_unit_test(refuses_what_it_cannot_read),
};

int main(void)
{
    return cmocka_run_group_tests(tests, enter_temporary_folder, remove_temporary_folder);
}
