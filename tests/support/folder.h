#ifndef SUPPORT_FOLDER_H
#define SUPPORT_FOLDER_H

#include <stddef.h>

// Hidden files included.
size_t count_files(const char *folder);

#endif
