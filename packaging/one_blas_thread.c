/* The self-contained wheel links OpenBLAS with `--wrap=openblas_num_threads_env`, which makes this the value of
 * OPENBLAS_NUM_THREADS for hone alone. OpenBLAS would otherwise start a spinning thread for each core before `main`. */
int hone_one_blas_thread(void) __asm__("__wrap_openblas_num_threads_env");

int hone_one_blas_thread(void)
{
    return 1;
}
