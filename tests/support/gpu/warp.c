// The threads of a launch. Each runs alone up to its next warp operation, in a random order.
//
// A thread's clock counts its instructions. Threads that meet all take the latest of their clocks.
#include "emulator.h"

#include <setjmp.h>
#include <stdarg.h>
#include <ucontext.h>

enum { STACK_BYTES = 8 << 20, STACK_RESERVE = 4 << 20 };
#define EACH(member, mask) \
    for (u32 rest = (mask), member; rest && (member = __builtin_ctz(rest), 1); rest &= rest - 1)

typedef struct {
    jmp_buf place;
    u64 cycles, local_bytes;
    int operation, line;
    u32 mask, value, source, result;
} Thread;

u64 cycles, *symbols;
u32 lane, block, lanes, blocks;
char *stack_limit;

static Thread threads[WARP];
static char stacks[WARP][STACK_BYTES];
static jmp_buf scheduler, thread_start[WARP];
static Launch *launch;
static u32 alive, waiting;

u32 random_word(void) {
    static u64 state = 1;
    state = state * 6364136223846793005ul + 1442695040888963407ul;  // Knuth's, from MMIX.
    return state >> 32;
}

static void report(int result, int line, const char *reason) {
    const char *text = line ? launch->kernel.module->ptx : "";
    for (int passed = 1; passed < line; passed++) text = strchr(text, '\n') + 1;
    text += strspn(text, " \t");
    fprintf(stderr, "emulated GPU: %s, in thread %u of block %u of %s, at line %d: %.*s\n", reason,
            lane, block, launch->kernel.entry->name, line, (int)strcspn(text, "\n"), text);
    active_device->fault = result;
}

void fault(int result, int line, const char *format, ...) {
    char reason[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    report(result, line, reason);
    _longjmp(scheduler, 1);
}

void trap(const char *reason, int line) { fault(LAUNCH_FAILED, line, "%s", reason); }

void exit_thread(void) {
    alive &= ~(1u << lane);
    _longjmp(scheduler, 1);
}

u32 meet(int operation, u32 mask, u32 value, u32 source, int line) {
    if (!(mask >> lane & 1)) fault(ILLEGAL_INSTRUCTION, line, "the mask %#x lacks its thread", mask);
    Thread *own = &threads[lane];
    own->operation = operation, own->mask = mask, own->value = value, own->source = source;
    own->line = line;
    waiting |= 1u << lane;
    if (!_setjmp(own->place)) _longjmp(scheduler, 1);
    return threads[lane].result;
}

u32 shuffle(u32 value, u32 source, u32 limits, u32 mask, int line) {
    u32 segment = limits >> 8 & 31, first = lane & segment, last = first | (limits & 31 & ~segment);
    source = first | (source & 31 & ~segment);
    return meet(SHUFFLE, mask, value, source <= last ? source : lane, line);
}

// Let a thread and those of its mask go on, if all of them wait in the same operation.
static void try_to_release(Thread *first) {
    u32 group = first->mask & alive, votes = 0;
    u64 latest = 0;
    if (group & ~waiting) return;
    EACH(member, group) {
        Thread *other = &threads[member];
        if (other->operation != first->operation || other->mask != first->mask) return;
        votes |= (u32)(other->value != 0) << member;
        if (other->cycles > latest) latest = other->cycles;
    }
    EACH(member, group) {
        Thread *own = &threads[member];
        own->cycles = latest;
        own->result = own->operation == BALLOT ? votes
                      : own->operation == ALL  ? votes == group
                      : own->operation == ANY  ? votes != 0
                      : group >> own->source & 1 ? threads[own->source].value
                                                 : random_word();
    }
    waiting &= ~group;
}

// The bottom of a thread's stack. Later switches use longjmp, which makes no system call.
static void thread_main(void) {
    if (!_setjmp(thread_start[lane])) _longjmp(scheduler, 1);
    void *parameters[MOST_PARAMETERS];
    for (int i = 0; i < launch->kernel.entry->parameters; i++) parameters[i] = &launch->words[i];
    launch->kernel.entry->run(NULL, parameters);
    exit_thread();
}

static void make_threads(void) {
    static ucontext_t context;
    for (lane = 0; lane < WARP; lane++) {
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stacks[lane], .ss_size = STACK_BYTES};
        makecontext(&context, thread_main, 0);
        if (!_setjmp(scheduler)) setcontext(&context);
    }
}

static void resume(void) {
    use_local_memory(lane);
    cycles = threads[lane].cycles, *local_bytes = threads[lane].local_bytes;
    stack_limit = stacks[lane] + STACK_RESERVE;
    if (!_setjmp(scheduler)) _longjmp(threads[lane].place, 1);
    threads[lane].cycles = cycles, threads[lane].local_bytes = *local_bytes;
}

static void run_block(void) {
    start_block_memory(launch->kernel.module->shared_start, launch->shared_bytes);
    alive = -1u >> (WARP - lanes), waiting = 0;
    EACH(member, alive) {
        threads[member] = (Thread){.cycles = active_device->clock};
        memcpy(threads[member].place, thread_start[member], sizeof(jmp_buf));
    }
    while (alive && !active_device->fault) {
        u32 order[WARP], count = 0;
        EACH(member, alive & ~waiting) order[count++] = member;
        if (!count) {
            lane = __builtin_ctz(waiting);
            report(ILLEGAL_INSTRUCTION, threads[lane].line, "threads wait in different operations");
        }
        while (count && !active_device->fault) {
            u32 chosen = random_word() % count;
            lane = order[chosen], order[chosen] = order[--count];
            resume();
            if (cycles > active_device->clock) active_device->clock = cycles;
        }
        EACH(member, waiting) if (waiting >> member & 1) try_to_release(&threads[member]);
    }
}

void run_launch(Launch *next) {
    if (!launch) make_threads();
    launch = next, symbols = next->kernel.module->symbols;
    lanes = next->lanes, blocks = next->blocks;
    for (block = 0; block < blocks && !active_device->fault; block++) run_block();
}
