/* What programs compile in since release 1.1, beyond ../1.0/constants.c. None of it may change. */
#include <covey/covey.h>

#include "../../../addons/explorer/include/covey/explorer.h"
#include "../../../addons/json/include/covey/json.h"
#include "../../../addons/mpi/include/covey/mpi.h"

#define FROZEN(condition) _Static_assert(condition, #condition)

FROZEN(CVY_TO_TARGETS == 0 && CVY_TO_HOLDERS == 1);
FROZEN(CVY_PART_PAGE == 0 && CVY_PART_SCHEDULE == 1 && CVY_PART_TABLES == 2 && CVY_PART_FRAMES == 3 &&
       CVY_PART_TIMELINE == 4);
FROZEN(CVY_PARCEL_CHANGES == 1 && CVY_PARCEL_WHOLE == 2 && CVY_PARCEL_COPY == 3 && CVY_PARCEL_MOVE == 4);
FROZEN(CVY_ID_COUNT_BITS == 48 && CVY_MAX_ID_SHARDS == 65536);
FROZEN(CVY_MIGRANTS == 1 && CVY_GHOSTS == 2 && CVY_EVENTS == 4 && CVY_ALL_CARGO == 7);
FROZEN(CVY_PUSH_SET == 1 && CVY_PUSH_REMOVE == 2 && CVY_PUSH_ENABLE == 3 && CVY_PUSH_DISABLE == 4);
FROZEN(CVY_PUSH_DESTROY == 5 && CVY_REVERT == 6 && CVY_PUSH_CHILD == 7 && CVY_PIN == 8);
FROZEN(CVY_OVERRIDE_ADDED == 1 && CVY_OVERRIDE_REMOVED == 2 && CVY_OVERRIDE_VALUE == 3 &&
       CVY_OVERRIDE_SWITCH == 4);
FROZEN(CVY_WATCH_WRITTEN == 1 && CVY_WATCH_ADDED == 2 && CVY_WATCH_REMOVED == 3 && CVY_WATCH_DESTROYED == 4);
FROZEN(CVY_WATCH_REVIVED == 5 && CVY_WATCH_ENABLED == 6 && CVY_WATCH_DISABLED == 7 && CVY_WATCH_ENDED == 8);
FROZEN(CVY_BY_HOST == 1 && CVY_BY_SYSTEM == 2 && CVY_BY_JOB == 3 && CVY_BY_COMMAND == 4 && CVY_BY_SUM == 5);
FROZEN(CVY_BY_RANK == 6 && CVY_BY_RULE == 7 && CVY_BY_GROUP == 8 && CVY_BY_UNKNOWN == 9);

/* A limit may rise. */
FROZEN(CVY_MAX_STRUCT_DEPTH >= 16 && CVY_MAX_DETAILS >= 16384 && CVY_MAX_CONSTANTS >= 4096);
FROZEN(CVY_MAX_SHARDS >= 65536 && CVY_MAX_NEIGHBOURS >= 1024 && CVY_MAX_REWIND_FRAMES >= 65536);
FROZEN(CVY_MAX_WATCHES >= 256 && CVY_MAX_WATCH_BYTES >= 1 << 30);
FROZEN(CVY_JSON_MAX_TEXT >= 1 << 28 && CVY_JSON_MAX_ENTITIES >= 1 << 22 && CVY_JSON_MAX_VALUES >= 1 << 30);
FROZEN(CVY_JSON_MAX_COMPONENTS >= 1024 && CVY_JSON_MAX_DEPTH >= 256);

/* Structs that no exported function names. */
#define AT(type, member, offset, size)                                                                       \
    (offsetof(type, member) == (offset) && sizeof(__typeof__(((type *)0)->member)) == (size))
FROZEN(AT(cvy_field_value, field, 0, 8) && AT(cvy_field_value, value, 8, 8) && sizeof(cvy_field_value) == 16);
FROZEN(AT(cvy_bid, key, 0, 8) && AT(cvy_bid, role, 8, 4) && AT(cvy_bid, priority, 12, 4));
FROZEN(AT(cvy_bid, rank, 16, 4) && AT(cvy_bid, rivals, 20, 4) && AT(cvy_bid, partner, 24, 8));
FROZEN(AT(cvy_id, value, 0, 8) && sizeof(cvy_id) == 8);
FROZEN(AT(cvy_lineage, base, 0, 8) && AT(cvy_lineage, root, 8, 8) && sizeof(cvy_lineage) == 16);
FROZEN(AT(cvy_pin_keys, type, 0, 8) && AT(cvy_pin_keys, field, 8, 8) && sizeof(cvy_pins) == 40);
FROZEN(AT(cvy_shard, index, 0, 4) && AT(cvy_shard, count, 4, 4) && AT(cvy_shard, exchanges, 8, 8) &&
       sizeof(cvy_shard) == 16);
FROZEN(AT(cvy_ghost, owner, 0, 4) && AT(cvy_ghost, exchange, 4, 4) && sizeof(cvy_ghost) == 8);
FROZEN(AT(cvy_migrate_request, entity, 0, 8) && AT(cvy_migrate_request, shard, 8, 8) &&
       sizeof(cvy_migrate_request) == 16);
FROZEN(AT(cvy_shortcut_, check, 0, 8) && AT(cvy_shortcut_, columns, 8, 8));

/* A field appended in a descriptor's padding would leave its size, and hold garbage in older programs. */
#define ENDS_WITH(type, member)                                                                              \
    FROZEN(offsetof(type, member) + sizeof(__typeof__(((type *)0)->member)) == sizeof(type))
ENDS_WITH(cvy_spawn_desc, reserved);
ENDS_WITH(cvy_watch_desc, value_size);
ENDS_WITH(cvy_endpoint_desc, types);
ENDS_WITH(cvy_shards_desc, carrier);
ENDS_WITH(cvy_shards_each_desc, total);
ENDS_WITH(cvy_json_desc, reserved);
ENDS_WITH(cvy_explorer_desc, reserved);
ENDS_WITH(cvy_mpi_desc, piece_size);
