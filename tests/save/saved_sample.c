/* Saves the sample. */
#include "save/saved.h"

saved saved_sample(void)
{
    fixture *source = fixture_open(1);
    assert_true(sample_build(source->world, 4, 5));
    saved file = save(source->world);
    fixture_close(source);
    return file;
}
