#include <math.h>

#include "core/problem/types.h"
#include "tests/support/unit.h"

static void assert_type(const char *name, enum hone_type_kind kind, uint32_t bytes)
{
    struct hone_type type;
    assert_true(hone_type_parse(name, &type));
    assert_int_equal(type.kind, kind);
    assert_int_equal(hone_type_bytes(type), bytes);
}

TEST(names_are_read_in_any_case)
{
    assert_type("FLOAT", HONE_TYPE_FLOAT32, 4);
    assert_type("float32", HONE_TYPE_FLOAT32, 4);
    assert_type("float16", HONE_TYPE_FLOAT32, 64);
    assert_type("Half", HONE_TYPE_HALF, 2);
    assert_type("half8", HONE_TYPE_HALF, 16);
    assert_type("double2", HONE_TYPE_FLOAT64, 16);
    assert_type("int8", HONE_TYPE_INT8, 1);
    assert_type("uint16", HONE_TYPE_UINT16, 2);
    assert_type("int4", HONE_TYPE_INT32, 16);
    assert_type("E4M3", HONE_TYPE_E4M3, 1);
    assert_type("e5m2", HONE_TYPE_E5M2, 1);
    assert_type("complex64", HONE_TYPE_FLOAT32, 8);
    assert_type("Complex128", HONE_TYPE_FLOAT64, 16);
    assert_type("float3", HONE_TYPE_FLOAT32, 12);
    assert_type("uchar3", HONE_TYPE_UINT8, 3);
    assert_type("custom", HONE_TYPE_OTHER, 1);
    struct hone_type type;
    assert_false(hone_type_parse("float5", &type));
    assert_false(hone_type_parse("custom2", &type));
    assert_false(hone_type_parse("", &type));
    assert_int_equal(hone_operation_parse("Max"), HONE_OPERATION_MAX);
    assert_int_equal(hone_operation_parse("xor"), HONE_OPERATION_OTHER);
}

static uint16_t bits_of(enum hone_type_kind kind, double real)
{
    uint16_t bits = 0;
    hone_scalar_store(kind, hone_float(real), &bits);
    return bits;
}

TEST(short_floats_have_their_known_encodings)
{
    assert_int_equal(bits_of(HONE_TYPE_HALF, 1), 0x3C00);
    assert_int_equal(bits_of(HONE_TYPE_HALF, -2), 0xC000);
    assert_int_equal(bits_of(HONE_TYPE_HALF, 65504), 0x7BFF);
    assert_int_equal(bits_of(HONE_TYPE_HALF, 0x1p-24), 0x0001);
    assert_int_equal(bits_of(HONE_TYPE_HALF, -0.0), 0x8000);
    assert_int_equal(bits_of(HONE_TYPE_HALF, 1e300), 0x7C00);
    assert_int_equal(bits_of(HONE_TYPE_HALF, NAN), 0x7E00);
    assert_int_equal(bits_of(HONE_TYPE_E4M3, 1), 0x38);
    assert_int_equal(bits_of(HONE_TYPE_E4M3, -0x1p-9), 0x81);
    assert_int_equal(bits_of(HONE_TYPE_E4M3, NAN), 0x7F);
    assert_int_equal(bits_of(HONE_TYPE_E5M2, 1), 0x3C);
    assert_int_equal(bits_of(HONE_TYPE_E5M2, 0x1p-16), 0x01);
    assert_int_equal(bits_of(HONE_TYPE_BFLOAT16, 1), 0x3F80);
    assert_int_equal(bits_of(HONE_TYPE_BFLOAT16, 3.140625), 0x4049);
    assert_int_equal(bits_of(HONE_TYPE_BFLOAT16, -INFINITY), 0xFF80);
}

static void check_every_number(enum hone_type_kind kind, uint16_t end)
{
    for (uint16_t bits = 0; bits < end; bits++) {
        uint16_t next = (uint16_t)(bits + 1);
        double low = hone_scalar_load(kind, &bits).real, middle = (low + hone_scalar_load(kind, &next).real) / 2;
        assert_int_equal(bits_of(kind, low), bits);
        assert_int_equal(bits_of(kind, -low), bits | 0x80U << 8 * (hone_type_traits[kind].bytes - 1));
        if (next == end)
            break;
        assert_int_equal(bits_of(kind, nextafter(middle, 0)), bits);
        assert_int_equal(bits_of(kind, middle), bits % 2 ? next : bits);
        assert_int_equal(bits_of(kind, nextafter(middle, INFINITY)), next);
    }
}

TEST(short_floats_round_to_nearest_even)
{
    check_every_number(HONE_TYPE_E4M3, 0x7F);
    check_every_number(HONE_TYPE_E5M2, 0x7C);
    check_every_number(HONE_TYPE_HALF, 0x7C00);
    check_every_number(HONE_TYPE_BFLOAT16, 0x7F80);
}

static void assert_stored(enum hone_type_kind kind, struct hone_value number, bool fits, struct hone_value loaded)
{
    char scalar[16];
    assert_int_equal(hone_scalar_store(kind, number, scalar), fits);
    assert_true(hone_value_equal(hone_scalar_load(kind, scalar), loaded));
}

TEST(a_store_says_whether_the_number_fits)
{
    assert_stored(HONE_TYPE_INT8, hone_int(-128), true, hone_int(-128));
    assert_stored(HONE_TYPE_INT8, hone_int(128), false, hone_int(-128));
    assert_stored(HONE_TYPE_INT8, hone_int(-129), false, hone_int(127));
    assert_stored(HONE_TYPE_UINT8, hone_int(-1), false, hone_int(255));
    assert_stored(HONE_TYPE_INT32, hone_float(-2.75), false, hone_int(-2));
    assert_stored(HONE_TYPE_INT32, hone_float(4096), true, hone_int(4096));
    assert_stored(HONE_TYPE_INT32, hone_float(NAN), false, hone_int(0));
    assert_stored(HONE_TYPE_INT64, hone_int(INT64_MIN), true, hone_int(INT64_MIN));
    assert_stored(HONE_TYPE_INT64, hone_float(0x1p63), false, hone_int(INT64_MIN));
    assert_stored(HONE_TYPE_UINT64, hone_float(0x1p63), true, hone_float(0x1p63));
    assert_stored(HONE_TYPE_INT128, hone_float(-0x1p127), true, hone_float(-0x1p127));
    assert_stored(HONE_TYPE_INT128, hone_int(-5), true, hone_int(-5));
    assert_stored(HONE_TYPE_UINT128, hone_float(0x1p128), false, hone_int(0));
    assert_stored(HONE_TYPE_BOOL, hone_int(2), false, hone_bool(true));
    assert_stored(HONE_TYPE_HALF, hone_int(65519), true, hone_float(65504));
    assert_stored(HONE_TYPE_HALF, hone_int(65520), false, hone_float(INFINITY));
    assert_stored(HONE_TYPE_E4M3, hone_int(464), true, hone_float(448));
    assert_stored(HONE_TYPE_E4M3, hone_int(465), false, hone_float(448));
    assert_stored(HONE_TYPE_E4M3, hone_float(-INFINITY), false, hone_float(-448));
    assert_stored(HONE_TYPE_E5M2, hone_int(61440), false, hone_float(57344));
    assert_stored(HONE_TYPE_E5M2, hone_float(INFINITY), true, hone_float(INFINITY));
    assert_stored(HONE_TYPE_FLOAT32, hone_float(1e39), false, hone_float(INFINITY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_read_in_any_case),
        cmocka_unit_test(short_floats_have_their_known_encodings),
        cmocka_unit_test(short_floats_round_to_nearest_even),
        cmocka_unit_test(a_store_says_whether_the_number_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
