/* Watches, and pausing on a change. */
#include "types.h"

static void order_in_frame_five(cvy_batch *batch)
{
    if (batch->frame == 5) {
        cvy_defer_set(batch->commands, *(cvy_entity *)batch->context, Unit, {.xy = {1, 2}, .stance = ATTACK});
    }
}

WORLD_TEST(a_watch_gives_each_change_with_its_frame_its_values_and_who_made_it)
{
    const cvy_entity entity = cvy_spawn(world, CVY_VALUE(Health, {10}), CVY_ZERO(Burning));
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){.allow_edits = true, .rewind_bytes = 1 << 24});
    assert_answered(post(&client, "watch", "{'entity':'0','component':'Health','field':'points'}"));
    step_frames(&client, 2);
    assert_ok(cvy_set(world, entity, Health, {20}));
    assert_answered(
        post(&client, "edit", "{'op':'set','entity':'0','component':'Health','path':'points','value':30}"));
    assert_answered(post(&client, "time", "{'seek':1}"));
    assert_answered(post(&client, "edit", "{'op':'destroy','entity':'0'}"));

    assert_answered(get(&client, "watches"));
    assert_shown(&client, "watches/0/entity", "'#0.1'");
    assert_string_equal(each(&client, "watches/0/changes", "old"), "10 9 8 20 30 9");
    assert_string_equal(each(&client, "watches/0/changes", "new"), "9 8 20 30 9 null");
    assert_string_equal(each(&client, "watches/0/changes", "how"),
                        "system system host explorer restore explorer");
    assert_shown(&client, "watches/0/changes/1/by", "'burn'");
    assert_shown(&client, "watches/0/changes/1/frame", "1");
    assert_shown(&client, "watches/0/changes/5/event", "'destroyed'");
    assert_answered(get(&client, "watches?after=4"));
    assert_string_equal(each(&client, "watches/0/changes", "number"), "5 6");
    session_close(&client);
}

WORLD_TEST(a_watch_pauses_the_world_after_the_frame_of_the_change)
{
    cvy_entity entity = cvy_spawn(world, CVY_ZERO(Unit));
    cvy_system_create(world,
                      &(cvy_system_desc){.name = "orders", .run = order_in_frame_five, .context = &entity});
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(post(&client, "watch", "{'entity':'0','component':'Unit','field':'xy'}"));
    assert_answered(post(&client, "watch", "{'entity':'0','component':'Unit','field':'stance'}"));
    assert_answered(post(&client, "watch", "{'id':2,'pause':true}"));
    step_frames(&client, 50);
    assert_answered(get(&client, "status"));
    assert_shown(&client, "frame", "6");
    assert_shown(&client, "pausedBy", "2");
    assert_answered(get(&client, "watches"));
    assert_shown(&client, "watches/0/changes/0/new", "[1.0,2.0]");
    assert_shown(&client, "watches/1/changes",
                 "[{'number':2,'frame':5,'event':'written','field':'stance','old':'idle','new':'attack',"
                 "'cut':false,'by':'orders','how':'command','call':'cvy_defer_set'}]");
    assert_answered(post(&client, "unwatch", "{'id':1}"));
    assert_answered(get(&client, "watches"));
    assert_string_equal(each(&client, "watches", "id"), "2");
    session_close(&client);
}

CVY_BUFFER(Trail, int32_t, 2, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_I32)));

SINGLE_TEST(a_long_value_is_whole_up_to_a_kibibyte_and_then_says_that_it_is_cut)
{
    static const int32_t zeros[256];
    const cvy_entity entity = cvy_spawn(world);
    assert_ok(cvy_append(world, entity, Trail, zeros, 256));
    session client = session_open(world, (cvy_explorer_desc){.allow_edits = true});
    assert_answered(post(&client, "watch", "{'entity':'0','component':'Trail'}"));
    assert_answered(post(&client, "edit",
                         "{'op':'set','entity':'0','component':'Trail','path':'[255].value','value':7}"));
    assert_ok(cvy_append(world, entity, Trail, zeros, 1));
    assert_answered(get(&client, "watches"));
    assert_shown(&client, "watches/0/changes/0/new/255", "7");
    assert_shown(&client, "watches/0/changes/0/cut", "false");
    assert_shown(&client, "watches/0/changes/1/cut", "true");
    session_close(&client);
}

SINGLE_TEST(watches_and_their_changes_are_bounded_and_bad_ones_are_refused)
{
    cvy_spawn(world, CVY_ZERO(Health), CVY_ZERO(Burning));
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_refusal(&client, post(&client, "watch", "{'entity':'0','component':'Health','field':'pints'}"),
                   400, "pints");
    assert_refusal(&client, post(&client, "watch", "{'entity':'7','component':'Health'}"), 404, "7");
    assert_refusal(&client, post(&client, "unwatch", "{'id':1}"), 404, "id 1");
    assert_answered(post(&client, "watch", "{'entity':'0','component':'Health'}"));
    step_frames(&client, 300);
    assert_answered(get(&client, "watches"));
    assert_int_equal(json_array_size(at(&client, "watches/0/changes")), 256);
    assert_shown(&client, "watches/0/changes/255/new", "-300");
    for (int i = 1; i < 64; i++) {
        assert_answered(post(&client, "watch", "{'component':'Health'}"));
    }
    assert_refusal(&client, post(&client, "watch", "{'component':'Health'}"), 400, "64 watches");
    session_close(&client);
}
