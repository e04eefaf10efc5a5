/* The kernels that compute with scalars. This text is repeated for each kind of number among a problem's outputs:
 * KIND is its name, STORED its type in memory, and VALUE(x) makes a REAL of that. engine/measure/builtins.h has the
 * contracts.
 */

#define NEIGHBOURS 8 /* on each side */
#define REACH 4096   /* how far they are looked for among zeros */

/* The magnitude of a scalar, or of the complex number that it is a part of. */
FUNCTION REAL JOIN(magnitude, KIND)(GLOBAL const STORED *data, u64 at, u64 is_complex)
{
    REAL own = VALUE(data[at]), other = is_complex ? VALUE(data[at ^ 1]) : 0;
    own = MAGNITUDE(own), other = MAGNITUDE(other);
    if (!(other > 0 && other - other == 0))
        return own;
    float ratio = (float)(LESSER(own, other) / GREATER(own, other));
    return GREATER(own, other) * SQRT_FLOAT(1 + ratio * ratio);
}

/* Outliers are counted in `slot`, and all that are beyond their bound in the next. */
KERNEL JOIN(hone_compare, KIND)(GLOBAL const STORED *actual, GLOBAL const STORED *expected, GLOBAL const REAL *response,
                                GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 absolute_bits,
                                u64 relative_bits, u64 gain_bits, u64 factor_bits, u64 floor_bits, u64 typical_bits,
                                u64 unit_bits, u64 ceiling_bits, u64 jump_bits, u64 step_bits, u64 is_complex)
{
    const u64 per_packet = 16 / sizeof(STORED);
    const REAL absolute = widest_of(absolute_bits), relative = widest_of(relative_bits), gain = widest_of(gain_bits);
    const REAL factor = widest_of(factor_bits), least = widest_of(floor_bits), typical = widest_of(typical_bits);
    const REAL ceiling = widest_of(ceiling_bits), jump = widest_of(jump_bits), step = widest_of(step_bits);
    hits beyond = {0, 0}, outliers = {0, 0};
    REAL worst = 0, worst_relative = 0;
    widest total = 0;
    int all_finite = 1;
    FOR_SHARE (i, (count + per_packet - 1) / per_packet) {
        packet left = ((GLOBAL const packet *)actual)[i], right = ((GLOBAL const packet *)expected)[i];
        if (left.low == right.low && left.high == right.high)
            continue;
        ROLLED for (u64 at = i * per_packet; at < LESSER((i + 1) * per_packet, count); at++)
        {
            REAL a = VALUE(actual[at]), e = VALUE(expected[at]), error = MAGNITUDE(a - e);
            if (a == e || (a != a && e != e))
                continue;
            REAL magnitude = JOIN(magnitude, KIND)(expected, at, is_complex), size = magnitude + typical;
            REAL moves = gain > 0 ? GREATER(response[at], response[at ^ is_complex]) : 0;
            REAL bound = absolute + relative * magnitude + gain * moves;
            int is_finite = error - error == 0;
            int is_gross = !is_finite || (ceiling > 0 && error > ceiling * size && !(moves > jump * size));
            if (is_gross || error > bound)
                hit(&beyond, at);
            if (is_gross || error > GREATER(factor * bound, least) + step * magnitude)
                hit(&outliers, at);
            all_finite &= is_finite;
            if (!is_finite)
                continue;
            worst = GREATER(worst, error);
            if (error > worst_relative * size)
                worst_relative = error / size;
            if (unit_bits)
                total += error;
        }
    }
    report_hits(&findings[slot], outliers);
    report_hits(&findings[slot + 1], beyond);
    lift(&findings[slot].largest, bits_of((float)worst));
    lift(&findings[slot].largest_relative, bits_of((float)worst_relative));
    lift(&findings[slot + 1].largest, all_finite ? 0 : bits_of(1.0f));
    if (unit_bits)
        add_wide(&findings[slot].total, (u64)LESSER(total / widest_of(unit_bits) + 0.5f, 1.0e13f));
}

KERNEL JOIN(hone_respond, KIND)(GLOBAL const STORED *moved, GLOBAL const STORED *expected, GLOBAL REAL *response,
                                GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 gain_bits,
                                u64 typical_bits, u64 share_bits, u64 is_complex)
{
    const REAL gain = widest_of(gain_bits), typical = widest_of(typical_bits), share = widest_of(share_bits);
    hits jumps = {0, 0};
    u64 above_share = 0;
    REAL furthest = 0;
    FOR_SHARE (i, count) {
        REAL move = MAGNITUDE(VALUE(moved[i]) - VALUE(expected[i]));
        if (move - move != 0)
            continue;
        response[i] = GREATER(response[i], gain * move);
        furthest = GREATER(furthest, move);
        REAL magnitude = JOIN(magnitude, KIND)(expected, i, is_complex), size = GREATER(magnitude, typical);
        above_share += gain * move > share * size;
        if (4 * move > size)
            hit(&jumps, i);
    }
    report_hits(&findings[slot], jumps);
    add_wide(&findings[slot].total, above_share);
    lift(&findings[slot].largest, bits_of((float)furthest));
}

/* Only a scalar that is not zero looks far, which keeps the work linear. */
KERNEL JOIN(hone_neighbours, KIND)(GLOBAL const STORED *expected, GLOBAL REAL *response, u64 count, u64 lanes,
                                   u64 gain_bits, u64 ceiling_bits)
{
    const REAL gain = widest_of(gain_bits), ceiling = widest_of(ceiling_bits);
    FOR_SHARE (i, count) {
        const u64 reach = VALUE(expected[i]) != 0 ? REACH : NEIGHBOURS;
        REAL sum = 0, seen = 0;
        ROLLED for (int side = -1; side <= 1; side += 2)
        {
            const REAL enough = seen + NEIGHBOURS;
            const u64 stride = (u64)(i64)side * lanes;
            ROLLED for (u64 step = 0, at = i + stride; step < reach && at < count && seen < enough;
                        step++, at += stride)
            {
                REAL value = VALUE(expected[at]), size = MAGNITUDE(value);
                if (size > 0 && size <= ceiling) {
                    sum += gain * size;
                    seen += 1;
                }
            }
        }
        response[i] = seen > 0 ? sum / seen : 0;
    }
}

#undef KIND
#undef STORED
#undef REAL
#undef VALUE
