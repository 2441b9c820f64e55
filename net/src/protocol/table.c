#include "protocol/table.h"

#include <stdlib.h>

static clv_entry **bucket_of(const clv_table *table, uint64_t key) {
    return &table->buckets[(key * 0x9E3779B97F4A7C15U >> 32) & (table->capacity - 1)];
}

static void chain(const clv_table *table, clv_entry *entry) {
    clv_entry **bucket = bucket_of(table, entry->key);
    entry->next = *bucket;
    *bucket = entry;
}

// `all` and `buckets` are the two halves of one block.
static bool grow(clv_table *table) {
    const size_t capacity = table->capacity ? 2 * table->capacity : 4;
    clv_entry **all = calloc(2 * capacity, sizeof(clv_entry *));
    if (!all) {
        return false;
    }
    clv_entry **old = table->all;
    *table = (clv_table){all, all + capacity, table->count, capacity};
    for (size_t i = 0; i < table->count; i++) {
        chain(table, all[i] = old[i]);
    }
    free(old);
    return true;
}

void *clv_table_find(const clv_table *table, uint64_t key) {
    clv_entry *entry = table->count ? *bucket_of(table, key) : NULL;
    while (entry && entry->key != key) {
        entry = entry->next;
    }
    return entry;
}

void *clv_table_add(clv_table *table, uint64_t key, size_t size) {
    clv_entry *entry = table->count < table->capacity || grow(table) ? calloc(1, size) : NULL;
    if (entry) {
        entry->key = key;
        entry->position = table->count;
        table->all[table->count++] = entry;
        chain(table, entry);
    }
    return entry;
}

void clv_table_remove(clv_table *table, clv_entry *entry) {
    clv_entry **link = bucket_of(table, entry->key);
    while (*link != entry) {
        link = &(*link)->next;
    }
    *link = entry->next;
    clv_entry *last = table->all[--table->count];
    last->position = entry->position;
    table->all[last->position] = last;
    free(entry);
}

void clv_table_clear(clv_table *table) {
    for (size_t i = 0; i < table->count; i++) {
        free(table->all[i]);
    }
    free(table->all);
    *table = (clv_table){0};
}
