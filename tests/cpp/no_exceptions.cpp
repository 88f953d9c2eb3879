// Built with -fno-exceptions and -fno-rtti: failures are returned.
#include "support.hpp"

#include <string>

#if defined(__cpp_exceptions) || defined(__cpp_rtti)
#error "this file must be built without exceptions and RTTI"
#endif

namespace game
{
struct Label {
    std::string text;
};
} // namespace game

CPP_TEST(calls_return_their_failures)
{
    const cvy::entity named = world.spawn(game::Label{"a"});
    assert_string_equal(cvy::type_of<game::Label>()->name, "game::Label");
    const std::string suffix = "b";
    const auto grow = [suffix](cvy::batch &batch, game::Label &label) {
        label.text += suffix;
        if (label.text.size() == 3) {
            (batch.fail)("too long"); // cmocka has a macro of this name
        }
    };
    assert_true(world.system("grow", grow).c());
    const cvy::snapshot start = world.snapshot();
    assert_ok(world.step(0));
    assert_int_equal(world.step(0), CVY_ERROR_CALLBACK);
    assert_string_equal(world.last_error(), "system \"grow\": too long");
    assert_ok(start.restore());
    assert_ok(world.each([](const game::Label &label) { CHECK(label.text == "a"); }));

    assert_false(world.system("grow", grow).c());
    assert_ok(world.destroy(named));
    assert_int_equal(world.set(named, game::Label{"dead"}), CVY_ERROR_DEAD);
    assert_false(world.spawn_child(named, game::Label{"orphan"}).c());
    assert_int_equal(test->errors.count, 4);
    forget_errors(test);
}

CPP_SINGLE_TEST(a_world_that_cannot_be_made_is_false)
{
    cvy_world_desc desc{};
    desc.workers = -1;
    desc.on_error = error_log_record;
    desc.error_context = &test->errors;
    assert_null(cvy::world(desc).c());
    forget_errors(test);
}
