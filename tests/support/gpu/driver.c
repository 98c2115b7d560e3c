// The part of the CUDA driver's API that evo/backends/gpu.py and cuda-bindings call.
//
// A launch only joins a queue. The next call that must wait for it runs it, in its own thread.
#include "emulator.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

enum { MOST_DEVICES = 16, MOST_CONTEXTS = 64, DEFAULT_HEAP = 8 << 20, VERSION = 13000 };
#define SETTING(name) setting("EMULATED_GPU_" #name, DEFAULT_##name)
#define REQUIRE(condition, result) if (!(condition)) return result
#define TRY(call) for (int result = (call); result;) return result

Counters emulated_counters;
Device *active_device;

static Device devices[MOST_DEVICES];
static _Atomic int device_count, was_forked;
static Launch *queue, **queue_end = &queue;
static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t device_lock = PTHREAD_MUTEX_INITIALIZER;
static __thread Device *contexts[MOST_CONTEXTS + 1];
static __thread int depth;

static u64 setting(const char *name, u64 otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

static const char *own_path(void) {
    Dl_info info;
    dladdr(own_path, &info);
    return info.dli_fname;
}

static int check_device(int number) {
    REQUIRE(device_count, NOT_INITIALIZED);
    return number >= 0 && number < device_count ? SUCCESS : INVALID_DEVICE;
}

static int check_context(void) {
    REQUIRE(device_count, NOT_INITIALIZED);
    REQUIRE(depth, INVALID_CONTEXT);
    return contexts[depth]->fault;
}

static Launch *next_launch(void) {
    pthread_mutex_lock(&queue_lock);
    Launch *launch = queue;
    if (launch && !(queue = launch->next)) queue_end = &queue;
    pthread_mutex_unlock(&queue_lock);
    return launch;
}

static int leave(int result) {
    pthread_mutex_unlock(&device_lock);
    return result;
}

// Take the current GPU's memory, until `leave`.
static int enter(int waits_for_launches) {
    TRY(check_context());
    pthread_mutex_lock(&device_lock);
    for (Launch *launch; waits_for_launches && (launch = next_launch()); free(launch)) {
        active_device = launch->kernel.module->device;
        run_launch(launch);
    }
    active_device = contexts[depth];
    return active_device->fault ? leave(active_device->fault) : SUCCESS;
}

void emulated_recover(void) {
    for (Launch *launch; (launch = next_launch());) free(launch);
    for (int number = 0; number < MOST_DEVICES; number++) devices[number].fault = SUCCESS;
}

// Starting

int cuDriverGetVersion(int *version) { return *version = VERSION, SUCCESS; }

int cuGetProcAddress_v2(const char *name, void **function, int version, u64 flags, int *status) {
    char newer[200];
    snprintf(newer, sizeof newer, "%s_v2", name);
    void *library = dlopen(own_path(), RTLD_NOW);
    *function = dlsym(library, newer) ?: dlsym(library, name);
    if (status) *status = !*function;
    return SUCCESS;
}

static void after_fork(void) { device_count = 0, was_forked = 1; }

// The list of visible devices ends at its first item that is none.
static int count_visible(void) {
    int present = SETTING(COUNT), count = 0;
    char *list = getenv("CUDA_VISIBLE_DEVICES"), *end;
    for (; list; list = end + (*end == ','), count++) {
        long number = strtol(list, &end, 10);
        if (end == list || number < 0 || number >= present) return count;
    }
    return present;
}

int cuInit(u32 flags) {
    REQUIRE(!was_forked, NOT_INITIALIZED);
    if (device_count) return SUCCESS;
    int count = count_visible();
    REQUIRE(count, NO_DEVICE);
    REQUIRE(!flags && count <= MOST_DEVICES, INVALID_VALUE);
    for (int number = 0; number < count; number++)  // A card's clock does not start at 0 either.
        devices[number] = (Device){.heap_limit = DEFAULT_HEAP, .clock = 1ul << 40};
    pthread_atfork(NULL, NULL, after_fork);
    return device_count = count, SUCCESS;
}

// Devices and contexts

int cuDeviceGetCount(int *count) { return *count = device_count, check_device(0); }
int cuDeviceGet(int *device, int number) { return *device = number, check_device(number); }

int cuDeviceGetName(char *name, int size, int device) {
    return snprintf(name, size, "Emulated GPU"), check_device(device);
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    TRY(check_device(device));
    switch (attribute) {
        case 13: return *value = SETTING(KILOHERTZ), SUCCESS;
        case 16: return *value = SETTING(MULTIPROCESSORS), SUCCESS;
        case 75: return *value = SETTING(CAPABILITY) / 10, SUCCESS;
        case 76: return *value = SETTING(CAPABILITY) % 10, SUCCESS;
        case 81: return *value = SETTING(SHARED_BYTES), SUCCESS;
    }
    return NOT_SUPPORTED;
}

int cuDevicePrimaryCtxRetain(Device **context, int device) {
    TRY(check_device(device));
    return *context = &devices[device], SUCCESS;
}

int cuCtxPushCurrent_v2(Device *context) {
    REQUIRE(device_count, NOT_INITIALIZED);
    REQUIRE(context >= devices && context < devices + device_count, INVALID_CONTEXT);
    REQUIRE(depth < MOST_CONTEXTS, OUT_OF_MEMORY);
    return contexts[++depth] = context, SUCCESS;
}

int cuCtxPopCurrent_v2(Device **context) {
    REQUIRE(depth, INVALID_CONTEXT);
    if (context) *context = contexts[depth];
    return depth--, SUCCESS;
}

int cuCtxSynchronize(void) { return enter(1) ?: leave(SUCCESS); }

int cuCtxSetLimit(int limit, u64 bytes) {
    REQUIRE(limit == 2, NOT_SUPPORTED);  // The size of the heap, which is fixed once it is in use.
    TRY(enter(1));
    REQUIRE(!active_device->has_used_heap, leave(INVALID_VALUE));
    return active_device->heap_limit = bytes, leave(SUCCESS);
}

// Memory

static u64 free_bytes(void) {
    u64 total = SETTING(MEMORY_BYTES), used = contexts[depth]->allocated;
    return total > used ? total - used : 0;
}

int cuMemGetInfo_v2(u64 *free, u64 *total) {
    TRY(check_context());
    return *free = free_bytes(), *total = SETTING(MEMORY_BYTES), SUCCESS;
}

int cuMemAlloc_v2(u64 *address, u64 size) {
    REQUIRE(size, INVALID_VALUE);
    TRY(enter(0));
    *address = size <= free_bytes() ? allocate(size) : 0;
    return leave(*address ? SUCCESS : OUT_OF_MEMORY);
}

int cuMemFree_v2(u64 address) { return enter(1) ?: leave(release(address)); }

int cuMemHostAlloc(void **bytes, u64 size, u32 flags) {
    TRY(enter(0));
    if ((*bytes = malloc(size))) fill_with_garbage(*bytes, size);
    return leave(*bytes ? SUCCESS : OUT_OF_MEMORY);
}

int cuMemFreeHost(void *bytes) { return enter(1) ?: (free(bytes), leave(SUCCESS)); }

static int copy(void *target, const void *source, u64 size, _Atomic u64 *counter) {
    if (!size) return SUCCESS;
    REQUIRE(target && source, INVALID_VALUE);
    REQUIRE((u64)labs((u8 *)target - (u8 *)source) >= size, INVALID_VALUE);  // Undefined on a card.
    memcpy(target, source, size);
    if (counter) *counter += size;
    return SUCCESS;
}

int cuMemcpyHtoD_v2(u64 target, const void *source, u64 size) {
    TRY(enter(1));
    return leave(copy(for_copy(target, size), source, size, &emulated_counters.bytes_to_device));
}

int cuMemcpyDtoH_v2(void *target, u64 source, u64 size) {
    TRY(enter(1));
    return leave(copy(target, for_copy(source, size), size, &emulated_counters.bytes_from_device));
}

int cuMemcpyDtoD_v2(u64 target, u64 source, u64 size) {
    TRY(enter(1));
    return leave(copy(for_copy(target, size), for_copy(source, size), size, NULL));
}

int cuMemsetD8_v2(u64 target, u8 byte, u64 size) {
    TRY(enter(1));
    if (!size) return leave(SUCCESS);
    void *bytes = for_copy(target, size);
    return leave(bytes ? (memset(bytes, byte, size), SUCCESS) : INVALID_VALUE);
}

// Modules and launches

// Return the library that build.py makes of some PTX, or NULL after it has said why not.
static void *translated(const char *ptx) {
    char *command, path[4096] = "";
    FILE *file = tmpfile(), *output = NULL;
    if (!file) return NULL;
    fputs(ptx, file), fflush(file);
    if (asprintf(&command, "%s '%s' /dev/fd/%d", TRANSLATOR, own_path(), fileno(file)) > 0)
        output = popen(command, "re"), free(command);
    int is_built = output && fgets(path, sizeof path, output);
    if (output) pclose(output);
    fclose(file);
    void *library = is_built ? dlopen(path, RTLD_NOW) : NULL;
    if (is_built && !library) fprintf(stderr, "emulated GPU: %s\n", dlerror());
    return library;
}

int cuModuleLoadData(Module **loaded, const char *ptx) {
    TRY(check_context());
    void *library = translated(ptx);
    REQUIRE(library, INVALID_PTX);
    TRY(enter(0));
    Module *module = *loaded = malloc(sizeof(Module));
    u64 *own_symbols = calloc(*(int *)dlsym(library, "symbol_count") + 1, sizeof(u64));
    *module = (Module){active_device, strdup(ptx), own_symbols, dlsym(library, "entries")};
    module->shared_start = *(int *)dlsym(library, "shared_start");
    ((void (*)(u64 *))dlsym(library, "define_symbols"))(own_symbols);
    emulated_counters.modules++;
    return leave(SUCCESS);
}

int cuModuleGetFunction(Kernel **kernel, Module *module, const char *name) {
    TRY(check_context());
    for (const Entry *entry = module->entries; entry->name; entry++)
        if (!strcmp(entry->name, name))
            return *kernel = malloc(sizeof(Kernel)), **kernel = (Kernel){module, entry}, SUCCESS;
    return NOT_FOUND;
}

int cuFuncSetAttribute(Kernel *kernel, int attribute, int value) {
    TRY(check_context());
    REQUIRE(attribute == 9, NOT_SUPPORTED);  // The share of shared memory, in percent.
    return value >= -1 && value <= 100 ? SUCCESS : INVALID_VALUE;
}

int cuLaunchKernel(Kernel *kernel, u32 blocks, u32 grid_y, u32 grid_z, u32 lanes, u32 block_y,
                   u32 block_z, u32 shared_bytes, void *stream, u64 **words, void **extra) {
    TRY(check_context());
    REQUIRE(kernel && kernel->module->device == contexts[depth], INVALID_HANDLE);
    REQUIRE(blocks && blocks < 1u << 31 && lanes && shared_bytes <= MOST_SHARED, INVALID_VALUE);
    REQUIRE(kernel->entry->parameters <= MOST_PARAMETERS, INVALID_VALUE);
    REQUIRE(grid_y == 1 && grid_z == 1 && block_y == 1 && block_z == 1, NOT_SUPPORTED);
    REQUIRE(lanes <= WARP && !stream && !extra, NOT_SUPPORTED);
    Launch *launch = malloc(sizeof(Launch));
    *launch = (Launch){*kernel, blocks, lanes, shared_bytes};
    for (int i = 0; i < kernel->entry->parameters; i++) launch->words[i] = *words[i];
    contexts[depth]->has_used_heap |= kernel->entry->uses_heap;
    emulated_counters.launches++;
    pthread_mutex_lock(&queue_lock);
    *queue_end = launch, queue_end = &launch->next;
    pthread_mutex_unlock(&queue_lock);
    return SUCCESS;
}
