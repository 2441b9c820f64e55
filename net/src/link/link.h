// What a node and the link that carries its frames ask of each other, on the node's thread.
#ifndef CLV_LINK_H
#define CLV_LINK_H

#include "protocol/protocol.h"

struct event_base;

// What a link knows of a node's contact.
typedef struct clv_whereabouts {
    clv_id id;
    char **addresses;
    size_t address_count;
} clv_whereabouts;

// The node, as its link sees it. A link calls it from `pump` or from events of its own on `base`,
// and never from the transport's functions.
typedef struct clv_link_host {
    void *self;
    struct event_base *base;

    // These mean what their namesakes in protocol.h do.
    const char *(*receive)(void *self, clv_id from, const void *frame, size_t size);
    void (*found)(void *self, const clv_whereabouts *node);
    void (*unreachable)(void *self, clv_id peer);
    void (*broken)(void *self, clv_id peer);

    // The latest `seek` has failed, in every way that the link has.
    void (*missed)(void *self, cleave_status status, const char *why);

    // The root cell of the node's tree; 0 unless it is a member.
    uint64_t (*tree)(void *self);

    void (*warn)(void *self, const char *message);
} clv_link_host;

typedef struct clv_link {
    clv_transport transport; // its `self` is also that of `pump` and `close`
    clv_whereabouts node;    // this one
    const char *address;     // for cleave_node_info
    bool founds;

    // Follows each tick, and returns when to call again if nothing else happens.
    double (*pump)(void *self, double now);

    // Gets the last frames out and frees the link. The host ignores all calls by then.
    void (*close)(void *self);
} clv_link;

// Called once, on the thread that creates the node. It explains a failure with cleave_fail().
typedef cleave_status clv_link_open(void *how, cleave_runtime *runtime,
                                    const cleave_node_desc *desc, const clv_link_host *host,
                                    clv_link *link);

// cleave_node_create() for any link. A link that has opened is closed, whatever fails later. This
// is exported for libcleave-mpi alone, which is built and versioned with this library.
CLEAVE_API CLEAVE_CHECKED cleave_status cleave_node_create_on_link(cleave_runtime *runtime,
                                                                   const cleave_node_desc *desc,
                                                                   clv_link_open *open, void *how,
                                                                   cleave_node **node);

#endif
