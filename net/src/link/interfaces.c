// Android 5 has no getifaddrs, and since Android 11 an app may neither bind a netlink socket nor
// ask it for links. Asking an unbound one for addresses, and ioctl for the rest, works everywhere.
#include "link/interfaces.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <stdalign.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { LONGEST_REPLY = 8192 }; // the kernel sends more at once only to those who read more

typedef struct listing {
    int family;
    int netlink_fd, ioctl_fd;
    clv_interface_visitor *visit;
    void *self;
} listing;

// None if the interface has gone.
static unsigned flags_of(const listing *list, unsigned index) {
    struct ifreq request = {.ifr_ifindex = (int)index};
    const bool known = ioctl(list->ioctl_fd, SIOCGIFNAME, &request) == 0 &&
                       ioctl(list->ioctl_fd, SIOCGIFFLAGS, &request) == 0;
    return known ? (unsigned short)request.ifr_flags : 0;
}

// Where there is an IFA_LOCAL, IFA_ADDRESS may be the far end of a tunnel.
static const void *own_address(struct nlmsghdr *message, size_t size) {
    const void *address = NULL;
    long left = (long)IFA_PAYLOAD(message);
    for (struct rtattr *at = IFA_RTA(NLMSG_DATA(message)); RTA_OK(at, left);
         at = RTA_NEXT(at, left)) {
        const bool wanted = at->rta_type == IFA_LOCAL || (at->rta_type == IFA_ADDRESS && !address);
        if (wanted && RTA_PAYLOAD(at) == size) {
            address = RTA_DATA(at);
        }
    }
    return address;
}

static void take_address(const listing *list, struct nlmsghdr *message) {
    const struct ifaddrmsg *facts = NLMSG_DATA(message);
    clv_interface found = {.prefix_bits = facts->ifa_prefixlen,
                           .flags = flags_of(list, facts->ifa_index)};
    const bool is_v4 = list->family == AF_INET;
    const size_t size = is_v4 ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    const void *address = own_address(message, size);
    // A kernel that lacks the family answers with those that it has.
    if (facts->ifa_family != list->family || !address || !(found.flags & IFF_UP)) {
        return;
    }
    found.address.any.sa_family = facts->ifa_family;
    memcpy(is_v4 ? (void *)&found.address.v4.sin_addr : &found.address.v6.sin6_addr, address, size);
    if (!is_v4 && IN6_IS_ADDR_LINKLOCAL(&found.address.v6.sin6_addr)) {
        found.address.v6.sin6_scope_id = facts->ifa_index;
    }
    list->visit(list->self, &found);
}

static bool ask(const listing *list) {
    const struct {
        struct nlmsghdr header;
        struct ifaddrmsg wanted;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = RTM_GETADDR,
         .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP},
        {.ifa_family = (uint8_t)list->family},
    };
    return TEMP_FAILURE_RETRY(send(list->netlink_fd, &request, sizeof request, 0)) > 0;
}

// False after the last reply, which ends in NLMSG_DONE or NLMSG_ERROR.
static bool take_reply(const listing *list) {
    alignas(struct nlmsghdr) char reply[LONGEST_REPLY];
    const ssize_t size = TEMP_FAILURE_RETRY(recv(list->netlink_fd, reply, sizeof reply, 0));
    int64_t left = size;
    for (struct nlmsghdr *at = (void *)reply; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
        if (at->nlmsg_type != RTM_NEWADDR) {
            return false;
        }
        take_address(list, at);
    }
    return size > 0;
}

void clv_interfaces_visit(int family, clv_interface_visitor *visit, void *self) {
    const listing list = {.family = family,
                          .netlink_fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE),
                          .ioctl_fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0),
                          .visit = visit,
                          .self = self};
    for (bool more = list.netlink_fd >= 0 && list.ioctl_fd >= 0 && ask(&list); more;) {
        more = take_reply(&list);
    }
    if (list.netlink_fd >= 0) {
        close(list.netlink_fd);
    }
    if (list.ioctl_fd >= 0) {
        close(list.ioctl_fd);
    }
}
