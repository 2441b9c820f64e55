#include "hosts.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define HOLD "sh -c 'ip link set lo up && echo ready && exec sleep 600'"

// Skips the test unless the holder gets ready.
static host await_host(pid_t holder) {
    while (!peek(holder)->out[0]) {
        if (waitpid(holder, NULL, WNOHANG) == holder) {
            cr_skip_test("cannot make a network namespace: %s", peek(holder)->err);
        }
        usleep(2000);
    }
    host self = {.holder = holder};
    snprintf(self.enter, sizeof self.enter, "nsenter -t %d -n %s", holder,
             geteuid() == 0 ? "" : "-U --preserve-credentials");
    snprintf(self.cleave, sizeof self.cleave, "%s %s", self.enter, CLEAVE);
    return self;
}

host first_host(void) {
    return await_host(start_program(geteuid() == 0 ? "unshare -n" : "unshare -rn", HOLD));
}

host another_host(const host *first) {
    return await_host(start_program(first->enter, "unshare -n " HOLD));
}

void configure(const host *self, const char *format, ...) {
    char lines[512];
    va_list args;
    va_start(args, format);
    vsnprintf(lines, sizeof lines, format, args);
    va_end(args);
    write_text("../lines", lines);
    const outcome *done = finish(start_program(self->enter, "ip -batch ../lines"));
    if (strstr(done->err, "Unknown device type")) {
        cr_skip_test("the kernel lacks veth or bridge: %s", done->err);
    }
    cr_assert(done->status == 0, "%s%s", lines, done->err);
}

void plug(const host *self, const char *address, const host *hub, const char *port) {
    configure(hub, "link add name %s up type veth peer name eth0 netns %d\n", port, self->holder);
    configure(self, "address add %s/24 broadcast + dev eth0\nlink set eth0 up\n", address);
}
