"""The known answers of tests/cases/checking/element_types.cpp, for a GPU; some run on the host too."""

from known_answers import Case, given, mapping, output, scalars

FP8 = ["e4m3", "e5m2"]
COMPLEX = ["complex64", "complex128"]


def cases(n, side, **keys):
    def case(name, types, arguments, *variants):
        axis = {"Name": "T", "Kind": "Type", "Values": types}
        return Case(f"element_types.cpp:{name}", arguments, *variants, keys=keys, workloads=[axis], passes_variant=True)

    def gemm(name, types, result, **fill):
        factors = [given(matrix, side * 256, "T", **fill) for matrix in "ab"]
        arguments = [output("c", side**2, result), *factors, *scalars(side=side, depth=256)]
        return case(name, types, arguments, "plain narrow", "buggy rescaled")

    def with_scalar(value):
        return [*mapping(type="T", n=n), {"Name": "by", "Type": "T", "FillValue": value}]

    def widened(size, inputs):
        return [output("y", size), *(given(name, n, "T") for name in inputs), *scalars(n=n)]

    quantized = [output("y", n, "T"), *mapping(n=n)[1:]]
    return {
        "quantize": case("quantize", FP8, quantized, "plain narrow", "truncated rescaled unsaturated buggy past_end"),
        "dequantize": case("dequantize", FP8[:1], widened(n, "ab"), "plain in_double", "rescaled"),
        "row_sums": case("row_sums", FP8[:1], widened(n // 64, "x"), "plain rewritten", "rescaled"),
        "gemm": gemm("gemm", FP8[:1], "float"),
        "gemm_of_whole_numbers": gemm("gemm", FP8[1:], "float", FillRange=[-448, 448]),
        "gemm_to_8_bits": gemm("gemm_to_8_bits", FP8[:1], "T"),
        "strays": case("pair_max", FP8[:1], mapping(type="T", n=n), "plain", "past_end before_start"),
        "nearly_real": case("nearly_real", COMPLEX[:1], mapping(type="T", n=n)),
        "scale": case("scale", COMPLEX[1:], with_scalar([0.3, -2]), "plain rewritten", "conjugated swapped"),
        "cross": case("cross", ["float3"], with_scalar([1, 0.5, 3]), "plain", "swapped past_end"),
    }
