// A hash table of entries that embed a clv_entry. Zero is an empty one. The order of a walk follows
// from the calls made, and never from addresses.
#ifndef CLV_TABLE_H
#define CLV_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The first member of whatever is stored.
typedef struct clv_entry {
    uint64_t key;
    size_t position; // in `all`
    struct clv_entry *next;
} clv_entry;

// Walk `all` from the end to be free to remove the current entry.
typedef struct clv_table {
    clv_entry **all, **buckets;
    size_t count, capacity;
} clv_table;

void *clv_table_find(const clv_table *table, uint64_t key);

// Adds `size` zeroed bytes under a new key. Null if memory runs out.
void *clv_table_add(clv_table *table, uint64_t key, size_t size);

// Frees the entry.
void clv_table_remove(clv_table *table, clv_entry *entry);

// Frees all of them, and the table's own memory.
void clv_table_clear(clv_table *table);

static inline void *clv_table_at(const clv_table *table, size_t position) {
    return table->all[position];
}

#endif
