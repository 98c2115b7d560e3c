// What the C translation of a module can use. `line` is always a line of the PTX, for messages.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long u64;
typedef unsigned __int128 u128;
typedef signed char s8;
typedef short s16;
typedef int s32;
typedef long s64;
typedef __int128 s128;
typedef float f32;
typedef double f64;
typedef union {
    u64 u64; u32 u32; u16 u16; u8 u8; s64 s64; s32 s32; s16 s16; s8 s8; f32 f32; f64 f64; u8 pred;
} Register;

typedef void Function(void *result, void **parameters);
typedef struct { const char *name; Function *run; int parameters, uses_heap; } Entry;

// memory.c. An address within a state space, plus the space's window, is a generic address.
enum { GENERIC, GLOBAL, SHARED, LOCAL, CONST };
enum { LOAD = 0, STORE = 8, ATOMIC = 16 };
#define GLOBAL_WINDOW 0ul
#define SHARED_WINDOW (1ul << 60)
#define LOCAL_WINDOW (SHARED_WINDOW + (1ul << 36))
#define CONST_WINDOW (1ul << 59)
void *locate(u64 address, u32 size, int space_and_access, int line);
u64 define_variable(int space, u64 alignment, u64 size);
void initialise(u64 address, const void *bytes, u64 size);
u64 push_frame(u64 alignment, u64 size, int line);
extern u64 *local_bytes;
Function heap_malloc, heap_free;

// warp.c
enum { BALLOT, ALL, ANY, SHUFFLE, WARP_BARRIER, BLOCK_BARRIER };
extern u64 cycles, *symbols;
extern u32 lane, block, lanes, blocks;
extern char *stack_limit;
u32 meet(int operation, u32 mask, u32 value, u32 source, int line);
u32 shuffle(u32 value, u32 source, u32 limits, u32 mask, int line);
void exit_thread(void);
void trap(const char *reason, int line);

// arithmetic.c
enum { RN, RZ, RM, RP };
f32 add_f32(f32, f32), sub_f32(f32, f32), mul_f32(f32, f32), div_f32(f32, f32), sqrt_f32(f32);
f32 fma_f32(f32, f32, f32), min_f32(f32, f32), max_f32(f32, f32), to_f32(long double, int rounding);
f64 min_f64(f64, f64), max_f64(f64, f64), to_f64(long double, int rounding);
f64 to_whole(f64, int rounding);
u64 to_integer(f64 whole, int is_signed, int bits, int source_bits);
u64 extract_bits(u64, u32 start, u32 length, int is_signed, u32 bits);
u64 insert_bits(u64 field, u64 into, u32 start, u32 length, u32 bits);
u64 reverse_bits(u64);
u32 permute(u32, u32, u32 selectors);
