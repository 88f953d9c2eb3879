/* All of Covey. base.h explains the conventions that every header follows. */
#ifndef COVEY_H
#define COVEY_H

#include <covey/base.h>
#include <covey/batch.h>
#include <covey/columns.h>
#include <covey/commands.h>
#include <covey/contention.h>
#include <covey/details.h>
#include <covey/entity.h>
#include <covey/index.h>
#include <covey/inspect.h>
#include <covey/jobs.h>
#include <covey/parcels.h>
#include <covey/query.h>
#include <covey/random.h>
#include <covey/reactions.h>
#include <covey/reload.h>
#include <covey/save.h>
#include <covey/shards.h>
#include <covey/shared.h>
#include <covey/sort.h>
#include <covey/state.h>
#include <covey/system.h>
#include <covey/type.h>
#include <covey/variants.h>
#include <covey/watch.h>
#include <covey/world.h>

#endif
