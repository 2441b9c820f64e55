// What the C fragments of the docs take as given. It is put in front of each.
#include <cleave/cleave.h>
#include <cleave/collections.h>
#include <cleave/durable.h>
#include <cleave/image.h>
#include <cleave/life.h>
#include <cleave/node.h>
#include <cleave/pictures.h>
#include <cleave/power.h>
#include <cleave/signing.h>
#include <cleave/store.h>
#include <cleave/tonemap.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

extern cleave_runtime *runtime, *rt;
extern cleave_node *node;
extern cleave_group group;
extern cleave_task_desc desc;
extern const cleave_kernel primes_count, triangle_rows;
extern const char *address, *text;
extern size_t size;
extern uint64_t id;
extern void *result;
extern float sum;
extern cleave_array(float) numbers, squares;

bool save(const void *data);
float square(float x);
float add(float a, float b);
cleave_pixel develop(cleave_hdr_pixel pixel);
