/*
 * The energy of an MPI job. Each rank records to one folder. The report adds up the ranks' work,
 * and counts a device once however many ranks share it.
 *
 *     mpicc mpi.c -o mpi $(pkg-config --cflags --libs joules)
 *     mpirun -n 4 ./mpi recording && joules report recording
 */
#include <joules.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS = 10,
    CELLS = 20000000
};

static void check(joules_status status)
{
    if (status != JOULES_OK) {
        (void)fprintf(stderr, "joules: %s\n", joules_error_message());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
}

static joules_monitor *open_monitor(const char *folder)
{
    joules_options *options = NULL;
    joules_monitor *monitor = NULL;
    check(joules_options_new(&options));
    check(joules_options_set_output(options, folder));
    check(joules_monitor_open(options, &monitor));
    joules_options_free(options);
    return monitor;
}

static void solve(void)
{
    volatile double residual = 0;
    for (int i = 1; i <= CELLS; i++)
        residual += 1.0 / i;
    double total = residual;
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    joules_monitor *monitor = open_monitor(argc > 1 ? argv[1] : "recording");

    for (int i = 0; i < STEPS; i++) {
        joules_window *step = NULL;
        check(joules_window_begin(monitor, "solve", &step));
        solve();
        check(joules_window_add_work(step, "cells", CELLS));
        joules_window_free(step); /* which ends it */
    }

    joules_monitor_close(monitor);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
