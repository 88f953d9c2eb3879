/* Makes, recycles and frees the queue and the buffers of host threads. */
#include "commands/queue.h"

#include "base/hash.h"
#include "commands/merge.h"

#include <stdio.h>

typedef struct cvy_host_buffer {
    cvy_commands commands;
    struct cvy_host_buffer *next, **link;
    cvy_arena arena;
} cvy_host_buffer;

cvy_result cvy_queue_init(cvy_queue *queue, cvy_store *store, cvy_catalog *catalog)
{
    queue->store = store;
    queue->catalog = catalog;
    queue->slabs = (cvy_slabs){.allocator = &store->context.allocator, .lock = CVY_MUTEX_INITIALIZER};
    cvy_queue_note_driver(queue);
    /* There is an arena for every possible slot, since another world may resize a shared pool at any time. */
    queue->arenas = cvy_allocate_zeroed(&store->context.allocator, CVY_MAX_SLOTS * sizeof(cvy_arena),
                                        _Alignof(cvy_arena));
    queue->merge = CVY_NEW(&store->context.allocator, cvy_merge);
    return queue->arenas && queue->merge ? CVY_OK : cvy_fail_memory(&store->context, "making a world");
}

void cvy_command_discard(const cvy_command *command)
{
    if (command->is_complex && command->kind == CVY_COMMAND_CHANGE) {
        const cvy_type *type = cvy_command_packed(command)->type;
        void *value = type->destroy ? cvy_command_value(command).data : NULL;
        if (value) {
            type->destroy(value, type->context);
        }
    }
    if (!cvy_command_has_arguments(command) || command->kind == CVY_COMMAND_BIND_RESOURCE) {
        return;
    }
    const cvy_arguments *arguments = cvy_command_arguments(command);
    for (const cvy_value *value = arguments->values; value < arguments->values + arguments->value_count;
         value++) {
        size_t count = value->is_array ? arguments->entity_count : 1;
        for (size_t i = 0; value->data && value->type->destroy && i < count; i++) {
            value->type->destroy((char *)value->data + i * value->type->size, value->type->context);
        }
    }
}

/* `store` is null for commands that no merge has seen. */
static void discard_recordings(cvy_store *store, cvy_recordings *recordings)
{
    for (const cvy_recording *recording = recordings->first; recording; recording = recording->next) {
        for (const cvy_command *command = (void *)recording->begin; (const char *)command < recording->end;
             command = cvy_command_next(command)) {
            if (store) {
                cvy_merge_dispose(store, command);
            } else {
                cvy_command_discard(command);
            }
        }
    }
    *recordings = (cvy_recordings){0};
}

void cvy_queue_discard(cvy_queue *queue)
{
    discard_recordings(queue->store, &queue->waiting);
    cvy_queue_recycle(queue);
}

void cvy_queue_recycle(cvy_queue *queue)
{
    bool used = atomic_load_explicit(&queue->arenas_used, memory_order_relaxed);
    if (!used || queue->waiting.first || queue->holders) {
        return;
    }
    atomic_store_explicit(&queue->arenas_used, false, memory_order_relaxed);
    const cvy_pool *pool = queue->store->context.executor.pool;
    for (size_t slot = 0, slots = cvy_pool_slot_count(pool); slot < slots; slot++) {
        cvy_arena_recycle(&queue->arenas[slot], &queue->slabs);
    }
    cvy_arena_recycle(&queue->submitted, &queue->slabs);
    cvy_slabs_stock(&queue->slabs, (size_t)cvy_pool_workers(pool));
}

void cvy_queue_keep_source(cvy_queue *queue, const cvy_recordings *recordings, const char *name)
{
    const char *copy = name;
    for (cvy_recording *recording = recordings->first; recording; recording = recording->next) {
        if (recording->source == name && copy == name) {
            size_t size = strlen(name) + 1;
            cvy_slab *slab = cvy_arena_take(&queue->submitted, &queue->slabs, size);
            copy = slab ? memcpy(slab->cursor, name, size) : NULL;
            if (slab) {
                slab->cursor += cvy_round_up(size, 8);
                cvy_arena_put_back(&queue->submitted, slab);
            }
        }
        recording->source = recording->source == name ? copy : recording->source;
    }
}

bool cvy_queue_may_run_hooks(const cvy_queue *queue)
{
    for (const cvy_recording *recording = queue->waiting.first; recording; recording = recording->next) {
        if (recording->has_complex || queue->store->types.has_hooks) {
            return true;
        }
    }
    return queue->store->types.has_hooks && queue->store->types.has_relations;
}

void cvy_queue_trim(cvy_queue *queue)
{
    cvy_slabs_trim(&queue->slabs);
    if (queue->merge) {
        cvy_merge_free(queue->merge, &queue->store->context.allocator);
    }
}

void cvy_queue_release(cvy_queue *queue)
{
    const cvy_allocator *allocator = &queue->store->context.allocator;
    cvy_queue_discard(queue);
    while (queue->buffers) {
        cvy_commands_destroy(&queue->buffers->commands);
    }
    cvy_queue_trim(queue);
    CVY_DELETE(allocator, cvy_merge, queue->merge);
    cvy_release(allocator, queue->arenas, CVY_MAX_SLOTS * sizeof(cvy_arena), _Alignof(cvy_arena));
    cvy_mutex_destroy(&queue->slabs.lock);
}

cvy_result cvy_commands_fail(const cvy_commands *commands, cvy_result code, const char *format, ...)
{
    char message[CVY_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (commands && cvy_running_in(&commands->queue->store->context)) {
        return cvy_fail(&commands->queue->store->context, code, "%s", message);
    }
    return cvy_report(commands ? &commands->queue->store->context.failures.reporter : NULL, code, "%s",
                      message);
}

cvy_commands *cvy_queue_make_buffer(cvy_queue *queue)
{
    cvy_host_buffer *buffer = CVY_NEW(&queue->store->context.allocator, cvy_host_buffer);
    if (!buffer) {
        cvy_report(&queue->store->context.failures.reporter, CVY_ERROR_MEMORY,
                   "out of memory while making a command buffer");
        return NULL;
    }
    buffer->commands = (cvy_commands){.queue = queue, .arena = &buffer->arena};
    cvy_mutex_lock(&queue->slabs.lock);
    buffer->commands.identity = cvy_hash_word(UINT64_MAX, queue->buffers_made++);
    buffer->link = &queue->buffers;
    buffer->next = queue->buffers;
    if (buffer->next) {
        buffer->next->link = &buffer->next;
    }
    queue->buffers = buffer;
    cvy_mutex_unlock(&queue->slabs.lock);
    return &buffer->commands;
}

cvy_result cvy_queue_submit(cvy_queue *queue, cvy_commands *commands)
{
    if (!commands || commands->origin || commands->queue != queue) {
        return cvy_fail(&queue->store->context, CVY_ERROR_ARGUMENT,
                        "only a buffer that cvy_commands_create made for this world can be submitted");
    }
    cvy_writer_close(&commands->writer, commands->arena);
    for (cvy_recording *recording = commands->recordings.first; recording; recording = recording->next) {
        recording->buffer = commands;
    }
    cvy_recordings_append(&queue->waiting, &commands->recordings);
    cvy_arena_transfer(&queue->submitted, commands->arena);
    atomic_store_explicit(&queue->arenas_used, true, memory_order_relaxed);
    commands->identity = cvy_hash_word(commands->identity, 0);
    commands->spawned = 0;
    cvy_queue_note_driver(queue);
    return CVY_OK;
}

void cvy_commands_destroy(cvy_commands *commands)
{
    if (!commands) {
        return;
    }
    if (commands->origin) {
        cvy_commands_fail(commands, CVY_ERROR_ARGUMENT, "a batch's commands are not the user's to destroy");
        return;
    }
    cvy_queue *queue = commands->queue;
    cvy_host_buffer *buffer = CVY_CONTAINER(commands, cvy_host_buffer, commands);
    cvy_writer_close(&commands->writer, commands->arena);
    discard_recordings(NULL, &commands->recordings);
    cvy_arena_recycle(commands->arena, &queue->slabs);
    cvy_mutex_lock(&queue->slabs.lock);
    *buffer->link = buffer->next;
    if (buffer->next) {
        buffer->next->link = buffer->link;
    }
    cvy_mutex_unlock(&queue->slabs.lock);
    CVY_DELETE(&queue->store->context.allocator, cvy_host_buffer, buffer);
}
