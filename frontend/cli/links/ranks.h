// Rank 0 runs the command, and gives the other ranks their orders.
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

typedef enum order { ORDER_TO_LEND, ORDER_TO_LEAVE, ORDER_TO_END } order;

int own_rank(void);
int rank_count(void);

// Rank 0 gives an order, and every rank returns it. The others sleep until then.
order ranks_share_order(order given);

#endif
