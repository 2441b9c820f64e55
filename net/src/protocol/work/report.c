// A helper's side of reports. Each carries all that it answers for, and so renews its lease.
#include "protocol/work/pace.h"
#include <stdlib.h>
#include <string.h>

enum { REPORTS_PER_TIMEOUT = 3, REPORT_SIZE = 128 };

void clv_report_send(clv_protocol *protocol, clv_borrowed *borrowed, Clv__Report *report) {
    clv_channel *channel = clv_channel_to(protocol, borrowed->origin);
    const size_t size = REPORT_SIZE + (report->result ? report->result->payload->data.len : 0);
    borrowed->reported_at = protocol->now;
    borrowed->has_news = false;
    if (!channel) {
        return;
    }
    cleave_ranges held = {0};
    clv_set_unite(&held, &borrowed->waiting);
    const double sending =
        clv_sending_seconds(protocol, borrowed) + (double)size / channel->bandwidth;
    const clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        cleave_ranges_add(&held, bite->indices);
    }
    double first = 0;
    const double waiting =
        (double)clv_set_size(&borrowed->waiting) * clv_bites_pace(protocol, borrowed);
    const double computing = clv_bites_seconds(protocol, borrowed, &first) + waiting;
    const double fetching =
        borrowed->traffic.input + borrowed->traffic.whole > 0 ? channel->round_trip : 0;
    uint64_t numbers[2][2 * CLV_MOST_RANGES];
    report->job = borrowed->job->id;
    report->serial = clv_channel_report(protocol, channel, size, !borrowed->is_introduced);
    report->helper = borrowed->is_introduced ? NULL : clv_peers_contact(protocol, protocol->id);
    report->n_held = clv_set_pack(&held, report->held = numbers[0]);
    report->n_returned = clv_set_pack(&borrowed->returned, report->returned = numbers[1]);
    report->next = (float)(fmax(first + fetching, sending));
    report->done = (float)fmax(computing, sending);
    report->backlog = (float)clv_borrowed_supply(protocol, borrowed);
    CLV_SEND(protocol, borrowed->origin, REPORT, report, report);
    report->held = report->returned = NULL;
    cleave_ranges_clear(&held);
    cleave_ranges_clear(&borrowed->returned);
}

// The blocks at the front that one device computed, as far as they fit in a chunk.
static cleave_range next_batch(const clv_bite *bite, size_t chunk, unsigned *device) {
    const Clv__Job *job = bite->borrowed->job;
    const size_t block = (size_t)job->block;
    const uint8_t *devices = (const uint8_t *)bite->results +
                             clv_job_output_size(job, bite->planned, true) +
                             (bite->indices.begin - bite->planned.begin) / block;
    const double fitting = (double)chunk / fmax(bite->borrowed->traffic.output * (double)block, 1);
    const size_t most = MIN(clv_job_blocks(job, bite->indices), (size_t)fitting);
    size_t blocks = 1;
    while (blocks < most && devices[blocks] == devices[0]) {
        blocks++;
    }
    *device = devices[0];
    return (cleave_range){bite->indices.begin,
                          MIN(bite->indices.begin + blocks * block, bite->indices.end)};
}

// Copies `wanted` out of the batch's windows, taken one after another.
static void gather(const clv_bite *bite, cleave_range batch, cleave_range wanted, char *into) {
    const Clv__Job *job = bite->borrowed->job;
    const char *results = bite->results;
    size_t at = 0;
    for (size_t i = 0; i < job->n_args; i++) {
        const Clv__Arg *arg = job->args[i];
        if (!arg->output) {
            continue;
        }
        const cleave_range all = clv_job_output(job, arg, bite->planned);
        const cleave_range window = clv_job_output(job, arg, batch);
        const size_t size = arg->kept ? 0 : clv_span(window);
        const cleave_range part = {MAX(at, wanted.begin), MIN(at + size, wanted.end)};
        if (part.begin < part.end) {
            memcpy(into + (part.begin - wanted.begin),
                   results + (window.begin - all.begin) + (part.begin - at), clv_span(part));
        }
        at += size;
        results += clv_span(all);
    }
}

static bool send_chunk(clv_protocol *protocol, clv_bite *bite, const clv_channel *channel) {
    clv_borrowed *borrowed = bite->borrowed;
    Clv__Result result = CLV__RESULT__INIT;
    const double unpacked = (double)clv_channel_chunk(channel) / (1 - borrowed->outputs.saving);
    bite->chunk = bite->sent > 0 ? bite->chunk : (size_t)fmin(unpacked, CLV_CHUNK);
    const cleave_range batch = next_batch(bite, bite->chunk, &result.device);
    const size_t size = clv_job_output_size(borrowed->job, batch, false);
    const cleave_range chunk = {bite->sent, MIN(bite->sent + CLV_CHUNK, size)};
    char *data = malloc(2 * clv_span(chunk) + 1);
    if (!data) {
        return false;
    }
    gather(bite, batch, chunk, data);
    const bool compress = clv_squeeze_pays(protocol, &borrowed->outputs, channel->bandwidth);
    Clv__Payload payload =
        clv_payload_pack(protocol, data, clv_span(chunk), data + clv_span(chunk), compress);
    if (compress) {
        clv_squeeze_learn(&borrowed->outputs, &payload);
    }
    result.begin = batch.begin;
    result.end = batch.end;
    result.offset = chunk.begin;
    result.payload = &payload;
    bite->sent = chunk.end < size ? chunk.end : 0;
    bite->indices.begin = chunk.end < size ? batch.begin : batch.end;
    if (clv_span(bite->indices) == 0) {
        clv_bite_drop(protocol, bite);
    }
    Clv__Report report = CLV__REPORT__INIT;
    report.result = &result;
    clv_report_send(protocol, borrowed, &report);
    free(data);
    return true;
}

// The origin puts one batch together at a time, so one that has begun goes first.
static clv_bite *next_to_send(const clv_borrowed *borrowed) {
    clv_bite *found = NULL;
    clv_bite *bite = NULL;
    TAILQ_FOREACH (bite, &borrowed->bites, link) {
        found = bite->stage == CLV_BITE_DONE && (!found || bite->sent > 0) ? bite : found;
    }
    return found;
}

void clv_report_tick(clv_protocol *protocol, clv_borrowed *borrowed) {
    const clv_channel *channel = NULL;
    for (clv_bite *bite; (bite = next_to_send(borrowed)) &&
                         (channel = clv_channel_to(protocol, borrowed->origin)) &&
                         clv_channel_has_room(channel) && send_chunk(protocol, bite, channel);) {
    }
    const double period = fmax(protocol->timeout / REPORTS_PER_TIMEOUT, borrowed->interval);
    const bool holds = borrowed->waiting.count > 0 || !TAILQ_EMPTY(&borrowed->bites);
    if (borrowed->has_news || (holds && protocol->now >= borrowed->reported_at + period)) {
        clv_report_send(protocol, borrowed, &(Clv__Report)CLV__REPORT__INIT);
    }
    if (holds) {
        clv_wake_by(protocol, borrowed->reported_at + period);
    }
}

const char *clv_report_receipt(clv_protocol *protocol, clv_id from, const Clv__Receipt *receipt) {
    clv_request request;
    clv_channel_answer(protocol, from, receipt->serial, false, 0, &request);
    clv_borrowed *borrowed = clv_borrower_find(protocol, from, receipt->job);
    if (borrowed && receipt->ended) {
        clv_borrowed_drop(protocol, borrowed);
    }
    if (!borrowed || receipt->ended) {
        return NULL;
    }
    cleave_ranges unwanted = {0};
    const bool sound =
        clv_set_unpack(&unwanted, borrowed->job, receipt->unwanted, receipt->n_unwanted);
    clv_set_subtract(&borrowed->waiting, &unwanted);
    for (clv_bite *bite = TAILQ_FIRST(&borrowed->bites), *next; bite; bite = next) {
        next = TAILQ_NEXT(bite, link);
        if (clv_set_covers(&unwanted, bite->indices)) {
            clv_bite_drop(protocol, bite);
        }
    }
    cleave_ranges_clear(&unwanted);
    borrowed->is_introduced = true;
    borrowed->interval = fmin(clv_sane(receipt->interval), 2 * protocol->timeout);
    return sound ? NULL : "a receipt names a range outside its task";
}
