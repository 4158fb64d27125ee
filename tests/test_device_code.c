/* Building device code from each form, and checking a task against it. */
#include "support/cuda.h"
#include "support/support.h"

#define ADD_SOURCE "KERNEL add(u32 amount, GLOBAL u32 *words) { words[INDEX(0, x)] += amount; }"

static const char add_ptx[] = ".version 7.0\n"
                              ".target sm_52\n"
                              ".address_size 64\n"
                              ".visible .entry add_words(.param .u32 amount, .param .u64 words)\n"
                              "{\n"
                              "    .reg .u32 %block, %width, %thread, %index, %word, %amount;\n"
                              "    .reg .u64 %base, %address;\n"
                              "    mov.u32 %block, %ctaid.x;\n"
                              "    mov.u32 %width, %ntid.x;\n"
                              "    mov.u32 %thread, %tid.x;\n"
                              "    mad.lo.u32 %index, %block, %width, %thread;\n"
                              "    ld.param.u64 %base, [words];\n"
                              "    ld.param.u32 %amount, [amount];\n"
                              "    mad.wide.u32 %address, %index, 4, %base;\n"
                              "    ld.u32 %word, [%address];\n"
                              "    add.u32 %word, %word, %amount;\n"
                              "    st.u32 [%address], %word;\n"
                              "    ret;\n"
                              "}\n";

static const unsigned char add_spirv[] = {
#include "add_spirv.inc"
};

/* The kernel adds its first argument to each word of its second, and takes nothing else. */
static void assert_adds(dagr_kernel *kernel)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    assert_invalid(TRY(test.queue, .kernel = kernel, DAGR_ARGS(WORD(5))), "add");
    kernels.add = kernel;
    POST(test.queue, ADD(x, 5));
    assert_words(x, 5, 1);
}

/* The first submit reports a failed build just as dagr_kernel_build does. */
static void assert_does_not_build(dagr_kernel *kernel, const char *log_part)
{
    assert_error(dagr_kernel_build(kernel, test.queue), DAGR_ERROR_BUILD, log_part);
    assert_error(TRY(test.queue, .kernel = kernel), DAGR_ERROR_BUILD, log_part);
    assert_contains(dagr_last_error(), "broken");
    assert_ok(dagr_queue_wait(test.queue));
}

static void source_is_built_with_its_options_under_its_entry_name(void)
{
    const char *options = "-DPLUS=+=  -DNAME=plus";
    dagr_kernel *kernel = KERNEL(
            .name = "add", .entry = "plus", .cuda_options = options, .opencl_options = options,
            DEVICE_CODE(
                "KERNEL NAME(u32 amount, GLOBAL u32 *words) { words[INDEX(0, x)] PLUS amount; }"));
    assert_ok(dagr_kernel_build(kernel, test.queue));
    assert_ok(dagr_kernel_build(kernel, test.queue));
    assert_adds(kernel);
}

static void ptx_runs(void)
{
    assert_adds(KERNEL(.name = "add_words", .cuda_ptx = add_ptx));
}

static void a_cubin_runs(void)
{
    size_t size;
    const void *cubin = cuda_compile_cubin(CUDA_PRELUDE ADD_SOURCE, &size);
    assert_adds(KERNEL(.name = "add", .cuda_cubin = cubin, .cuda_cubin_size = size));
}

static void spirv_runs_where_the_device_takes_it(void)
{
    dagr_kernel *kernel =
        KERNEL(.name = "add", .opencl_spirv = add_spirv, .opencl_spirv_size = sizeof add_spirv);
    if (!test.device.takes_spirv) {
        assert_error(dagr_kernel_build(kernel, test.queue), DAGR_ERROR_UNSUPPORTED, "SPIR-V");
        skip_because("the device does not take SPIR-V");
    }
    assert_adds(kernel);
}

static void a_failed_build_gives_the_compilers_log(void)
{
    assert_does_not_build(KERNEL(.name = "broken", DEVICE_CODE("KERNEL broken() { gremlin = 1; }")),
                          "gremlin");
}

static void a_missing_entry_is_a_failed_build(void)
{
    assert_does_not_build(KERNEL(.name = "broken", .entry = "absent", DEVICE_CODE(ADD_SOURCE)),
                          "absent");
}

static void bad_ptx_or_a_bad_cubin_is_a_failed_build(void)
{
    static const char zeros[256];
    assert_does_not_build(KERNEL(.name = "broken", .cuda_ptx = ".version 7.0\n.target sm_52\n"
                                                               ".entry broken() { gremlin; }\n"),
                          "gremlin");
    assert_does_not_build(
        KERNEL(.name = "broken", .cuda_cubin = zeros, .cuda_cubin_size = sizeof zeros), NULL);
}

#define assert_add_refuses(...)                                                                    \
    assert_invalid(TRY(test.queue, .kernel = kernels.add, __VA_ARGS__), "add")

static void arguments_that_do_not_match_the_parameters_are_refused_at_submit(void)
{
    dagr_buffer *x = wrap_words("x", counting_words(0));
    assert_add_refuses(.arg_count = 0);
    assert_add_refuses(DAGR_ARGS(WORD(1), dagr_update(x), WORD(1)));
    assert_add_refuses(DAGR_ARGS(WORD(1), dagr_update(make_token())));
    assert_add_refuses(DAGR_ARGS(DAGR_VALUE((uint64_t)1), dagr_update(x)));
    assert_add_refuses(DAGR_ARGS(DAGR_VALUE((uint16_t)1), dagr_update(x)));
    assert_add_refuses(DAGR_ARGS(dagr_pitch(x, 0), dagr_update(x)));
    assert_add_refuses(DAGR_ARGS(dagr_read(x), dagr_update(x)));
    assert_add_refuses(DAGR_ARGS(WORD(1), WORD(1)));
    assert_ok(dagr_queue_wait(test.queue));
    assert_words(x, 0, 1);
}

/* CUDA knows only the sizes of parameters, and takes a device pointer by value. */
static void a_value_and_a_buffer_of_one_size_are_told_apart(void)
{
    dagr_buffer *x = make_words("x");
    assert_add_refuses(DAGR_ARGS(WORD(1), DAGR_VALUE((uint64_t)1)));
    assert_invalid(TRY(test.queue, .kernel = kernels.stamp,
                       DAGR_ARGS(dagr_read(x), dagr_pitch(x, 0), dagr_update(x))),
                   "stamp");
}

static void values_of_any_size_reach_device_code_and_tokens_take_no_parameter(void)
{
    dagr_kernel *kernel =
        KERNEL(.name = "gather",
               DEVICE_CODE(
                   "typedef struct { u32 word[25]; } block;\n"
                   "KERNEL gather(char c, block b, u64 wide, GLOBAL u32 *empty, GLOBAL u32 *out)\n"
                   "{ *out = c + b.word[24] + (u32)(wide >> 40); }"));
    dagr_buffer *token = make_token(), *out = make_words("out");
    POST(test.queue, .kernel = kernel,
         DAGR_ARGS(dagr_read(token), DAGR_VALUE((char)1),
                   dagr_value(counting_words(6), 25 * sizeof(uint32_t)), dagr_update(token),
                   DAGR_VALUE((uint64_t)200 << 40), dagr_read(BUFFER(.shape = DAGR_SHAPE(0))),
                   dagr_update(out)));
    assert_int_equal(first_word(out), 231);
}

static void a_group_too_large_for_the_device_is_refused_at_submit(void)
{
    assert_error(
        TRY(test.queue, NOTHING, .range = DAGR_SHAPE(512, 512), .group = DAGR_SHAPE(512, 512)),
        DAGR_ERROR_LIMIT, "nothing");
}

int main(int argc, char **argv)
{
    const test_case cases[] = {
        TEST(DEVICES, source_is_built_with_its_options_under_its_entry_name),
        TEST(CUDA, ptx_runs),
        TEST(CUDA, a_cubin_runs),
        TEST(OPENCL, spirv_runs_where_the_device_takes_it),
        TEST(DEVICES, a_failed_build_gives_the_compilers_log),
        TEST(DEVICES, a_missing_entry_is_a_failed_build),
        TEST(CUDA, bad_ptx_or_a_bad_cubin_is_a_failed_build),
        TEST(DEVICES, arguments_that_do_not_match_the_parameters_are_refused_at_submit),
        TEST(OPENCL, a_value_and_a_buffer_of_one_size_are_told_apart),
        TEST(DEVICES, values_of_any_size_reach_device_code_and_tokens_take_no_parameter),
        TEST(DEVICES, a_group_too_large_for_the_device_is_refused_at_submit),
    };
    return run_suite(argc, argv, cases, LENGTH(cases));
}
