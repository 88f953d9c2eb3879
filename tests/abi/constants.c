/* What programs compile in, and abidiff cannot see. None of it may change; new constants join it. */
#include <covey/covey.h>

#define FROZEN(condition) _Static_assert(condition, #condition)

FROZEN(CVY_I8 == 0x101 && CVY_I16 == 0x102 && CVY_I32 == 0x104 && CVY_I64 == 0x108);
FROZEN(CVY_U8 == 0x201 && CVY_U16 == 0x202 && CVY_U32 == 0x204 && CVY_U64 == 0x208);
FROZEN(CVY_F32 == 0x304 && CVY_F64 == 0x308 && CVY_BOOL == 0x401 && CVY_CHAR == 0x501 && CVY_ENTITY == 0x608);
FROZEN(CVY_UNSIGNED_BITS == 0x700 && CVY_SIGNED_BITS == 0x800 && CVY_WHEN(2) == 0x300000 &&
       CVY_BITS_(7U, 3U) == 0x17002);
FROZEN(CVY_CLEANUP == 1 && CVY_ENABLEABLE == 2 && CVY_TRANSIENT == 4 && CVY_INHERITED == 8 &&
       CVY_MANAGED_ == 16);
FROZEN(CVY_ACCESS_READ == 1 && CVY_ACCESS_WRITE == 2 && CVY_ACCESS_WITH == 3 && CVY_ACCESS_WITHOUT == 4);
FROZEN(CVY_ACCESS_LOOKUP == 5 && CVY_ACCESS_LOOKUP_WRITE == 6 && CVY_ACCESS_PARENT == 7);
FROZEN(CVY_ACCESS_READ_RESOURCE == 8 && CVY_ACCESS_WRITE_RESOURCE == 9 && CVY_ACCESS_REDUCE == 10);
FROZEN(CVY_ACCESS_SEND == 11 && CVY_ACCESS_RECEIVE == 12);
FROZEN(CVY_ACCESS_COLLECT == 13 && CVY_ACCESS_COLLECT_BY_KEY == 14 && CVY_ACCESS_READ_COLLECTED == 15);
FROZEN(CVY_OPTIONAL == 1 && CVY_CHANGED == 2 && CVY_OFF == 4 && CVY_ON_OR_OFF == 8 && CVY_ROW_LIST == 16 &&
       CVY_APPEND == 32 && CVY_ANY_OF(3) == 0x30000);
FROZEN(CVY_INITIALIZATION == 1 && CVY_SIMULATION == 2 && CVY_PRESENTATION == 3 && CVY_CHUNK_ROWS == 1024);
FROZEN(CVY_WARNING == 13 && CVY_ERROR_CALLBACK == 14);
FROZEN(CVY_KEY_SPAN_ == 48 && CVY_SHORTCUT_HOME_(UINT64_C(0xfedcba9876543210)) == 0xfedcba9);
/* Release 1.0 looks for its shortcuts in the first 784 bytes of a finder. */
FROZEN(offsetof(cvy_finder_, index) == 784 && sizeof(cvy_finder_) == 800);
FROZEN(sizeof(cvy_shortcut_) == 16 && CVY_WORLD_SHORTCUTS_ == 1024 && CVY_BATCH_SHORTCUTS_ == 64);

CVY_BUFFER(Bytes, uint8_t, 9);
FROZEN(offsetof(Bytes, spilled) == 4 && offsetof(Bytes, heap) == 8 && offsetof(Bytes, local) == 8);
FROZEN(sizeof(Bytes) == 24 && sizeof(cvy_name) == 32 && sizeof(cvy_links) == 40);

/* The members that these two had in the baseline: see private.suppr. */
#define AT(type, member, offset, size)                                                                       \
    (offsetof(type, member) == (offset) && sizeof(__typeof__(((type *)0)->member)) == (size))
FROZEN(AT(cvy_type, descriptor_size, 0, 4) && AT(cvy_type, kind, 4, 4) && AT(cvy_type, key, 8, 8));
FROZEN(AT(cvy_type, name, 16, 8) && AT(cvy_type, size, 24, 4) && AT(cvy_type, alignment, 28, 4));
FROZEN(AT(cvy_type, item_size, 32, 4) && AT(cvy_type, inline_capacity, 36, 4) && AT(cvy_type, fields, 40, 8));
FROZEN(AT(cvy_type, copy, 48, 8) && AT(cvy_type, destroy, 56, 8) && AT(cvy_type, save, 64, 8));
FROZEN(AT(cvy_type, load, 72, 8) && AT(cvy_type, context, 80, 8));
FROZEN(AT(cvy_batch, count, 0, 8) && AT(cvy_batch, entities, 8, 8) && AT(cvy_batch, first, 16, 8));
FROZEN(AT(cvy_batch, total, 24, 8) && AT(cvy_batch, commands, 32, 8) && AT(cvy_batch, world, 40, 8));
FROZEN(AT(cvy_batch, context, 48, 8) && AT(cvy_batch, state, 56, 8) && AT(cvy_batch, queries, 64, 8));
FROZEN(AT(cvy_batch, frame, 72, 8) && AT(cvy_batch, tick, 80, 8) && AT(cvy_batch, dt, 88, 4));
FROZEN(AT(cvy_batch, finder_, 96, 8));

/* A field appended in a descriptor's padding would leave its size, and hold garbage in older programs. */
#define ENDS_WITH(type, member)                                                                              \
    FROZEN(offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)) == sizeof(type))
ENDS_WITH(cvy_type, key_cache_);
ENDS_WITH(cvy_pool_desc, host_context);
ENDS_WITH(cvy_job_desc, after);
ENDS_WITH(cvy_world_desc, error_context);
ENDS_WITH(cvy_system_desc, stop);
ENDS_WITH(cvy_group_desc, after);
ENDS_WITH(cvy_entity_job_desc, after);
ENDS_WITH(cvy_parallel_for_desc, context);
ENDS_WITH(cvy_profile_desc, context);
