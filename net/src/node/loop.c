#include "node/loop.h"

#include "disk/crew.h"
#include "engine/adapter.h"
#include "node/ratings.h"
#include "power/watch.h"
#include "system/clock.h"
#include "system/crypto.h"
#include <cleave/reach.h>
#include <cleave/thread.h>
#include <errno.h>
#include <fcntl.h>
#include <openssl/rand.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

// The engine's news is taken no more often, so that a flood of tiny tasks costs their app little.
#define ENGINE_REST_SECONDS 200e-6
#define CHARGE_SECONDS 1e-3         // reading a thread's CPU time is a system call
#define SHORTEST_ALARM_SECONDS 1e-6 // zero would turn it off

struct clv_loop {
    cleave_runtime *runtime;
    cleave_node_desc desc; // for its modes and callbacks
    clv_board *board;
    pthread_t thread;
    clv_adapter *adapter;
    clv_folder *folder; // these are optional
    clv_crew *crew;
    clv_ratings *ratings;
    clv_link link;
    clv_protocol *protocol; // null once the node has left
    clv_watch watch;

    struct event_base *base;
    int bell_fd, alarm_fd;
    struct event *bell, *alarm, *engine, *disk;
    double alarm_at;  // what `alarm_fd` is set to
    double engine_at; // when to watch the engine again; infinite while it is watched
    double polled_at;
    bool fed; // the protocol has had input since its last tick

    cleave_reach reach; // as the runtime has been told
    uint64_t asked;
    bool surveying, stopping, has_joined;
    double charged_at, charged_cpu_seconds;
};

// Whether the protocol still takes input, which then needs a tick.
static bool feed(clv_loop *loop) {
    loop->fed = true;
    return loop->protocol != NULL;
}

static const char *on_receive(void *self, clv_id from, const void *frame, size_t size) {
    clv_loop *loop = self;
    return feed(loop) ? clv_protocol_receive(loop->protocol, clv_uptime(), from, frame, size)
                      : NULL;
}

static void on_unreachable(void *self, clv_id peer) {
    clv_loop *loop = self;
    if (feed(loop)) {
        clv_protocol_unreachable(loop->protocol, clv_uptime(), peer);
    }
}

static void on_broken(void *self, clv_id peer) {
    clv_loop *loop = self;
    if (feed(loop)) {
        clv_protocol_broken(loop->protocol, clv_uptime(), peer);
    }
}

static void post_attempt(clv_loop *loop, cleave_status status, const char *why) {
    clv_board *board = loop->board;
    pthread_mutex_lock(&board->lock);
    board->arrived |= loop->desc.visitor && status == CLEAVE_OK;
    board->missed = status;
    snprintf(board->why, sizeof board->why, "%s", why);
    pthread_cond_broadcast(&board->changed);
    pthread_mutex_unlock(&board->lock);
}

static Clv__Contact contact_of(const clv_whereabouts *node) {
    Clv__Contact contact = CLV__CONTACT__INIT;
    contact.id = node->id;
    contact.addresses = node->addresses;
    contact.n_addresses = node->address_count;
    return contact;
}

static void on_found(void *self, const clv_whereabouts *node) {
    clv_loop *loop = self;
    if (feed(loop)) {
        const Clv__Contact contact = contact_of(node);
        clv_protocol_found(loop->protocol, clv_uptime(), &contact);
        post_attempt(loop, CLEAVE_OK, "");
    }
}

static void on_missed(void *self, cleave_status status, const char *why) {
    clv_loop *loop = self;
    if (!feed(loop) || loop->board->arrived) {
        return;
    }
    if (loop->desc.may_found && !loop->desc.visitor && status == CLEAVE_UNREACHABLE) {
        clv_protocol_found_tree(loop->protocol, clv_uptime());
    } else {
        post_attempt(loop, status, why);
    }
}

static uint64_t tree_of(void *self) {
    const clv_loop *loop = self;
    if (!loop->protocol) {
        return 0;
    }
    const clv_standing standing = clv_protocol_standing(loop->protocol);
    return standing.member ? standing.root : 0;
}

static void on_warning(void *self, const char *message) {
    const clv_loop *loop = self;
    if (loop->protocol && loop->desc.log) {
        loop->desc.log(loop->desc.user, CLEAVE_LOG_WARNING, message);
    }
}

static void on_bell(int fd, short what, void *self) {
    (void)what;
    clv_loop *loop = self;
    eventfd_read(fd, &(eventfd_t){0});
    clv_board *board = loop->board;
    pthread_mutex_lock(&board->lock);
    const bool survey = board->wants_survey;
    board->wants_survey = false;
    if (board->has_report) {
        board->has_report = false;
        clv_watch_tell(&loop->watch, &board->report);
    }
    loop->asked = board->asked;
    loop->stopping = board->stop;
    pthread_mutex_unlock(&board->lock);
    if (survey) {
        loop->surveying = true;
        clv_protocol_survey(loop->protocol, clv_uptime());
    }
}

// Setting the alarm again, as the turn will, makes its descriptor quiet.
static void on_alarm(int fd, short what, void *self) {
    (void)fd, (void)what;
    ((clv_loop *)self)->alarm_at = 0;
}

static void on_engine(int fd, short what, void *self) {
    (void)fd, (void)what;
    clv_loop *loop = self;
    const double now = clv_uptime();
    clv_adapter_poll(loop->adapter, loop->protocol, now);
    // A rest costs a wake-up, so lone news gets none.
    loop->engine_at =
        now < loop->polled_at + 2 * ENGINE_REST_SECONDS ? now + ENGINE_REST_SECONDS : now;
    loop->polled_at = now;
}

static void on_disk(int fd, short what, void *self) {
    (void)fd, (void)what;
    clv_loop *loop = self;
    clv_crew_poll(loop->crew, loop->protocol, clv_uptime());
}

static void post_reach(clv_loop *loop, cleave_reach reach) {
    if (reach.others != loop->reach.others || reach.round_trip != loop->reach.round_trip) {
        cleave_runtime_set_reach(loop->runtime, loop->reach = reach);
    }
}

static void post_standing(clv_loop *loop) {
    const clv_standing standing = clv_protocol_standing(loop->protocol);
    post_reach(loop, (cleave_reach){standing.nodes - standing.member, standing.round_trip});
    clv_board *board = loop->board;
    cleave_node_info *info = &board->info;
    pthread_mutex_lock(&board->lock);
    bool news = board->answered != loop->asked || info->member != standing.member ||
                info->nodes != standing.nodes;
    board->answered = loop->asked;
    board->arrived |= standing.member;
    info->member = standing.member;
    info->coordinator = standing.coordinator;
    info->nodes = standing.nodes;
    info->bytes_sent = standing.bytes_sent;
    info->bytes_received = standing.bytes_received;
    info->power = loop->watch.power;
    info->lending = loop->watch.lending;
    if (loop->surveying &&
        clv_protocol_surveyed(loop->protocol, &board->cells, &board->cell_count)) {
        loop->surveying = false;
        board->surveyed = news = true;
    }
    if (clv_desk_serve(&board->desk, loop->protocol)) {
        loop->fed = news = true;
    }
    if (clv_musters_serve(&board->musters, loop->protocol)) {
        loop->fed = news = true;
    }
    if (clv_farewells_serve(board, loop->protocol)) {
        loop->fed = news = true;
    }
    if (news) {
        pthread_cond_broadcast(&board->changed);
    }
    pthread_mutex_unlock(&board->lock);
}

// Joining is part of starting up, which no limit covers.
static void charge(clv_loop *loop, double now) {
    if ((loop->has_joined && now < loop->charged_at + CHARGE_SECONDS) ||
        cleave_runtime_cpu_limit(loop->runtime) >= 100) {
        return;
    }
    const double cpu_seconds = clv_read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (loop->has_joined) {
        cleave_runtime_charge(loop->runtime, cpu_seconds - loop->charged_cpu_seconds);
    }
    loop->has_joined = loop->board->arrived;
    loop->charged_at = now;
    loop->charged_cpu_seconds = cpu_seconds;
}

// libevent's own timers would stand still while the system sleeps.
static void set_alarm(clv_loop *loop, double when) {
    if (when != loop->alarm_at) {
        loop->alarm_at = when;
        const double delay = fmax(when - clv_uptime(), SHORTEST_ALARM_SECONDS);
        timerfd_settime(loop->alarm_fd, 0, &(struct itimerspec){.it_value = clv_timespec(delay)},
                        NULL);
    }
}

static void take_turn(clv_loop *loop) {
    const double now = clv_uptime();
    double due = loop->desc.visitor ? INFINITY : clv_watch_tick(&loop->watch, loop->protocol, now);
    due = fmin(due, clv_protocol_tick(loop->protocol, now));
    loop->fed = false;
    due = fmin(due, loop->link.pump(loop->link.transport.self, now));
    post_standing(loop);
    charge(loop, now);

    if (now >= loop->engine_at) {
        loop->engine_at = event_add(loop->engine, NULL) == 0 ? INFINITY : now + ENGINE_REST_SECONDS;
    }
    due = fmin(due, loop->engine_at);
    const bool sleeps = !loop->fed && due > now;
    if (sleeps) {
        set_alarm(loop, due);
    }
    event_base_loop(loop->base, sleeps ? EVLOOP_ONCE : EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static void shut_down(clv_loop *loop) {
    post_reach(loop, (cleave_reach){0});
    clv_event_free(loop->bell);
    clv_event_free(loop->alarm);
    clv_event_free(loop->engine);
    clv_event_free(loop->disk);
    clv_crew_destroy(loop->crew);
    if (loop->protocol) {
        clv_protocol_destroy(loop->protocol);
        loop->protocol = NULL;
    }
    clv_ratings_close(loop->ratings, &loop->desc);
    if (loop->link.close) {
        loop->link.close(loop->link.transport.self);
    }
}

// Only this thread writes to sockets, so a SIGPIPE stays blocked here and ends with it.
static void *run(void *self) {
    clv_loop *loop = self;
    while (!loop->stopping || clv_protocol_hand_over(loop->protocol, clv_uptime())) {
        take_turn(loop);
    }
    clv_protocol_leave(loop->protocol, clv_uptime());
    shut_down(loop);
    return NULL;
}

// libevent prints, or even exits, if it gets no descriptors for a new base. So see that it can.
static bool has_spare_descriptors(int open_fd) {
    enum { NEEDED = 3 }; // for epoll, and a pipe for signals
    int spare[NEEDED];
    int count = 0;
    while (count < NEEDED && (spare[count] = fcntl(open_fd, F_DUPFD_CLOEXEC, 0)) >= 0) {
        count++;
    }
    for (int i = 0; i < count; i++) {
        close(spare[i]);
    }
    return count == NEEDED;
}

static bool open_events(clv_loop *loop) {
    loop->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    loop->alarm_fd = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC | TFD_NONBLOCK);
    if (loop->alarm_fd < 0) { // before Linux 3.15, an alarm is late by as long as the system slept
        loop->alarm_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    }
    if (loop->bell_fd < 0 || loop->alarm_fd < 0 || !has_spare_descriptors(loop->bell_fd)) {
        return false;
    }
    struct event_config *config = event_config_new();
    if (!config) {
        return false;
    }
    event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK | EVENT_BASE_FLAG_IGNORE_ENV);
    loop->base = event_base_new_with_config(config);
    event_config_free(config);
    if (!loop->base) {
        return false;
    }
    loop->bell = event_new(loop->base, loop->bell_fd, EV_READ | EV_PERSIST, on_bell, loop);
    loop->alarm = event_new(loop->base, loop->alarm_fd, EV_READ | EV_PERSIST, on_alarm, loop);
    loop->engine = event_new(loop->base, clv_adapter_fd(loop->adapter), EV_READ, on_engine, loop);
    if (loop->crew) {
        loop->disk =
            event_new(loop->base, clv_crew_fd(loop->crew), EV_READ | EV_PERSIST, on_disk, loop);
        if (!loop->disk || event_add(loop->disk, NULL) != 0) {
            return false;
        }
    }
    return loop->bell && loop->alarm && loop->engine && event_add(loop->bell, NULL) == 0 &&
           event_add(loop->alarm, NULL) == 0;
}

static cleave_status create_protocol(clv_loop *loop) {
    cleave_node_info *info = &loop->board->info;
    info->id = loop->link.node.id;
    snprintf(info->name, sizeof info->name, "%s", loop->desc.name);
    snprintf(info->address, sizeof info->address, "%s", loop->link.address);
    Clv__Contact contact = contact_of(&loop->link.node);
    contact.name = info->name;
    clv_protocol_desc desc = {
        .contact = &contact,
        .incarnation = 1, // no link gives an id a second life
        .node = &loop->desc,
        .founds = loop->link.founds,
        .transport = loop->link.transport,
        .engine = clv_adapter_engine(loop->adapter),
        .disk = loop->crew ? clv_crew_disk(loop->crew) : (clv_disk){0},
        .memory = clv_ratings_memory(loop->ratings),
        .epoch = clv_read_clock(CLOCK_REALTIME) - clv_uptime(),
    };
    if (RAND_bytes((unsigned char *)&desc.seed, sizeof desc.seed) != 1) {
        return cleave_fail(loop->runtime, CLEAVE_SYSTEM, "OpenSSL has no random bytes");
    }
    loop->protocol = clv_protocol_create(&desc, clv_uptime());
    if (!loop->protocol) {
        return cleave_fail(loop->runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    post_standing(loop);
    const cleave_status status =
        loop->ratings ? clv_ratings_restore(loop->ratings, loop->protocol) : CLEAVE_OK;
    return !status && loop->crew ? clv_crew_restore(loop->crew, loop->protocol) : status;
}

static cleave_status open_state(clv_loop *loop) {
    const cleave_node_desc *desc = &loop->desc;
    cleave_status status =
        desc->state ? clv_folder_open(loop->runtime, desc->state, &loop->folder) : CLEAVE_OK;
    if (loop->folder) {
        status = clv_ratings_open(loop->folder, &loop->ratings);
    }
    return !status && loop->folder && !desc->keeps_no_files && !desc->visitor
               ? clv_crew_create(loop->folder, desc->quota, &loop->crew)
               : status;
}

static cleave_status start(clv_loop *loop, clv_link_open *open, void *how) {
    clv_crypto_start();
    cleave_status status = clv_adapter_create(loop->runtime, &loop->desc, &loop->adapter);
    if (status != CLEAVE_OK || (status = open_state(loop)) != CLEAVE_OK) {
        return status;
    }
    if (!open_events(loop)) {
        return cleave_fail(loop->runtime, CLEAVE_SYSTEM, "cannot make the node's event loop: %s",
                           strerror(errno));
    }
    const clv_link_host host = {
        .self = loop,
        .base = loop->base,
        .receive = on_receive,
        .found = on_found,
        .unreachable = on_unreachable,
        .broken = on_broken,
        .missed = on_missed,
        .tree = tree_of,
        .warn = on_warning,
    };
    status = open(how, loop->runtime, &loop->desc, &host, &loop->link);
    if (status == CLEAVE_OK) {
        status = create_protocol(loop);
    }
    const int error =
        status == CLEAVE_OK ? cleave_thread_start(&loop->thread, "cleave-node", run, loop) : 0;
    return error ? cleave_fail(loop->runtime, CLEAVE_SYSTEM, "cannot start the node's thread: %s",
                               strerror(error))
                 : status;
}

static void release(clv_loop *loop) {
    if (loop->adapter) {
        clv_adapter_destroy(loop->adapter);
    }
    if (loop->base) {
        event_base_free(loop->base);
    }
    clv_folder_close(loop->folder);
    close(loop->bell_fd);
    close(loop->alarm_fd);
    free(loop);
}

cleave_status clv_loop_start(cleave_runtime *runtime, const cleave_node_desc *desc,
                             clv_link_open *open, void *how, clv_board *board, clv_loop **started) {
    clv_loop *loop = malloc(sizeof *loop);
    if (!loop) {
        return cleave_fail(runtime, CLEAVE_NO_MEMORY, "out of memory for a node");
    }
    *loop = (clv_loop){
        .runtime = runtime, .desc = *desc, .board = board, .bell_fd = -1, .alarm_fd = -1};
    clv_watch_start(&loop->watch, &desc->power);
    const cleave_status status = start(loop, open, how);
    if (status == CLEAVE_OK) {
        *started = loop;
        return CLEAVE_OK;
    }
    shut_down(loop);
    release(loop);
    return status;
}

void clv_loop_wake(clv_loop *loop) {
    eventfd_write(loop->bell_fd, 1);
}

void clv_loop_stop(clv_loop *loop) {
    clv_adapter_settle(loop->adapter);
    pthread_mutex_lock(&loop->board->lock);
    loop->board->stop = true;
    pthread_mutex_unlock(&loop->board->lock);
    clv_loop_wake(loop);
    pthread_join(loop->thread, NULL);
    release(loop);
}
