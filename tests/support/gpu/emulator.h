// What the driver's files share.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

enum {  // The driver's results.
    SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NO_DEVICE = 100,
    INVALID_DEVICE = 101, INVALID_CONTEXT = 201, INVALID_PTX = 218, INVALID_HANDLE = 400,
    NOT_FOUND = 500, ILLEGAL_ADDRESS = 700, ILLEGAL_INSTRUCTION = 715, MISALIGNED_ADDRESS = 716,
    INVALID_ADDRESS_SPACE = 717, LAUNCH_FAILED = 719, NOT_SUPPORTED = 801,
};
enum { WARP = 32, MOST_SHARED = 48 * 1024, MOST_LOCAL = 512 * 1024, MOST_PARAMETERS = 512 };

typedef struct {  // A GPU, which is also its one context.
    _Atomic int fault;
    int has_used_heap;
    u64 allocated, heap_used, heap_limit, clock;
} Device;
typedef struct { Device *device; char *ptx; u64 *symbols; Entry *entries; u32 shared_start; } Module;
typedef struct { Module *module; const Entry *entry; } Kernel;
typedef struct Launch {
    Kernel kernel;
    u32 blocks, lanes, shared_bytes;
    u64 words[MOST_PARAMETERS];
    struct Launch *next;
} Launch;

typedef struct {
    _Atomic u64 launches, bytes_to_device, bytes_from_device, bytes_allocated, heap_bytes, modules;
} Counters;
extern Counters emulated_counters;
extern Device *active_device;  // The one whose memory is in use. Only one is at a time.

// memory.c
void fill_with_garbage(void *bytes, u64 size);
u64 allocate(u64 size);
int release(u64 address);
void *for_copy(u64 address, u64 size);
void start_block_memory(u32 shared_start, u32 shared_bytes);
void use_local_memory(u32 lane);

// warp.c
u32 random_word(void);
void run_launch(Launch *);
_Noreturn void fault(int result, int line, const char *format, ...);
