/* The sleep and wake protocol of jobs/sleep.c, as jobs/help.c drives it.
 *
 * A guest queues tasks and then stores the condition of a waiter. Whoever takes a task is busy for ever, so no
 * lost wake-up can be made good later. Once nothing moves, no worker may sleep beside a queued task, and the
 * waiter may not sleep at all. The waiter may refuse tasks, as it does inside a job.
 *
 * An `atomic` block is a section under a lock. Each SEED_ macro breaks one rule, and must be caught. */
#define WORKERS 3
#define WAITER WORKERS
#define TASKS 3

mtype = { AWAKE, IDLE, WAITING };
mtype sleep[WORKERS + 1] = AWAKE;
byte idle, waiting; /* the pool's `sleepers` */
byte queued;
bool ready;

inline mark_awake(slot) {
    if
    :: sleep[slot] == IDLE -> idle--
    :: sleep[slot] == WAITING -> waiting--
    fi;
    sleep[slot] = AWAKE
}

inline wake_waiters() {
    if
    :: waiting > 0 ->
        atomic {
            if
            :: sleep[WAITER] == WAITING -> mark_awake(WAITER)
            :: else
            fi
        }
    :: else
    fi
}

inline wake_for_work() {
    if
    :: idle > 0 ->
        if
        :: atomic { sleep[0] == IDLE -> mark_awake(0) }
        :: atomic { sleep[0] != IDLE && sleep[1] == IDLE -> mark_awake(1) }
        :: atomic { sleep[0] != IDLE && sleep[1] != IDLE && sleep[2] == IDLE -> mark_awake(2) }
        :: idle == 0 -> wake_waiters()
        fi
    :: else -> wake_waiters()
    fi
}

inline look() {
    atomic {
        if
        :: queued > 0 && !picky -> queued--; found = true
        :: else
        fi
    }
}

#define OVER (slot == WAITER && ready)

proctype helper(byte slot; bool picky) {
    bool found, woken;
    do
    :: found || OVER -> break
    :: else ->
        /* A look while spinning gives up on a locked deque, so it may miss. */
        if
        :: look()
        :: skip
        fi;
        if
        :: found -> break
        :: else
        fi;
        atomic {
            if
            :: slot == WAITER -> sleep[slot] = WAITING; waiting++
            :: else -> sleep[slot] = IDLE; idle++
            fi
        }
#ifndef SEED_NO_LAST_LOOK
        look();
#endif
        if
#ifdef SEED_NO_LAST_CHECK
        :: found ->
#else
        :: found || OVER ->
#endif
            atomic {
                woken = sleep[slot] == AWAKE;
                if
                :: !woken -> mark_awake(slot)
                :: else
                fi
            }
#ifndef SEED_NO_PASSING_ON
            if
            :: woken -> wake_for_work()
            :: else
            fi
#endif
        :: else ->
end_asleep: sleep[slot] == AWAKE
        fi
    od
}

proctype guest() {
    byte task;
    for (task : 1 .. TASKS) {
        queued++;
        wake_for_work()
    }
    ready = true;
    wake_waiters()
}

init {
    atomic {
        run helper(0, false);
        run helper(1, false);
        run helper(2, false);
        if
        :: run helper(WAITER, false)
        :: run helper(WAITER, true)
        fi;
        run guest()
    }
    timeout;
    assert(queued == 0 || idle == 0);
    assert(waiting == 0)
}
