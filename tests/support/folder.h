#ifndef SUPPORT_FOLDER_H
#define SUPPORT_FOLDER_H

#include <stddef.h>

// Hidden files included.
size_t count_files(const char *folder);

void remove_tree(const char *folder);

// A new empty working folder, and its end.
void enter_empty_folder(void);
void remove_entered_folder(void);

#endif
