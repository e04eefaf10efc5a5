// y = A x on one core. A and x are stored as T, and `columns` is a multiple of LANES.
#include "sum.h"

extern "C" void gemv(double *y, const T *a, const T *x, int rows, int columns)
{
    for (int row = 0; row < rows; row++, a += columns) {
        Sum sums[LANES];
        for (int column = 0; column < columns; column += LANES)
            for (int lane = 0; lane < LANES; lane++)
                sums[lane].add(a[column + lane], x[column + lane]);
        y[row] = 0;
        for (const Sum &sum : sums)
            y[row] += sum.value();
    }
}
