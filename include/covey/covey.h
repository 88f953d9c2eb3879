/* All of Covey. base.h explains the conventions that every header follows. */
#ifndef COVEY_H
#define COVEY_H

#include <covey/base.h>
#include <covey/batch.h>
#include <covey/commands.h>
#include <covey/entity.h>
#include <covey/inspect.h>
#include <covey/jobs.h>
#include <covey/query.h>
#include <covey/random.h>
#include <covey/save.h>
#include <covey/shared.h>
#include <covey/state.h>
#include <covey/system.h>
#include <covey/type.h>
#include <covey/world.h>

#endif
