// The addresses of this host's network interfaces.
#ifndef CLV_INTERFACES_H
#define CLV_INTERFACES_H

#include "link/address.h"

typedef struct clv_interface {
    clv_endpoint address; // with no port; a link-local one names its interface
    unsigned prefix_bits;
    unsigned flags; // IFF_BROADCAST and the like
} clv_interface;

typedef void clv_interface_visitor(void *self, const clv_interface *interface);

// Visits each address of `family`, AF_INET or AF_INET6, on an interface that is up. Where the
// system will not tell, there are none.
void clv_interfaces_visit(int family, clv_interface_visitor *visit, void *self);

#endif
