// Run by mpirun. MPI_Finalize() must return after nodes have come and gone in every order.
#include <cleave/mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition)

static cleave_runtime *runtime;
static int rank, size;

static void check(bool holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "rank %d: not %s (%s)\n", rank, condition, cleave_last_error(runtime));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static cleave_node *start(void) {
    cleave_node *node = NULL;
    CHECK(cleave_node_create_mpi(runtime, NULL, MPI_COMM_WORLD, &node) == CLEAVE_OK);
    return node;
}

// Those whose turn has not come sit in a barrier, so only their nodes' threads can answer.
static void leave_in_turn(int turn) {
    cleave_node *node = start();
    CHECK(cleave_node_wait(node, (unsigned)size - 1, 60) == CLEAVE_OK);
    cleave_cell *cells = NULL;
    size_t count = 0;
    CHECK(cleave_node_survey(node, &cells, &count) == CLEAVE_OK);
    CHECK(count == 1 && cells->member_count == (unsigned)size);
    free(cells);
    for (int now = 0; now < size; now++) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (now == turn) {
            cleave_node_destroy(node);
        }
    }
}

static void fail_together(const cleave_node_desc *desc_of_rank_1, const char *its_words) {
    cleave_node *node = NULL;
    const cleave_node_desc *desc = rank == 1 ? desc_of_rank_1 : NULL;
    CHECK(cleave_node_create_mpi(runtime, desc, MPI_COMM_WORLD, &node) == CLEAVE_INVALID);
    CHECK(!node && strstr(cleave_last_error(runtime), rank == 1 ? its_words : "rank 1"));
}

static void refuse(const char *words) {
    cleave_node *node = NULL;
    CHECK(cleave_node_create_mpi(runtime, NULL, MPI_COMM_WORLD, &node) == CLEAVE_INVALID);
    CHECK(strstr(cleave_last_error(runtime), words));
}

int main(int argc, char **argv) {
    const bool single = argc > 1;
    const cleave_runtime_desc desc = {.devices = "host", .threads = 1};
    CHECK(cleave_runtime_create(&desc, &runtime) == CLEAVE_OK);
    refuse("not running");
    MPI_Init_thread(&argc, &argv, single ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (single) {
        refuse("MPI_THREAD_MULTIPLE");
    } else {
        leave_in_turn(rank);
        leave_in_turn(size - 1 - rank);
        leave_in_turn(0);
        fail_together(&(cleave_node_desc){.join = "127.0.0.1"}, "`join`");
        fail_together(&(cleave_node_desc){.cell_size = 1}, "`cell_size`");
        cleave_node_destroy(start());
    }
    cleave_runtime_destroy(runtime);
    return MPI_Finalize();
}
