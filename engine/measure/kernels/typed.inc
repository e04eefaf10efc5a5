/* The kernels that compute with scalars. This text is repeated for each kind that a problem compares with a tolerance:
 * KIND is its name, STORED its type in memory, and VALUE(x) makes a REAL of that. engine/measure/builtins.h has the
 * contracts.
 */

#define NEIGHBOURS 8 /* on each side */
#define REACH 4096   /* how far they are looked for among zeros */

FUNCTION REAL JOIN(size, KIND)(STORED stored, float ceiling)
{
    REAL value = VALUE(stored), size = MAGNITUDE(value);
    return (float)size <= ceiling ? size : 0;
}

/* Whether `excess` is at most the rms of the scalars of the same lane around number `index` that have a size. Only one
 * that has a size itself looks far, which keeps the work linear. */
FUNCTION int JOIN(is_covered, KIND)(GLOBAL const STORED *expected, u64 index, u64 count, u64 lanes, float ceiling,
                                    REAL excess)
{
    const u64 reach = JOIN(size, KIND)(expected[index], ceiling) > 0 ? REACH : NEIGHBOURS;
    REAL sum = 0, seen = 0;
    ROLLED for (int side = -1; side <= 1; side += 2)
    {
        const REAL enough = seen + NEIGHBOURS;
        const u64 stride = (u64)(i64)side * lanes;
        ROLLED for (u64 step = 0, at = index + stride; step < reach && at < count && seen < enough;
                    step++, at += stride)
        {
            REAL size = JOIN(size, KIND)(expected[at], ceiling);
            if (size > 0) {
                sum += (size / excess) * (size / excess);
                seen += 1;
            }
        }
    }
    return seen > 0 && sum >= seen;
}

KERNEL JOIN(hone_compare, KIND)(GLOBAL const STORED *actual, GLOBAL const STORED *expected,
                                GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 lanes, u64 relative_bits,
                                u64 absolute_bits, u64 nearby_bits, u64 largest_bits, u64 unit_bits)
{
    const u64 per_packet = 16 / sizeof(STORED);
    const REAL relative = float_of((u32)relative_bits), absolute = float_of((u32)absolute_bits);
    const REAL nearby = float_of((u32)nearby_bits);
    const float largest = float_of((u32)largest_bits);
    hits found = {0, 0};
    REAL worst = 0, inexact = 0;
    widest total = 0;
    FOR_SHARE (i, (count + per_packet - 1) / per_packet) {
        packet left = ((GLOBAL const packet *)actual)[i], right = ((GLOBAL const packet *)expected)[i];
        if (left.low == right.low && left.high == right.high)
            continue;
        ROLLED for (u64 at = i * per_packet; at < LESSER((i + 1) * per_packet, count); at++)
        {
            REAL a = VALUE(actual[at]), e = VALUE(expected[at]);
            if (a == e || (a != a && e != e))
                continue;
            REAL error = MAGNITUDE(a - e), excess = error - absolute - relative * MAGNITUDE(e);
            if (error - error != 0) {
                hit(&found, at);
                continue;
            }
            worst = GREATER(worst, error);
            inexact = GREATER(MAGNITUDE(e), inexact);
            if (unit_bits)
                total += error;
            if (excess > 0 && (excess > nearby * largest ||
                               !JOIN(is_covered, KIND)(expected, at, count, lanes, largest, excess / nearby)))
                hit(&found, at);
        }
    }
    report_hits(&findings[slot], found);
    lift(&findings[slot].largest, bits_of((float)worst));
    lift(&findings[slot].largest_inexact, bits_of((float)inexact));
    if (unit_bits)
        add_wide(&findings[slot].total, (u64)LESSER(total / float_of((u32)unit_bits) + 0.5f, 1.0e13f));
}

KERNEL JOIN(hone_statistics, KIND)(GLOBAL const STORED *data, GLOBAL struct hone_finding *findings, u64 slot, u64 count,
                                   u64 ceiling_bits, u64 unit_bits)
{
    hits not_numbers = {0, 0};
    REAL largest = 0;
    widest total = 0;
    FOR_SHARE (i, count) {
        REAL value = VALUE(data[i]), size = JOIN(size, KIND)(data[i], float_of((u32)ceiling_bits));
        if (value != value)
            hit(&not_numbers, i);
        largest = GREATER(size, largest);
        if (unit_bits) {
            REAL ratio = size / float_of((u32)unit_bits);
            total += ratio * ratio;
        }
    }
    report_hits(&findings[slot], not_numbers);
    lift(&findings[slot].largest, bits_of((float)largest));
    add_wide(&findings[slot].total, (u64)(total + 0.5f));
}

#undef KIND
#undef STORED
#undef REAL
#undef VALUE
