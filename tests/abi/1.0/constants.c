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
FROZEN(CVY_ACCESS_REACT == 16 && CVY_ACCESS_INDEX == 17 && CVY_ACCESS_WHERE == 18);
FROZEN(CVY_ACCESS_GROUP_BY == 19 && CVY_ACCESS_ACCUMULATE == 20 && CVY_ACCESS_RANK == 21);
FROZEN(CVY_ABSTAINS == 0 && CVY_WANTS == 1 && CVY_OFFERS == 2 && sizeof(cvy_bid) == 32);
FROZEN(CVY_SPARSE == 32 && CVY_LOCAL == 64 && CVY_THEN_CLEAR == 1 && CVY_THEN_REMOVE == 2 &&
       CVY_THEN_DESTROY == 3);
FROZEN(CVY_OPTIONAL == 1 && CVY_CHANGED == 2 && CVY_OFF == 4 && CVY_ON_OR_OFF == 8 && CVY_ROW_LIST == 16 &&
       CVY_APPEND == 32 && CVY_ANY_OF(3) == 0x30000);
FROZEN(CVY_INITIALIZATION == 1 && CVY_SIMULATION == 2 && CVY_PRESENTATION == 3 && CVY_CHUNK_ROWS == 1024);
FROZEN(CVY_FRAME == UINT64_C(1) << 63);
FROZEN(CVY_WARNING == 13 && CVY_ERROR_CALLBACK == 14);
FROZEN(CVY_KEY_SPAN_ == 48 && CVY_SHORTCUT_HOME_(UINT64_C(0xfedcba9876543210)) == 0xfedcba9);
/* Release 1.0 looks for its shortcuts in the first 784 bytes of a finder. */
FROZEN(offsetof(cvy_finder_, index) == 784 && sizeof(cvy_finder_) == 800);
FROZEN(sizeof(cvy_shortcut_) == 16 && CVY_WORLD_SHORTCUTS_ == 1024 && CVY_BATCH_SHORTCUTS_ == 64);

CVY_BUFFER(Bytes, uint8_t, 9);
FROZEN(offsetof(Bytes, spilled) == 4 && offsetof(Bytes, heap) == 8 && offsetof(Bytes, local) == 8);
FROZEN(sizeof(Bytes) == 24 && sizeof(cvy_name) == 32 && sizeof(cvy_links) == 40);

/* The members that these structs had in the baseline: see private.suppr. */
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
FROZEN(AT(cvy_world_desc, name, 0, 8) && AT(cvy_world_desc, workers, 8, 4));
FROZEN(AT(cvy_world_desc, pool, 16, 8) && AT(cvy_world_desc, allocator, 24, 8));
FROZEN(AT(cvy_world_desc, on_error, 32, 8) && AT(cvy_world_desc, error_context, 40, 8));
FROZEN(AT(cvy_system_desc, name, 0, 8) && AT(cvy_system_desc, terms, 8, 8));
FROZEN(AT(cvy_system_desc, each, 16, 8) && AT(cvy_system_desc, run, 24, 8));
FROZEN(AT(cvy_system_desc, exclusive, 32, 8) && AT(cvy_system_desc, context, 40, 8));
FROZEN(AT(cvy_system_desc, grain, 48, 8) && AT(cvy_system_desc, queries, 56, 8));
FROZEN(AT(cvy_system_desc, needs, 64, 8) && AT(cvy_system_desc, group, 72, 8));
FROZEN(AT(cvy_system_desc, before, 80, 8) && AT(cvy_system_desc, after, 88, 8));
FROZEN(AT(cvy_system_desc, first, 96, 1) && AT(cvy_system_desc, last, 97, 1));
FROZEN(AT(cvy_system_desc, pinned, 98, 1) && AT(cvy_system_desc, scatter, 99, 1));
FROZEN(AT(cvy_system_desc, state_size, 104, 8) && AT(cvy_system_desc, create, 112, 8));
FROZEN(AT(cvy_system_desc, destroy, 120, 8) && AT(cvy_system_desc, start, 128, 8));
FROZEN(AT(cvy_system_desc, stop, 136, 8));
FROZEN(AT(cvy_group_desc, name, 0, 8) && AT(cvy_group_desc, group, 8, 8));
FROZEN(AT(cvy_group_desc, sync, 16, 1) && AT(cvy_group_desc, fixed_dt, 20, 4));
FROZEN(AT(cvy_group_desc, max_steps, 24, 4) && AT(cvy_group_desc, first, 28, 1));
FROZEN(AT(cvy_group_desc, last, 29, 1) && AT(cvy_group_desc, before, 32, 8));
FROZEN(AT(cvy_group_desc, after, 40, 8));
FROZEN(AT(cvy_entity_job_desc, name, 0, 8) && AT(cvy_entity_job_desc, terms, 8, 8));
FROZEN(AT(cvy_entity_job_desc, query, 16, 8) && AT(cvy_entity_job_desc, each, 24, 8));
FROZEN(AT(cvy_entity_job_desc, context, 32, 8) && AT(cvy_entity_job_desc, grain, 40, 8));
FROZEN(AT(cvy_entity_job_desc, dt, 48, 4) && AT(cvy_entity_job_desc, scatter, 52, 1));
FROZEN(AT(cvy_entity_job_desc, after, 56, 8));
FROZEN(AT(cvy_profile_desc, frames, 0, 8) && AT(cvy_profile_desc, begin, 8, 8));
FROZEN(AT(cvy_profile_desc, end, 16, 8) && AT(cvy_profile_desc, context, 24, 8));

/* A field appended in a descriptor's padding would leave its size, and hold garbage in older programs. */
#define ENDS_WITH(type, member)                                                                              \
    FROZEN(offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)) == sizeof(type))
ENDS_WITH(cvy_type, version);
ENDS_WITH(cvy_pool_desc, host_context);
ENDS_WITH(cvy_job_desc, after);
ENDS_WITH(cvy_world_desc, birth_shard);
ENDS_WITH(cvy_system_desc, reserved);
ENDS_WITH(cvy_group_desc, every);
ENDS_WITH(cvy_entity_job_desc, reserved);
ENDS_WITH(cvy_parallel_for_desc, context);
ENDS_WITH(cvy_sort_desc, context);
ENDS_WITH(cvy_profile_desc, reserved);
