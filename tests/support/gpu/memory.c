// A GPU's memory. Every access is checked, and whatever is new holds garbage.
//
// A generic address holds the number of its region in its high bits, where no host address has
// any. A region is aligned as far as was promised and no further.
#include "emulator.h"

enum { REGIONS = 1 << 20, OFFSET_BITS = 36, SHARED_REGION = 0, LOCAL_REGION = 1 };
enum { LOCAL_START = 1 << 20, ALLOCATION_ALIGNMENT = 256, HEAP_ALIGNMENT = 16 };
enum { BY_MODULE, BY_HOST, BY_KERNEL };

typedef struct { u64 start, size; u8 *bytes; Device *device; int space, maker; } Region;

static Region regions[REGIONS];
static _Alignas(16) u8 shared_memory[MOST_SHARED], local_memory[WARP][MOST_LOCAL];
u64 *local_bytes = &regions[LOCAL_REGION].size;

void fill_with_garbage(void *bytes, u64 size) {
    enum { PIECE = 1 << 16 };
    static u32 garbage[2 * PIECE / sizeof(u32)];
    if (!garbage[0])
        for (u32 i = 0; i < 2 * PIECE / sizeof(u32); i++) garbage[i] = random_word() | 0x01010101;
    for (u64 done = 0; done < size; done += PIECE) {
        u64 count = size - done < PIECE ? size - done : PIECE;
        memcpy((u8 *)bytes + done, (u8 *)garbage + random_word() % PIECE, count);
    }
}

// Return the region that holds all of these bytes, if there is one.
static inline Region *region_of(u64 address, u64 size) {
    u64 number = (address - SHARED_WINDOW) >> OFFSET_BITS;
    if (number >= REGIONS) return NULL;
    Region *region = &regions[number];
    u64 offset = address - region->start;
    int is_inside = offset < region->size && size <= region->size - offset;
    return is_inside && region->device == active_device ? region : NULL;
}

void *locate(u64 address, u32 size, int space_and_access, int line) {
    static const u64 windows[] = {0, GLOBAL_WINDOW, SHARED_WINDOW, LOCAL_WINDOW, CONST_WINDOW};
    int space = space_and_access & 7, access = space_and_access & ~7;
    u64 generic = address + windows[space];
    Region *region = region_of(generic, size);
    if (address & (size - 1))
        fault(MISALIGNED_ADDRESS, line, "%#lx is no multiple of %u", address, size);
    if (!region) fault(ILLEGAL_ADDRESS, line, "%#lx is outside its memory", address);
    if ((space && space != region->space) || (access && region->space == CONST))
        fault(ILLEGAL_ADDRESS, line, "%#lx is in another state space", address);
    if (access == ATOMIC && region->space == LOCAL)
        fault(INVALID_ADDRESS_SPACE, line, "%#lx is local", address);
    return region->bytes + (generic - region->start);
}

// Return its generic address, or 0. Numbers are taken in turn, so a freed one stays illegal long.
static u64 new_region(int space, int maker, u64 alignment, u64 size) {
    static u64 number = LOCAL_REGION;
    for (int tries = 0; tries < REGIONS && size < 1ul << (OFFSET_BITS - 1); tries++) {
        number = (number + 1) % REGIONS;
        if (number <= LOCAL_REGION || regions[number].bytes) continue;
        u8 *bytes = malloc(size + 1);
        if (!bytes) break;
        fill_with_garbage(bytes, size);
        u64 start = SHARED_WINDOW + (number << OFFSET_BITS) + alignment;
        regions[number] = (Region){start, size, bytes, active_device, space, maker};
        return start;
    }
    return 0;
}

// Return the size that it had, or 0 if the maker has no such region.
static u64 free_region(u64 address, int maker) {
    Region *region = region_of(address, 0);
    if (!region || region->start != address || region->maker != maker) return 0;
    u64 size = region->size;
    free(region->bytes);
    *region = (Region){0};
    return size;
}

u64 allocate(u64 size) {
    u64 address = new_region(GLOBAL, BY_HOST, ALLOCATION_ALIGNMENT, size);
    if (address) active_device->allocated += size, emulated_counters.bytes_allocated += size;
    return address;
}

int release(u64 address) {
    u64 size = free_region(address, BY_HOST);
    active_device->allocated -= size, emulated_counters.bytes_allocated -= size;
    return size ? SUCCESS : INVALID_VALUE;
}

void *for_copy(u64 address, u64 size) {
    Region *region = region_of(address, size);
    return region && region->maker == BY_HOST ? region->bytes + (address - region->start) : NULL;
}

void heap_malloc(void *result, void **parameters) {
    u64 size = *(u64 *)parameters[0] ?: 1, address = 0;
    Device *device = active_device;
    if (size <= device->heap_limit - device->heap_used)
        address = new_region(GLOBAL, BY_KERNEL, HEAP_ALIGNMENT, size);
    if (address) device->heap_used += size, emulated_counters.heap_bytes += size;
    *(u64 *)result = address;
}

void heap_free(void *result, void **parameters) {
    u64 address = *(u64 *)parameters[0], size = free_region(address, BY_KERNEL);
    if (address && !size) fault(ILLEGAL_ADDRESS, 0, "free of %#lx, which is not in use", address);
    active_device->heap_used -= size, emulated_counters.heap_bytes -= size;
}

// Return the generic address of a module's variable, which is all zeros.
u64 define_variable(int space, u64 alignment, u64 size) {
    u64 address = new_region(space, BY_MODULE, alignment, size);
    if (size) memset(region_of(address, size)->bytes, 0, size);
    return address;
}

void initialise(u64 address, const void *bytes, u64 size) {
    Region *region = region_of(address, size);
    memcpy(region->bytes + (address - region->start), bytes, size);
}

void start_block_memory(u32 shared_start, u32 shared_bytes) {
    fill_with_garbage(shared_memory, shared_bytes);
    regions[SHARED_REGION] =
        (Region){SHARED_WINDOW + shared_start, shared_bytes, shared_memory, active_device, SHARED};
    regions[LOCAL_REGION] = (Region){LOCAL_WINDOW + LOCAL_START, 0, NULL, active_device, LOCAL};
}

void use_local_memory(u32 lane) { regions[LOCAL_REGION].bytes = local_memory[lane]; }

// Return the local address of a function's depot. It ends when `local_bytes` is set back.
u64 push_frame(u64 alignment, u64 size, int line) {
    u64 offset = ((*local_bytes + alignment - 1) & -alignment) | alignment;
    if (offset + size > MOST_LOCAL) fault(ILLEGAL_ADDRESS, line, "local memory is full");
    *local_bytes = offset + size;
    fill_with_garbage(regions[LOCAL_REGION].bytes + offset, size);
    return LOCAL_START + offset;
}
