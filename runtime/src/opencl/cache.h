// Program binaries on disk. The cache only saves time: any trouble with it is a miss.
#ifndef CLV_OPENCL_CACHE_H
#define CLV_OPENCL_CACHE_H

#include <stddef.h>

// `key` is all the text that the binary depends on. The result is for free().
unsigned char *clv_cache_load(const char *folder, const char *key, size_t *size);
void clv_cache_store(const char *folder, const char *key, const unsigned char *binary, size_t size);

#endif
