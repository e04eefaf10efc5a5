/* A tiled product of matrices. Its parameters are arguments, so a whole sweep takes one compile. */
#define EACH(x, first, tile) for (int(x) = (first); (x) < n && (x) < (first) + (tile); (x)++)
#define ADD c[i * n + j] += a[i * n + k] * b[k * n + j]

void tiles(int *restrict c, const int *restrict a, const int *restrict b, int n, int ti, int tj, int tk, int order)
{
    for (int i0 = 0; i0 < n; i0 += ti)
        for (int j0 = 0; j0 < n; j0 += tj)
            for (int k0 = 0; k0 < n; k0 += tk)
                if (order == 0)
                    EACH(i, i0, ti) EACH(j, j0, tj) EACH(k, k0, tk) ADD;
                else if (order == 1)
                    EACH(i, i0, ti) EACH(k, k0, tk) EACH(j, j0, tj) ADD;
                else if (order == 2)
                    EACH(k, k0, tk) EACH(i, i0, ti) EACH(j, j0, tj) ADD;
                else
                    EACH(j, j0, tj) EACH(k, k0, tk) EACH(i, i0, ti) ADD;
}
