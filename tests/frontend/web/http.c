// The server, as a client without a browser sees it.
#include "hosts.h"
#include "site.h"
#include "support/sysfs.h"

#include <arpa/inet.h>
#include <cleave/mandelbrot.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

NetworkSuite(http);

#define LOCAL "Host: localhost\r\n"

static char head[2048], body[1 << 16];

static FILE *dial(const site *to) {
    const struct sockaddr_in address = {AF_INET, htons(to->port), {htonl(INADDR_LOOPBACK)}, {0}};
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    // Loopback's own segments are so large that its buffers grow to megabytes.
    setsockopt(fd, IPPROTO_TCP, TCP_MAXSEG, &(int){1000}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
               sizeof(struct timeval));
    cr_assert(connect(fd, (const struct sockaddr *)&address, sizeof address) == 0);
    signal(SIGPIPE, SIG_IGN);
    return fdopen(fd, "r");
}

// Returns the status, and leaves the headers in `head`.
static int read_head(FILE *from) {
    char *line = head;
    while (fgets(line, (int)(head + sizeof head - line), from) && strcmp(line, "\r\n") != 0) {
        line += strlen(line);
    }
    cr_assert(line > head, "no reply");
    return (int)strtol(head + strlen("HTTP/1.0"), NULL, 10);
}

// A reply in HTTP/1.0 has no chunks, and ends with its connection.
__attribute__((format(printf, 3, 4))) static int get(const site *from, const char *target,
                                                     const char *headers, ...) {
    FILE *stream = dial(from);
    dprintf(fileno(stream), "GET /%s HTTP/1.0\r\n", target);
    va_list args;
    va_start(args, headers);
    vdprintf(fileno(stream), headers, args);
    va_end(args);
    dprintf(fileno(stream), "\r\n");
    const int status = read_head(stream);
    body[fread(body, 1, sizeof body - 1, stream)] = '\0';
    fclose(stream);
    return status;
}

static FILE *open_picture(const site *from, const char *query) {
    FILE *stream = dial(from);
    dprintf(fileno(stream), "GET /picture?%s HTTP/1.0\r\n" LOCAL "\r\n", query);
    cr_assert_eq(read_head(stream), 200, "%s", head);
    return stream;
}

typedef struct message {
    json_t *header;
    uint16_t data[1 << 17];
    size_t size;
} message;

// Valid until the next.
static const message *read_message(FILE *from) {
    static message latest;
    uint32_t sizes[2];
    cr_assert(fread(sizes, sizeof sizes, 1, from) == 1, "the picture broke off");
    cr_assert(sizes[0] <= sizeof body && sizes[1] <= sizeof latest.data);
    cr_assert(fread(body, 1, sizes[0], from) == sizes[0]);
    json_decref(latest.header);
    cr_assert((latest.header = json_loadb(body, sizes[0], 0, NULL)));
    cr_assert((latest.size = fread(latest.data, 1, sizes[1], from)) == sizes[1]);
    return &latest;
}

#define SPIRAL "width=500&height=400&x=-0.7436&y=0.1318&span=0.02&iterations=300"
enum { WIDTH = 500, HEIGHT = 400 };

// Asserts that each row of SPIRAL comes once, as `cleave mandelbrot` paints it. Returns how many
// came from that node's device.
static int check_spiral(const site *from, const char *name, const char *device) {
    if (!exists("spiral.ppm")) {
        run(0, "mandelbrot --size 500x400 --center -0.7436,0.1318 --span 0.02 --iterations 300"
               " --devices host -o spiral.ppm");
    }
    const netpbm expected = read_netpbm("spiral.ppm");
    FILE *stream = open_picture(from, SPIRAL);
    uint8_t palette[CLEAVE_MANDELBROT_COLORS][4];
    memcpy(palette, read_message(stream)->data, sizeof palette);
    bool has_come[HEIGHT] = {0};
    int owned = 0;
    for (int left = HEIGHT, first = 0, rows = 0; left > 0; left -= rows) {
        const message *band = read_message(stream);
        const char *its_name = NULL, *its_device = NULL;
        unpack(band->header, "{s:i, s:i, s:s, s:s}", "first", &first, "rows", &rows, "name",
               &its_name, "device", &its_device);
        owned += strcmp(its_name, name) == 0 && strcmp(its_device, device) == 0 ? rows : 0;
        size_t at = (size_t)first * WIDTH, wrong = 0;
        for (const uint16_t *run = band->data; run < band->data + band->size / 2; run++) {
            for (int i = 0; i <= *run >> 9; i++) {
                wrong += memcmp(palette[*run & 511], expected.bytes + 3 * at++, 3) != 0;
            }
        }
        cr_assert(wrong == 0 && at == (size_t)(first + rows) * WIDTH, "at row %d", first);
        cr_assert(!memchr(has_come + first, true, (size_t)rows), "row %d came twice", first);
        memset(has_come + first, true, (size_t)rows);
    }
    cr_assert(json_object_get(read_message(stream)->header, "seconds") && getc(stream) == EOF);
    fclose(stream);
    return owned;
}

Test(http, rows_come_from_an_opencl_device_too) {
    const site web = start_site("--group key --listen 127.0.0.1:0 --name desk --devices opencl");
    cr_assert_eq(check_spiral(&web, "desk", "opencl0"), HEIGHT);
    stop_site(&web);
}

Test(http, a_helper_shows_in_the_rows_and_in_the_tree) {
    setenv("CLEAVE_SYSFS",
           sysfs_write("class/power_supply/battery/type=Battery status=Discharging capacity=81"
                       " temp=305"),
           1);
    const node phone = start_node("phone", NULL, "");
    char options[160];
    snprintf(options, sizeof options, MEMBER " --join %s --eager --cpu-limit 2", phone.address);
    const site web = start_site(options);
    for (int tries = 0; check_spiral(&web, "phone", "host") == 0; tries++) {
        cr_assert(tries < 20, "the helper never took part");
    }
    json_t *tree = NULL;
    const char *name = NULL, *device = NULL;
    double speed = 0, charge = 0;
    for (int tries = 0; json_unpack(tree, "{s:[{s:[{s:s, s:{s:F, s:{s:F}, s:[{s:s}]}}]}]}", "cells",
                                    "members", "name", &name, "profile", "speed", &speed, "power",
                                    "charge", &charge, "devices", "id", &device) != 0;
         usleep(10000)) {
        cr_assert(tries++ < 3000 && get(&web, "tree", LOCAL) == 200, "%s", body);
        json_decref(tree);
        tree = json_loads(body, 0, NULL);
    }
    cr_assert(!strcmp(name, "phone") && !strcmp(device, "host") && speed > 0 && charge == 81);
    json_decref(tree);
    stop_site(&web);
    stop_node(&phone, SIGTERM);
}

Test(http, a_picture_lasts_as_long_as_its_own_connection) {
    const site web = start_site(ONE_WORKER);
    FILE *tab = open_picture(&web, "width=2&height=16000&" ENDLESS);
    read_message(tab);
    cr_assert(json_object_get(read_message(tab)->header, "rows"), "rows come before the end");
    check_spiral(&web, "", "");
    await_computing(&web, true);
    fclose(tab);
    await_computing(&web, false);

    FILE *tabs[16];
    for (size_t i = 0; i < 16; i++) {
        tabs[i] = open_picture(&web, "width=2&height=16000&" ENDLESS);
    }
    cr_assert_eq(get(&web, "picture?" SPIRAL, LOCAL), 503);
    stop_site(&web);
    for (size_t i = 0; i < 16; i++) {
        fclose(tabs[i]);
    }
}

Test(http, other_sites_and_bad_requests_are_refused) {
    const site web = start_site(ONE_WORKER);
    cr_assert_eq(get(&web, "", "Host: 127.0.0.1:%d\r\n", web.port), 200);
    assert_says(head, "Content-Security-Policy: default-src 'none';");
    assert_says(head, "Referrer-Policy: no-referrer");
    cr_assert_eq(get(&web, "tree", LOCAL "Origin: http://localhost\r\n"), 200);
    cr_assert_eq(get(&web, "", LOCAL "Sec-Fetch-Site: cross-site\r\n"), 200);
    static const char *const foreign[] = {
        "",
        "Host: example.test\r\n",
        "Host: localhost.example.test\r\n",
        "Host: localhost:80@example.test\r\n",
        LOCAL "Origin: http://example.test\r\n",
        LOCAL "Origin: http://localhost:81\r\n",
        LOCAL "Origin: null\r\n",
        LOCAL "Sec-Fetch-Site: same-site\r\n",
    };
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++) {
        cr_assert_eq(get(&web, "tree", "%s", foreign[i]), 403, "%s", foreign[i]);
    }
    cr_assert_eq(get(&web, "/localhost/tree", "Host: example.test\r\n"), 403);
    static const char *const views[][2] = {
        {"picture", "'width' must be"},
        {"picture?width=1.5&" SPIRAL, "'width' must be a whole number"},
        {"picture?x=nan&" SPIRAL, "'x' must be"},
        {"picture?span=0&" SPIRAL, "'span' must be"},
        {"picture?iterations=1000001&" SPIRAL, "from 1 to 1000000"},
        {"picture?width=4097&height=4096&" SPIRAL, "16777216 pixels"},
        {"picture?width", "NAME=VALUE"},
    };
    for (size_t i = 0; i < sizeof views / sizeof *views; i++) {
        cr_assert_eq(get(&web, views[i][0], LOCAL), 400, "%s", views[i][0]);
        assert_says(body, views[i][1]);
    }
    cr_assert_eq(get(&web, "../key", LOCAL), 404);
    cr_assert_eq(get(&web, "", LOCAL "Cookie: %015000d\r\n", 0), 200);
    cr_assert_geq(get(&web, "", LOCAL "Cookie: %017000d\r\n", 0), 400);
    cr_assert_eq(get(&web, "", LOCAL "Content-Length: 1\r\n"), 413);

    assert_says(run(1, "serve --http 127.0.0.1:%d", web.port)->err, "already in use");
    assert_says(run(2, "serve --http 127.0.0.1:65536")->err, "is not ADDR:PORT");
    stop_site(&web);
}

// Each of these pictures is more than the server queues and the sockets hold.
Test(http, a_reader_that_stalls_can_go_on_or_vanish) {
    static const char query[] = "width=1200&height=900&x=-0.7436&y=0.1318&span=2e-4&iterations=999";
    const site web = start_site(ONE_WORKER);
    FILE *slow = open_picture(&web, query), *gone = open_picture(&web, query);
    await_computing(&web, false);
    fclose(gone);
    size_t bytes = 0;
    for (const message *next; !json_object_get((next = read_message(slow))->header, "seconds");) {
        bytes += next->size;
    }
    cr_assert_gt(bytes, 500000, "%zu", bytes);
    fclose(slow);
    stop_site(&web);
}

Test(http, idle_connections_make_way) {
    const site web = start_site(ONE_WORKER);
    FILE *idle[80];
    for (size_t i = 0; i < 80; i++) {
        idle[i] = dial(&web);
    }
    cr_assert_eq(get(&web, "", LOCAL), 200);
    for (size_t i = 0; i < 80; i++) {
        const bool is_closed = poll(&(struct pollfd){fileno(idle[i]), POLLIN, 0}, 1, 0);
        cr_assert_eq(is_closed, i < 80 + 1 - 64, "connection %zu", i);
        fclose(idle[i]);
    }
    stop_site(&web);
}

static const char *get_within(const host *machine, const site *from, const char *path) {
    return finish_with(0, launch(machine->enter,
                                 "bash -c 'exec 3<>/dev/tcp/10.9.0.1/%d; printf \"GET %s"
                                 " HTTP/1.0\\r\\nHost: desk\\r\\n\\r\\n\" >&3; cat <&3'",
                                 from->port, path))
        ->out;
}

Test(http, any_other_address_needs_the_token) {
    const host machine = first_host();
    configure(&machine, "address add 10.9.0.1/24 dev lo\n");
    site web = await_site(launch(machine.cleave, "serve --http 10.9.0.1:0 " ONE_WORKER));
    const site everywhere = await_site(launch(machine.cleave, "serve --http :0 " ONE_WORKER));
    cr_assert(strlen(web.root) == 34 && strlen(everywhere.root) == 34);
    assert_says(get_within(&machine, &web, web.root), " 200 ");
    assert_says(get_within(&machine, &web, everywhere.root), " 403 ");
    assert_says(get_within(&machine, &web, "/"), " 403 ");
    assert_says(get_within(&machine, &everywhere, "/tree"), " 403 ");
    web.root[32] = web.root[32] == '0' ? '1' : '0';
    assert_says(get_within(&machine, &web, web.root), " 403 ");
    stop_site(&web);
    stop_site(&everywhere);
}
