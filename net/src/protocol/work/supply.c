#include "protocol/work/supply.h"

#include "protocol/work/borrower.h"
#include "protocol/work/broker.h"
#include "protocol/work/origin.h"

void clv_supply_refresh(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    unsigned count = 0;
    uint64_t serial = 0;
    const clv_neighbour *neighbours = clv_tree_neighbours(protocol, &count, &serial);
    if (serial == work->neighbours_serial && count == work->suppliers.count) {
        return;
    }
    work->neighbours_serial = serial;
    for (unsigned i = 0; i < count; i++) {
        clv_supplier *supplier = clv_table_find(&work->suppliers, neighbours[i].id);
        if (supplier ||
            (supplier = clv_table_add(&work->suppliers, neighbours[i].id, sizeof *supplier))) {
            supplier->place = neighbours[i];
            supplier->is_listed = true;
            supplier->met_at = supplier->met_at > 0 ? supplier->met_at : protocol->now;
        }
    }
    for (size_t i = work->suppliers.count; i-- > 0;) {
        clv_supplier *supplier = clv_table_at(&work->suppliers, i);
        if (supplier->is_listed) {
            supplier->is_listed = false;
        } else {
            clv_table_remove(&work->suppliers, &supplier->entry);
        }
    }
}

double clv_supplier_backlog(const clv_protocol *protocol, const clv_supplier *supplier) {
    const bool is_fresh = protocol->now < supplier->heard_at + protocol->timeout;
    return is_fresh ? clv_left(protocol, supplier->until) : 0;
}

void clv_supply_receive(clv_protocol *protocol, clv_id from, const Clv__Supply *supply) {
    clv_work *work = protocol->work;
    clv_supply_refresh(protocol);
    clv_supplier *supplier = clv_table_find(&work->suppliers, from);
    if (!supplier) {
        return;
    }
    const double backlog = clv_sane(supply->backlog);
    if (backlog > 0) {
        work->is_quiet = false;
        if (supplier->place.is_leaf) {
            clv_broker_withdraw(protocol, from);
        }
        if (!work->hunger.is_out) {
            clv_broker_withdraw(protocol, protocol->id); // the new ask takes its place
            work->hunger.ask_at = protocol->now;
        } else if (backlog > 2 * clv_supplier_backlog(protocol, supplier)) {
            work->hunger.ask_at = fmin(work->hunger.ask_at, protocol->now + clv_patience(protocol));
        }
    }
    supplier->until = protocol->now + backlog;
    supplier->heard_at = protocol->now;
    supplier->asked_at = 0;
}

double clv_supply_here(const clv_protocol *protocol) {
    return fmax(clv_origin_supply(protocol), clv_borrower_supply(protocol));
}

// A member has nobody else to ask, so it need only know whether there is any work at all.
static bool is_news(clv_protocol *protocol, const clv_supplier *supplier, double backlog) {
    const double believed = clv_left(protocol, supplier->told_until);
    const double margin = clv_patience(protocol) / 4;
    if (supplier->is_owed || (backlog == 0 && believed > margin)) {
        return true;
    }
    if (backlog == 0) {
        return false;
    }
    const bool is_off = backlog > 3 * believed + margin || believed > 3 * backlog + margin;
    // A new neighbour may not know this node for one yet, and so is told again sooner.
    const double interval = fmin(protocol->timeout / 2, supplier->told_at - supplier->met_at);
    const double stale_at = fmin(supplier->told_until, supplier->told_at + interval);
    return (is_off && !supplier->place.is_leaf) ||
           clv_is_due(protocol, fmax(stale_at, supplier->told_at + margin));
}

void clv_supply_tell(clv_protocol *protocol) {
    clv_work *work = protocol->work;
    double best = clv_supply_here(protocol);
    if (best == 0 && work->is_quiet) {
        return;
    }
    double second = best;
    const clv_supplier *richest = NULL;
    for (size_t i = 0; i < work->suppliers.count; i++) {
        const clv_supplier *supplier = clv_table_at(&work->suppliers, i);
        const double backlog = clv_supplier_backlog(protocol, supplier);
        second = fmax(second, fmin(best, backlog));
        richest = backlog > best ? supplier : richest;
        best = fmax(best, backlog);
    }
    work->is_quiet = best == 0;
    for (size_t i = 0; i < work->suppliers.count; i++) {
        clv_supplier *supplier = clv_table_at(&work->suppliers, i);
        Clv__Supply supply = CLV__SUPPLY__INIT;
        const double backlog = supplier == richest ? second : best;
        supply.backlog =
            (float)(supplier->place.is_leaf && backlog > 0 ? fmax(backlog, protocol->timeout)
                                                           : backlog);
        if (is_news(protocol, supplier, supply.backlog)) {
            CLV_SEND(protocol, supplier->entry.key, SUPPLY, supply, &supply);
            supplier->told_until = protocol->now + supply.backlog;
            supplier->told_at = protocol->now;
            supplier->is_owed = false;
            is_news(protocol, supplier, supply.backlog); // for the tick at which it goes stale
        }
    }
}
