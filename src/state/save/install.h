/* Moves a decoded world into a live one. */
#ifndef COVEY_STATE_SAVE_INSTALL_H
#define COVEY_STATE_SAVE_INSTALL_H

#include "state/save/decoder.h"

/* Replaces the contents of the catalog's store with the decoder's, which are sound, and adds the decoder's
 * queries to the catalog. Reports failure to that store, which is then as it was. */
cvy_result cvy_install_decoded(cvy_catalog *catalog, cvy_decoder *decoder);

#endif
