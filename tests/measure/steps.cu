// Plain C, so that the host can stand in for a GPU. Each step adds one to x; LIE goes wrong on a later run.
static int runs;

void first(float *x, int n)
{
    for (int i = 0; i < n; i++)
        x[i] += LIE && runs >= LIE ? 2 : 1;
    runs++;
}

void rest(float *x, int n)
{
    x[n - 1] += 0;
}
