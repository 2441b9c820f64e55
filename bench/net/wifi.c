// bench-wifi PROGRAM [ARG...] runs a program in a network namespace of its own, where all traffic
// is on the slow link, with that link's address as the setting ADDRESS. With no program, it
// measures the link, and fails if that is not as it should be.
#include "net/wifi.h"

#include "job/child.h"
#include "job/job.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE "wifi"

static void require(bool holds, const char *what) {
    if (!holds) {
        job_skip("the slow link cannot be set up here: %s: %s", what, strerror(errno));
    }
}

static void set_kernel(const char *path, const char *text) {
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    require(file >= 0 && write(file, text, strlen(text)) > 0, path);
    close(file);
}

// Being root in a user namespace takes no privilege.
static void enter_namespace(void) {
    char as_root[32];
    snprintf(as_root, sizeof as_root, "0 %u 1", geteuid());
    require(unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0, "making a network namespace");
    set_kernel("/proc/self/uid_map", as_root);
}

// Packets for our own address leave by the device, and count as ours only when they come in by it.
// The loopback stays down, so nothing can take a quicker way.
static void route_through_device(void) {
    struct child ip = child_start("ip -batch - <<END\n"
                                  "address add " WIFI_ADDRESS " dev " DEVICE "\n"
                                  "link set " DEVICE " mtu %d txqueuelen 1000 up\n"
                                  "route add " WIFI_ADDRESS " dev " DEVICE "\n"
                                  "rule add preference 1 iif " DEVICE " lookup local\n"
                                  "rule delete preference 0\n"
                                  "END",
                                  WIFI_MTU);
    if (!child_finish(&ip)) {
        job_skip("the slow link needs iproute2, and a kernel with policy routing");
    }
    set_kernel("/proc/sys/net/ipv4/conf/" DEVICE "/accept_local", "1");
}

static void make_link(void) {
    enter_namespace();
    struct ifreq request = {.ifr_name = DEVICE, .ifr_flags = IFF_TUN | IFF_NO_PI};
    const int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    require(device >= 0 && ioctl(device, TUNSETIFF, &request) == 0, "/dev/net/tun");
    route_through_device();
    shaper_start(device);
}

// Headers and acknowledgements take about a twentieth of the rate.
static void check_link(void) {
    const struct gauged link = gauge_link();
    const double delay = link.round_trip_seconds / WIFI_ROUND_TRIP_SECONDS;
    const double rate = link.bits_per_second / WIFI_BITS_PER_SECOND;
    const bool holds = delay >= 1 && delay <= 1.2 && rate >= 0.85 && rate <= 1;
    printf("the link %s: round trips of %.1f ms, and %.1f Mbit/s of data over two streams\n",
           holds ? "as measured" : "is off its mark", 1e3 * link.round_trip_seconds,
           link.bits_per_second / 1e6);
    exit(holds ? EXIT_SUCCESS : EXIT_FAILURE);
}

int main(int argc, char **argv) {
    make_link();
    if (argc < 2) {
        check_link();
    }
    const pid_t child = setenv("ADDRESS", WIFI_ADDRESS, true) ? -1 : fork();
    if (child == 0) {
        job_die_with_parent();
        execvp(argv[1], argv + 1);
    }
    int status = 0;
    if (child <= 0 || waitpid(child, &status, 0) < 0 || !WIFEXITED(status)) {
        job_fail("%s did not run to its end", argv[1]);
    }
    return WEXITSTATUS(status);
}
