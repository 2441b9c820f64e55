// Hands messages and ticks to the parts of work sharing; see state.h.
#include "protocol/store/record.h"
#include "protocol/work/broker.h"
#include "protocol/work/digests.h"
#include "protocol/work/resident.h"
#include "protocol/work/stash.h"
#include "protocol/work/supply.h"
#include <stdlib.h>

bool clv_work_create(clv_protocol *protocol, const clv_protocol_desc *desc) {
    clv_work *work = protocol->work = calloc(1, sizeof *work);
    if (work) {
        TAILQ_INIT(&work->own);
        TAILQ_INIT(&work->borrowed);
        TAILQ_INIT(&work->mirrors);
        TAILQ_INIT(&work->parked);
        STAILQ_INIT(&work->copies);
        work->chunk = desc->input_chunk ? desc->input_chunk : CLV_STORE_CHUNK;
    }
    return work;
}

void clv_work_leave(clv_protocol *protocol) {
    while (!TAILQ_EMPTY(&protocol->work->borrowed)) {
        clv_borrowed_return(protocol, TAILQ_FIRST(&protocol->work->borrowed));
    }
    clv_origin_close(protocol, true);
    clv_resident_close(protocol, true);
}

void clv_work_destroy(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    if (!work) {
        return;
    }
    while (!TAILQ_EMPTY(&work->borrowed)) {
        clv_borrowed_drop(protocol, TAILQ_FIRST(&work->borrowed));
    }
    clv_recalls_close(protocol);
    clv_origin_close(protocol, false);
    clv_resident_close(protocol, false);
    clv_keeper_close(protocol);
    clv_broker_clear(protocol);
    clv_mirrors_trim(protocol, true);
    while (work->channels.count > 0) {
        clv_channel_close(protocol, work->channels.all[0]->key);
    }
    clv_stash_clear(protocol);
    cleave_ranges_clear(&work->affinity.familiar);
    cleave_ranges_clear(&work->affinity.lasting);
    clv_table_clear(&work->sheets);
    clv_table_clear(&work->shelves);
    clv_table_clear(&work->channels);
    clv_table_clear(&work->suppliers);
    clv_table_clear(&work->laggards);
    clv_payloads_free(work);
    free(work);
    protocol->work = NULL;
}

void clv_work_lose(clv_protocol *protocol, clv_id peer) {
    clv_work *work = protocol->work;
    clv_channel_close(protocol, peer);
    for (clv_borrowed *borrowed = TAILQ_FIRST(&work->borrowed), *next; borrowed; borrowed = next) {
        next = TAILQ_NEXT(borrowed, link);
        if (borrowed->origin == peer) {
            clv_borrowed_drop(protocol, borrowed);
        } else if (borrowed->is_cut_off) {
            clv_borrowed_return(protocol, borrowed);
        }
    }
    clv_origin_lose(protocol, peer);
    clv_keeper_lose(protocol, peer);
    clv_digests_lose(protocol, peer);
    clv_broker_withdraw(protocol, peer);
    clv_supplier *supplier = clv_table_find(&work->suppliers, peer);
    if (supplier) {
        supplier->until = supplier->told_until = 0;
    }
}

static const char *take_fetched(clv_protocol *protocol, clv_id from, const Clv__Fetched *answer) {
    const size_t size = answer->payload ? answer->payload->data.len : 0;
    clv_request request;
    if (!clv_channel_answer(protocol, from, answer->serial, true, size, &request) ||
        !request.owner) {
        return NULL;
    }
    return request.fetcher->answer(protocol, &request, answer);
}

const char *clv_work_receive(clv_protocol *protocol, clv_id from, const Clv__Work *message) {
    clv_stragglers_hear(protocol, from);
    switch (message->body_case) {
    case CLV__WORK__BODY_SUPPLY:
        clv_supply_receive(protocol, from, message->supply);
        return NULL;
    case CLV__WORK__BODY_ASK:
        return clv_broker_receive(protocol, from, message->ask);
    case CLV__WORK__BODY_LOAN:
        return clv_borrower_receive(protocol, message->loan);
    case CLV__WORK__BODY_REPORT:
        return clv_intake_report(protocol, from, message->report);
    case CLV__WORK__BODY_RECEIPT:
        return clv_report_receipt(protocol, from, message->receipt);
    case CLV__WORK__BODY_FETCH:
        return message->fetch->digest ? clv_digests_serve(protocol, from, message->fetch)
                                      : clv_fetch_serve(protocol, from, message->fetch);
    case CLV__WORK__BODY_FETCHED:
        return take_fetched(protocol, from, message->fetched);
    case CLV__WORK__BODY_KEEPING:
        return clv_resident_hear(protocol, from, message->keeping);
    case CLV__WORK__BODY_RELEASE:
        clv_keeper_release(protocol, from, message->release);
        return NULL;
    case CLV__WORK__BODY_CANVASS:
        clv_stash_tell(protocol, from);
        return NULL;
    case CLV__WORK__BODY_SHELVED:
        return clv_digests_hear(protocol, from, message->shelved);
    default:
        return "a message about work is empty";
    }
}

void clv_work_stir(clv_protocol *protocol) {
    protocol->work->stirred = true;
}

void clv_work_tick(clv_protocol *protocol) {
    clv_supply_refresh(protocol);
    clv_channels_tick(protocol);
    clv_origin_tick(protocol);
    clv_recalls_tick(protocol);
    clv_restraint_tick(protocol);
    clv_bites_tick(protocol);
    clv_broker_tick(protocol);
    clv_borrower_tick(protocol);
    clv_hunger_tick(protocol);
    clv_supply_tell(protocol);
    clv_keeper_tick(protocol);
    clv_mirrors_trim(protocol, false);
    clv_stash_tick(protocol);
    clv_digests_tick(protocol);
}
