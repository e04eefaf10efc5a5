/* The kernels that every problem needs. engine/measure/builtins.h has their contracts. */

FUNCTION u8 byte_of(u64 low, u64 high, u64 at)
{
    return (u8)((at & 8 ? high : low) >> (at & 7) * 8);
}

FUNCTION u64 mix(u64 x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return x ^ x >> 31;
}

KERNEL hone_fill(GLOBAL u8 *data, u64 begin, u64 end, u64 low, u64 high)
{
    u64 head = LESSER((begin + 15) / 16 * 16, end), tail = GREATER(end / 16 * 16, head);
    packet value = {low, high};
    FOR_SHARE (i, (tail - head) / 16)
        ((GLOBAL packet *)(data + head))[i] = value;
    FOR_SHARE (i, head - begin + end - tail) {
        u64 at = i < head - begin ? begin + i : tail + i - (head - begin);
        data[at] = byte_of(low, high, at);
    }
}

KERNEL hone_differ(GLOBAL const u8 *data, GLOBAL const u8 *other, GLOBAL struct hone_finding *findings, u64 slot,
                   u64 begin, u64 end, u64 width_log2, u64 has_other, u64 low, u64 high)
{
    hits found = {0, 0};
    FOR_SHARE (i, (end + 15) / 16 - begin / 16) {
        u64 at = (begin / 16 + i) * 16;
        packet a = *(GLOBAL const packet *)(data + at), b = {low, high};
        if (has_other)
            b = *(GLOBAL const packet *)(other + at);
        if (a.low == b.low && a.high == b.high)
            continue;
        ROLLED for (u64 byte = GREATER(at, begin); byte < LESSER(at + 16, end);
                    byte++) if (byte_of(a.low ^ b.low, a.high ^ b.high, byte))
        {
            hit(&found, byte >> width_log2);
            byte |= ((u64)1 << width_log2) - 1;
        }
    }
    report_hits(&findings[slot], found);
}

KERNEL hone_digest(GLOBAL const u8 *data, GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 element_bytes)
{
    u64 sum = 0;
    FOR_SHARE (i, count) {
        GLOBAL const u8 *element = data + i * element_bytes;
        u64 hash = 1;
        if (element_bytes == 16) {
            packet both = *(GLOBAL const packet *)element;
            hash = mix(mix(hash + both.low) + both.high);
        } else if (element_bytes % 4 == 0) {
            ROLLED for (u64 at = 0; at < element_bytes; at += 4) hash = mix(hash + *(GLOBAL const u32 *)(element + at));
        } else {
            ROLLED for (u64 at = 0; at < element_bytes; at++) hash = mix(hash + element[at]);
        }
        sum += hash;
    }
    add_wide(&findings[slot].total, sum);
}

/* Of a 128-bit integer, these take only the lower half. */
FUNCTION u64 load_scalar(GLOBAL const u8 *data, u64 i, u64 width)
{
    GLOBAL const u8 *at = data + i * width;
    return width == 4   ? *(GLOBAL const u32 *)at
           : width == 2 ? *(GLOBAL const u16 *)at
           : width == 1 ? *at
                        : *(GLOBAL const u64 *)at;
}

FUNCTION void store_scalar(GLOBAL u8 *data, u64 i, u64 width, u64 bits)
{
    GLOBAL u8 *at = data + i * width;
    if (width == 4)
        *(GLOBAL u32 *)at = (u32)bits;
    else if (width == 2)
        *(GLOBAL u16 *)at = (u16)bits;
    else if (width == 1)
        *at = (u8)bits;
    else
        *(GLOBAL u64 *)at = bits;
}

KERNEL hone_pad(GLOBAL u8 *data, u64 elements, u64 width, u64 bits)
{
    FOR_SHARE (i, elements)
        store_scalar(data, 4 * i + 3, width, bits);
}

FUNCTION u64 random_bits(u64 seed, u64 i)
{
    return mix(seed + (i + 1) * HONE_DRAW_STEP);
}

/* An explicit fused multiply-add rounds alike on every device, whatever its compiler would contract. */
FUNCTION u64 random_scalar(u64 bits, u64 form, u64 least, u64 span, u64 most, u64 octaves)
{
    u32 halvings = (u32)(bits & 0xFF) * (u32)octaves >> 8;
    float scale = float_of((127 - halvings) << 23);
    if (form <= HONE_FORM_SIGNED) {
        u64 whole = least + (!span ? bits : span >> 32 ? bits % span : (bits >> 32) * span >> 32);
        return form == HONE_FORM_SIGNED ? (u64)((i64)whole >> halvings) : whole >> halvings;
    }
#ifdef HAS_DOUBLE
    if (form == HONE_FORM_FLOAT64) {
        double_bits drawn;
        drawn.real = FMA_DOUBLE((double)(bits >> 11) / 9007199254740992.0, widest_of(span), widest_of(least));
        drawn.real = LESSER(drawn.real, widest_of(most)) * scale;
        return drawn.bits;
    }
#endif
    float real = FMA_FLOAT((float)(u32)(bits >> 40) / 16777216.0f, float_of((u32)span), float_of((u32)least));
    real = LESSER(real, float_of((u32)most)) * scale;
    return form <= HONE_FORM_HALF ? short_of(real, form) : bits_of(real) >> (form == HONE_FORM_BFLOAT16 ? 16 : 0);
}

/* The commonest draw, a packet at a time. Returns how many scalars it has dealt with. */
FUNCTION u64 random_floats(GLOBAL packet *data, hits *found, u64 count, u64 seed, u64 least, u64 span, u64 most,
                           u64 octaves, u64 compares)
{
    FOR_SHARE (i, count / 4) {
        packet drawn;
#define DRAW(lane) random_scalar(random_bits(seed, 4 * i + (lane)), HONE_FORM_FLOAT32, least, span, most, octaves)
        drawn.low = DRAW(0) | DRAW(1) << 32;
        drawn.high = DRAW(2) | DRAW(3) << 32;
#undef DRAW
        if (!compares) {
            data[i] = drawn;
            continue;
        }
        packet seen = data[i];
        u64 low = seen.low ^ drawn.low, high = seen.high ^ drawn.high;
        for (u64 lane = 0; (low | high) && lane < 4; lane++)
            if ((u32)((lane & 2 ? high : low) >> (lane & 1) * 32))
                hit(found, 4 * i + lane);
    }
    return count / 4 * 4;
}

/* With a `slot` it writes nothing, and counts the scalars that are not what it would write. */
KERNEL hone_random(GLOBAL u8 *data, GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 width, u64 form,
                   u64 seed, u64 least, u64 span, u64 most, u64 octaves)
{
    hits found = {0, 0};
    const u64 mask = width < 8 ? ((u64)1 << 8 * width) - 1 : ~(u64)0;
    const u64 done = form != HONE_FORM_FLOAT32
                         ? 0
                         : random_floats((GLOBAL packet *)data, &found, count, seed, least, span, most, octaves, slot);
    FOR_SHARE (rest, count - done) {
        u64 i = done + rest, scalar = random_scalar(random_bits(seed, i), form, least, span, most, octaves);
        u64 upper = form == HONE_FORM_SIGNED && (i64)scalar < 0 ? ~(u64)0 : 0;
        if (!slot) {
            store_scalar(data, i, width, scalar);
            if (width == 16)
                store_scalar(data + 8, i, width, upper);
        } else if (load_scalar(data, i, width) != (scalar & mask) ||
                   (width == 16 && load_scalar(data + 8, i, width) != upper)) {
            hit(&found, i);
        }
    }
    report_hits(&findings[slot], found);
}

/* Negative numbers and markers with the top bit stay. So do the ones in the second half, lest all flags be cleared. */
FUNCTION void shrink_integers(GLOBAL u8 *data, u64 count, u64 width)
{
    FOR_SHARE (i, count) {
        u64 whole = load_scalar(data, i, width);
        if (whole > (i < count / 2 ? 0U : 1U) && !(whole >> (8 * LESSER(width, 8) - 1)))
            store_scalar(data, i, width, whole - (whole + 15) / 16);
    }
}

KERNEL hone_nudge(GLOBAL u8 *data, u64 count, u64 width, u64 mantissa_bits, u64 seed, u64 least, u64 span,
                  u64 keeps_whole, u64 rarity, u64 shift)
{
    if (!mantissa_bits) {
        shrink_integers(data, keeps_whole ? 0 : count, width);
        return;
    }
    const u64 magnitude_mask = ((u64)1 << (8 * width - 1)) - 1, top = magnitude_mask >> mantissa_bits;
    const u64 first_without_fraction = top / 2 + mantissa_bits;
    const u64 largest_fp8 = format_of(mantissa_bits == 3 ? HONE_FORM_E4M3 : HONE_FORM_E5M2).largest;
    FOR_SHARE (i, count) {
        u64 bits = load_scalar(data, i, width), size = bits & magnitude_mask, exponent = size >> mantissa_bits;
        int is_whole = exponent >= first_without_fraction ||
                       (exponent >= top / 2 && !(bits & (((u64)1 << (first_without_fraction - exponent)) - 1)));
        /* Data of 8 bits fills its type's whole range, and moves by at most two steps. */
        int has_room = width == 1 ? size > 2 && size + 2 <= largest_fp8 : exponent > 1 && exponent < top - 1;
        u64 random = random_bits(seed, i);
        if (has_room && !(keeps_whole && is_whole) && !(random & (((u64)1 << rarity) - 1)))
            store_scalar(data, i, width, bits + ((least + ((random >> 32) * span >> 32)) << shift));
    }
}

/* `largest` is the bits of the largest finite float, and 0 for integers. */
KERNEL hone_classify(GLOBAL const u8 *data, GLOBAL struct hone_finding *findings, u64 slot, u64 count, u64 width,
                     u64 largest)
{
    const u64 magnitude_mask = largest ? ((u64)1 << (8 * width - 1)) - 1 : ~(u64)0;
    hits not_finite = {0, 0};
    u64 others = 0;
    FOR_SHARE (i, count) {
        u64 magnitude = load_scalar(data, i, width) & magnitude_mask;
        if (largest && magnitude > largest)
            hit(&not_finite, i);
        else
            others += magnitude != 0;
    }
    report_hits(&findings[slot], not_finite);
    add_wide(&findings[slot].total, others);
}

/* It only reads, so the lines that it leaves in the cache are clean. `data` holds zeros, which no compiler can know. */
KERNEL hone_displace(GLOBAL packet *data, u64 count)
{
    u64 seen = 0;
    FOR_SHARE (i, count) {
        packet both = data[i];
        seen |= both.low | both.high;
    }
    if (seen)
        data[0].low = 0;
}

#if defined(HONE_CUDA) && __CUDA_ARCH__ >= 800
/* A line that a kernel has marked `evict_last` would outlast the flush, which follows this. */
#define LINE_BYTES 128
#define EVICT_LINE(address) asm volatile("applypriority.global.L2::evict_normal [%0], 128;" : : "l"(address) : "memory")
#define EVICT_WAIT()
#elif defined(HONE_CUDA) || defined(HONE_HIP)
#elif defined(HONE_OPENCL)
/* PoCL 5 crashes on inline assembly. */
#if defined(__x86_64__) && defined(__clang__)
#ifdef __CLFLUSHOPT__
#define EVICT_LINE(address) __builtin_ia32_clflushopt((const void *)(address))
#else
#define EVICT_LINE(address) __builtin_ia32_clflush((const void *)(address))
#endif
#define EVICT_WAIT() __builtin_ia32_mfence()
#endif
#elif defined(__x86_64__)
#define EVICT_LINE(address) __asm__ volatile(".byte 0x66; clflush (%0)" : : "r"(address) : "memory")
#define EVICT_WAIT() __asm__ volatile("mfence" : : : "memory")
#elif defined(__aarch64__)
#define EVICT_LINE(address) __asm__ volatile("dc civac, %0" : : "r"(address) : "memory")
#define EVICT_WAIT() __asm__ volatile("dsb sy" : : : "memory")
#endif

#ifndef LINE_BYTES
#define LINE_BYTES 64
#endif

/* Counts one if this processor cannot do it. */
KERNEL hone_evict(GLOBAL const u8 *data, GLOBAL struct hone_finding *findings, u64 slot, u64 bytes)
{
#ifdef EVICT_LINE
    FOR_SHARE (i, (bytes + LINE_BYTES - 1) / LINE_BYTES)
        EVICT_LINE((u64)(data + i * LINE_BYTES));
    EVICT_WAIT();
#else
    add_wide(&findings[slot].count, 1);
#endif
}

/* Where no timer is common to all models, a poll counts as the two microseconds that it takes over the bus. */
FUNCTION u64 gate_clock_ns(u64 polls)
{
#if defined(HONE_CUDA)
    u64 now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
#elif defined(__AMDGCN__)
    __builtin_amdgcn_s_sleep(32);
    return polls * 2000;
#else
    return polls * 2000;
#endif
}

KERNEL hone_gate(volatile GLOBAL u32 *words, u64 ticket, u64 patience_ns)
{
    u64 start = gate_clock_ns(0);
    ROLLED for (u64 polls = 1; (int)(words[HONE_GATE_OPENED] - (u32)ticket) < 0;
                polls++) if (gate_clock_ns(polls) - start > patience_ns)
    {
        words[HONE_GATE_EXPIRED] = (u32)ticket;
        return;
    }
}
