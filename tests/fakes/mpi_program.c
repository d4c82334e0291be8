/* An MPI program that needs every rank: they add up their numbers, rest, and the first prints. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    int sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    sleep(3);
    if (rank == 0)
        printf("sum %d\n", sum);
    return MPI_Finalize();
}
