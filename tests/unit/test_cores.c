#include "core/base/memory.h"
#include "engine/mpi/cores.h"
#include "tests/support/unit.h"

/* Four cores with two threads each, numbered as Linux does: the threads of core n are n and n + 4. */
static const uint32_t order[] = {0, 4, 1, 5, 2, 6, 3, 7};

static cpu_set_t cpus(uint32_t bits)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    for (uint32_t cpu = 0; cpu < 32; cpu++)
        if (bits >> cpu & 1)
            CPU_SET(cpu, &set);
    return set;
}

static void assert_share(const struct hone_cores *ranks, uint32_t count, uint32_t index, uint32_t bits, uint32_t cores)
{
    cpu_set_t share, expected = cpus(bits);
    assert_int_equal(hone_cores_share(ranks, count, index, order, HONE_COUNT_OF(order), &share), cores);
    assert_true(CPU_EQUAL(&share, &expected));
}

TEST(ranks_that_mpirun_bound_to_a_core_each_share_the_node)
{
    struct hone_cores ranks[] = {{cpus(0x11), cpus(0xFF)}, {cpus(0x22), cpus(0xFF)}};
    assert_share(ranks, 1, 0, 0xFF, 8);
    assert_share(ranks, 2, 0, 0x33, 4);
    assert_share(ranks, 2, 1, 0xCC, 4);
}

TEST(a_binding_that_divides_the_job_is_kept)
{
    struct hone_cores ranks[] = {{cpus(0x0C), cpus(0x0C)}, {cpus(0x01), cpus(0x01)}};
    assert_share(ranks, 2, 0, 0x0C, 2);
    assert_share(ranks, 2, 1, 0x01, 1);
}

TEST(unbound_ranks_stay_within_the_job)
{
    struct hone_cores one = {cpus(0x66), cpus(0x66)}, ranks[] = {one, one, one, one, one};
    assert_share(ranks, 2, 0, 0x22, 2);
    assert_share(ranks, 2, 1, 0x44, 2);
    assert_share(ranks, 5, 3, 0x66, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_that_mpirun_bound_to_a_core_each_share_the_node),
        cmocka_unit_test(a_binding_that_divides_the_job_is_kept),
        cmocka_unit_test(unbound_ranks_stay_within_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
