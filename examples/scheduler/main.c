// A scheduler of the app's own: of the tasks that a device can run, the one that is due first.
#include <cleave/cleave.h>
#include <cleave/scheduler.h>
#include <stdio.h>

static int deadline_of(const cleave_offer *offer) {
    return *(const int *)cleave_offer_user(offer);
}

static void push(void *queue, cleave_offer *offer) {
    cleave_queue_add(queue, offer, 0);
}

static cleave_offer *pop(void *queue, unsigned device, size_t *indices) {
    (void)indices; // the runtime's own piece sizes will do
    cleave_offer *best = cleave_queue_first(queue, device);
    for (cleave_offer *offer = best; offer; offer = cleave_queue_next(offer, device)) {
        best = deadline_of(offer) < deadline_of(best) ? offer : best;
    }
    return best;
}

static cleave_status announce(const cleave_piece *piece) {
    printf("due at %d\n", *(const int *)piece->args[0]);
    return CLEAVE_OK;
}

int main(void) {
    const cleave_scheduler earliest_deadline = {
        .name = "deadline", .state_size = sizeof(cleave_queue), .push = push, .pop = pop};
    const cleave_runtime_desc desc = {.threads = 1, .scheduler = &earliest_deadline};
    cleave_runtime *rt = NULL;
    if (cleave_runtime_create(&desc, &rt)) {
        return 1;
    }
    int deadlines[] = {30, 10, 40, 20};
    cleave_status status = CLEAVE_OK;
    cleave_runtime_pause(rt); // so that all four are there to choose from
    for (int *due = deadlines; due < deadlines + 4 && !status; due++) {
        const cleave_kernel kernel = {.name = "announce", .host = announce};
        const cleave_task_desc task = {&kernel, 1, {cleave_value(*due)}, .user = due};
        status = cleave_submit(rt, &task, NULL);
    }
    cleave_runtime_resume(rt);
    if (status || (status = cleave_wait_all(rt))) {
        fprintf(stderr, "%s\n", cleave_last_error(rt));
    }
    cleave_runtime_destroy(rt);
    return status != CLEAVE_OK;
}
