// Measures the slow link with two TCP connections, which must share its rate.
#include "job/job.h"
#include "net/wifi.h"
#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum { PINGS = 9, STREAMS = 2, PATIENCE_MS = 5000 };

#define SLOW_START_SECONDS 0.4
#define COUNTED_SECONDS 1.0

struct stream {
    int from, to;
};

static void require(bool holds) {
    if (!holds) {
        job_fail("cannot measure the slow link: %s", strerror(errno));
    }
}

static struct stream open_stream(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {inet_addr(WIFI_ADDRESS)}};
    struct sockaddr *name = (struct sockaddr *)&address;
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0), from = socket(AF_INET, SOCK_STREAM, 0);
    require(!bind(listener, name, size) && !listen(listener, 1) &&
            !getsockname(listener, name, &size) && !connect(from, name, size));
    const int to = accept(listener, NULL, NULL);
    require(to >= 0);
    return (struct stream){from, to};
}

static void pass_byte(int from, int to) {
    char byte = 0;
    require(send(from, &byte, 1, 0) == 1 && recv(to, &byte, 1, 0) == 1);
}

static double round_trip(struct stream stream) {
    double seconds[PINGS];
    for (size_t i = 0; i < PINGS; i++) {
        const double start = job_now();
        pass_byte(stream.from, stream.to);
        pass_byte(stream.to, stream.from);
        seconds[i] = job_now() - start;
    }
    return job_quantile(seconds, PINGS, 0.5);
}

// Keeps the streams full for a while, and returns the bits a second that arrive.
static double pump(const struct stream streams[STREAMS], double seconds) {
    static char bytes[1 << 16];
    struct pollfd ends[STREAMS][2];
    for (size_t i = 0; i < STREAMS; i++) {
        ends[i][0] = (struct pollfd){.fd = streams[i].from, .events = POLLOUT};
        ends[i][1] = (struct pollfd){.fd = streams[i].to, .events = POLLIN};
    }
    const double start = job_now();
    double received = 0;
    while (job_now() < start + seconds) {
        require(poll(*ends, sizeof ends / sizeof **ends, PATIENCE_MS) > 0);
        for (size_t i = 0; i < STREAMS; i++) {
            send(streams[i].from, bytes, sizeof bytes, MSG_DONTWAIT);
            const ssize_t size = recv(streams[i].to, bytes, sizeof bytes, MSG_DONTWAIT);
            received += size > 0 ? (double)size : 0;
        }
    }
    return 8 * received / (job_now() - start);
}

struct gauged gauge_link(void) {
    const struct stream streams[STREAMS] = {open_stream(), open_stream()};
    const double seconds = round_trip(streams[0]);
    pump(streams, SLOW_START_SECONDS);
    return (struct gauged){seconds, pump(streams, COUNTED_SECONDS)};
}
