/* The recorder's logic, on memory that stands in for a device's. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/capture/census.h"
#include "core/capture/names.h"
#include "core/capture/recording.h"
#include "tests/support/problem_files.h"

#define BASE UINT64_C(0x7f0000000000)

enum {
    BYTES = 256, /* of each allocation but the huge one */
    WORDS = BYTES / 8,
};

/* A and B touch. */
static const uint64_t A = BASE, B = BASE + BYTES, C = BASE + 1024, VARIABLE = BASE + 2048, HUGE = BASE + 4096;

struct device {
    struct hone_device_memory memory;
    struct hone_tensor_maps maps;
    uint64_t words[512];
    struct hone_recording *recording;
};

static bool locate(void *context, uint64_t address, struct hone_region *found)
{
    (void)context;
    const struct hone_region regions[] = {
        {HONE_REGION_DEVICE, .address = A, .size = BYTES},
        {HONE_REGION_DEVICE, .address = B, .size = BYTES},
        {HONE_REGION_DEVICE, .address = C, .size = BYTES},
        {HONE_REGION_VARIABLE, "_ZN1n1vE", "n::v", .address = VARIABLE, .size = 8},
        {HONE_REGION_DEVICE, .address = HUGE, .size = UINT64_C(3) << 30},
    };
    for (size_t i = 0; i < HONE_COUNT_OF(regions); i++)
        if (address - regions[i].address < regions[i].size) {
            *found = regions[i];
            return true;
        }
    return false;
}

static uint64_t *at(struct device *device, uint64_t address)
{
    return &device->words[(address - BASE) / 8];
}

static bool read_bytes(void *context, uint64_t address, void *to, uint64_t size, struct hone_error *error)
{
    (void)error;
    memcpy(to, at(context, address), size);
    return true;
}

static struct device *begin(uint64_t most_bytes, const void *parameter, size_t size)
{
    struct device *device = hone_alloc(1, sizeof *device);
    device->memory = (struct hone_device_memory){locate, read_bytes, device, &device->maps, {[BASE >> 32] = true}};
    device->recording = hone_recording_create(".", &device->memory, most_bytes);
    hone_recording_add_parameter(device->recording, parameter, size);
    return device;
}

static void destroy(struct device *device)
{
    hone_recording_destroy(device->recording);
    hone_tensor_maps_free(&device->maps);
    free(device);
}

/* The kernel sets the last word of A. */
static struct hone_record *launch(struct device *device)
{
    assert_true(hone_recording_save_before(device->recording, NULL));
    at(device, A)[WORDS - 1] = 1;
    assert_true(hone_recording_save_after(device->recording, &(struct hone_record){.name = "k"}, NULL));
    destroy(device);
    struct hone_record *record = hone_record_read(".", NULL);
    assert_non_null(record);
    return record;
}

static void assert_points(const struct hone_record *record, const struct hone_record_pointer *pointer,
                          uint64_t position, uint64_t target, uint64_t offset)
{
    assert_int_equal(pointer->position, position);
    assert_int_equal(record->regions[pointer->target].address, target);
    assert_int_equal(pointer->offset, offset);
}

TEST(pointers_keep_their_allocation_offset_and_end)
{
    const uint64_t fields[] = {7, A + 12, B, C + BYTES, C + BYTES + 1, 0};
    struct hone_record *record = launch(begin(1 << 20, fields, sizeof fields));
    const struct hone_record_pointer *pointers = record->regions[0].pointers;
    assert_int_equal(record->regions[0].pointer_count, 3);
    assert_points(record, &pointers[0], 8, A, 12);
    assert_points(record, &pointers[1], 16, B, 0);
    assert_points(record, &pointers[2], 24, C, BYTES);
    assert_int_equal(pointers[0].ends, HONE_NO_REGION);
    assert_int_equal(pointers[1].ends, pointers[0].target);
    assert_int_equal(record->regions[pointers[0].target].after[BYTES - 8], 1);
    assert_null(record->regions[pointers[1].target].after);
    hone_record_destroy(record);
}

TEST(a_packed_struct_has_a_pointer_at_any_byte)
{
    char packed[11] = {1, 2, 3};
    memcpy(packed + 3, &C, sizeof C);
    struct hone_record *record = launch(begin(1 << 20, packed, sizeof packed));
    assert_int_equal(record->regions[0].pointer_count, 1);
    assert_points(record, record->regions[0].pointers, 3, C, 0);
    hone_record_destroy(record);
}

TEST(a_variable_leads_through_a_table_and_round_a_cycle)
{
    struct device *device = begin(1 << 20, "", 1);
    struct hone_region variable;
    locate(NULL, VARIABLE, &variable);
    hone_recording_add_variable(device->recording, &variable);
    *at(device, VARIABLE) = C;
    at(device, C)[5] = A + 4;
    at(device, A)[0] = VARIABLE;
    struct hone_record *record = launch(device);
    assert_int_equal(record->region_count, 4);
    assert_string_equal(record->regions[1].name, "n::v");
    assert_points(record, record->regions[2].pointers, 40, A, 4);
    assert_int_equal(record->regions[3].pointers->target, 1);
    hone_record_destroy(record);
}

TEST(what_is_over_the_limit_is_not_read_and_does_not_end_the_capture)
{
    const uint64_t fields[] = {HUGE + 64, A, C, B};
    struct hone_record *record = launch(begin(UINT64_C(2) * BYTES, fields, sizeof fields));
    assert_contains(record->regions[1].refusal, "an allocation of 3 GiB");
    assert_null(record->regions[1].before);
    assert_true(record->regions[2].before && record->regions[3].before);
    assert_contains(record->regions[4].refusal, "to 768 bytes, over the limit of 512 bytes; raise it with --max-size");
    assert_memory_equal(record->regions[0].before, fields, sizeof fields);
    hone_record_destroy(record);
}

TEST(a_tensor_map_is_known_by_its_bytes)
{
    uint64_t map[HONE_TENSOR_MAP_BYTES / 8] = {A + 16, 1 << 21, C};
    struct device *device = begin(1 << 20, &B, sizeof B);
    hone_tensor_maps_add(&device->maps, map, &(struct hone_made_map){A + 16, {.rank = 2, .box = {8, 4}}});
    map[1] = 0;
    memcpy(at(device, B + 64), map, sizeof map);
    struct hone_record *record = launch(device);
    const struct hone_region *holder = &record->regions[1];
    assert_true(holder->map_count == 1 && !holder->pointer_count && holder->maps->box[1] == 4);
    assert_points(record, &holder->maps->pointer, 64, A, 16);
    hone_record_destroy(record);

    struct hone_error error;
    device = begin(1 << 20, map, sizeof map);
    hone_tensor_maps_add(&device->maps, map, &(struct hone_made_map){.address = A + 16});
    assert_false(hone_recording_save_before(device->recording, &error));
    assert_contains(error.message, "im2col");
    destroy(device);
}

TEST(a_record_that_is_cut_short_is_refused)
{
    hone_record_destroy(launch(begin(1 << 20, &A, sizeof A)));
    const char *const files[] = {"1.after", "launch"};
    for (size_t i = 0; i < HONE_COUNT_OF(files); i++) {
        struct hone_error error;
        assert_int_equal(truncate(files[i], 100), 0);
        assert_null(hone_record_read(".", &error));
        assert_contains(error.message, "damaged");
        remove(files[i]);
    }
}

TEST(the_logs_of_two_processes_add_up)
{
    for (uint64_t process = 1; process <= 2; process++) {
        char *log = hone_census_start(".", NULL);
        assert_true(hone_census_log(log, &(struct hone_kernel_count){"a", "a", .launches = 9, .time_ns = 1}, NULL));
        for (int i = 0; i < 2; i++)
            assert_true(hone_census_log(log, &(struct hone_kernel_count){"_Z1bv", "b()", process, 10, 0, false}, NULL));
        free(log);
    }
    for (int add_up = 0; add_up < 2; add_up++) {
        struct hone_census census;
        hone_census_read(".", add_up, &census);
        assert_true(census.count == 2 && census.processes == 2);
        assert_string_equal(census.kernels->name, "b()");
        assert_int_equal(census.kernels->time_ns, 40);
        assert_int_equal(census.kernels->launches, add_up ? 6 : 4);
        hone_census_free(&census);
    }
}

TEST(names_fit_as_users_type_them)
{
    static const char reduce[] = "void ns::(anonymous namespace)::reduce<unsigned int, 256u, (Op)1>(float const*, int)";
    static const struct {
        const char *typed, *name;
        enum hone_fit fit;
    } cases[] = {
        {"_Zmangled", "add(float*)", HONE_FIT_LITERAL},
        {"add(float*)", "add(float*)", HONE_FIT_LITERAL},
        {"add(float*)", "add(float const*)", HONE_FIT_EXACT},
        {"void add(float *)", "add(float*)", HONE_FIT_EXACT},
        {"k<float>", "std::enable_if<(sizeof (float))<(8), void>::type k<float>(float*)", HONE_FIT_EXACT},
        {"ns::k", "decltype (f(1)) ns::k<float>(float*)", HONE_FIT_PARTIAL},
        {"add", "add(float*)", HONE_FIT_EXACT},
        {"::add", "add(float*)", HONE_FIT_EXACT},
        {"add(float *)", "add(float*)", HONE_FIT_EXACT},
        {"add(int *)", "add(float*)", HONE_FIT_NONE},
        {"add", "add_rows(float*)", HONE_FIT_NONE},
        {"add", "padd(float*)", HONE_FIT_NONE},
        {"add<float>", "add(float*)", HONE_FIT_NONE},
        {"add", "void run<add>(add)", HONE_FIT_NONE},
        {"const_add", "const_add(void (*)(int))", HONE_FIT_EXACT},
        {"k<pair<int, long>>", "void k<pair<int, long> >()", HONE_FIT_EXACT},
        {"k<unsigned long>", "void k<unsigned int>()", HONE_FIT_NONE},
        {"reduce", reduce, HONE_FIT_PARTIAL},
        {"::reduce", reduce, HONE_FIT_NONE},
        {"s::reduce", reduce, HONE_FIT_NONE},
        {"ns::reduce", reduce, HONE_FIT_PARTIAL},
        {"reduce<unsigned, 256>", reduce, HONE_FIT_PARTIAL},
        {"reduce<unsigned, 25>", reduce, HONE_FIT_NONE},
        {"ns::reduce<unsigned,256,1>", reduce, HONE_FIT_EXACT},
        {"ns::reduce<unsigned,256,1>(const float *, int)", reduce, HONE_FIT_EXACT},
        {reduce, reduce, HONE_FIT_LITERAL},
        {")>", reduce, HONE_FIT_NONE},
    };
    for (size_t i = 0; i < HONE_COUNT_OF(cases); i++)
        if (hone_name_fit(cases[i].typed, "_Zmangled", cases[i].name) != cases[i].fit)
            fail_msg("%s and %s", cases[i].typed, cases[i].name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_FOLDER(pointers_keep_their_allocation_offset_and_end),
        IN_FOLDER(a_packed_struct_has_a_pointer_at_any_byte),
        IN_FOLDER(a_variable_leads_through_a_table_and_round_a_cycle),
        IN_FOLDER(what_is_over_the_limit_is_not_read_and_does_not_end_the_capture),
        IN_FOLDER(a_tensor_map_is_known_by_its_bytes),
        IN_FOLDER(a_record_that_is_cut_short_is_refused),
        IN_FOLDER(the_logs_of_two_processes_add_up),
        cmocka_unit_test(names_fit_as_users_type_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
