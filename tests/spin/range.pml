/* The ranges of jobs/deque.c and their count in jobs/task.c. Each runner claims from the front of its range
 * without a lock, and once it has none, splits the others' from either end. Every piece must run exactly once, the
 * task must finish once and last, and no thief may touch a range that has left its runner's stack.
 *
 * Each SEED_ macro breaks one rule, and must be caught. */
#define RUNNERS 3
#define PIECES 7

byte begins[RUNNERS], ends[RUNNERS]; /* a pair is one word */
bool listed[RUNNERS], on_stack[RUNNERS], locked[RUNNERS];
bool ran[PIECES];
byte remaining = PIECES;
bool finished;

/* Cuts [from, to) off a range: a load, and then a compare-and-swap until one succeeds. */
inline cut(range, front) {
    do
    :: atomic { assert(on_stack[range]); from = begins[range]; to = ends[range] };
        atomic {
            assert(on_stack[range]);
            if
            :: from == to -> emptied = true; break
#ifdef SEED_BLIND_SWAP
            :: from != to ->
#else
            :: from != to && from == begins[range] && to == ends[range] ->
#endif
                emptied = to - from == 1;
                if
                :: front -> begins[range] = from + 1; ends[range] = to; to = from + 1
                :: else -> begins[range] = from; from = to - (emptied -> 1 : (to - from) / 2); ends[range] = from
                fi;
                break
            :: else
            fi
        }
    od
}

#define NEXT(distance) ((_pid + distance) % RUNNERS)
#define OPEN(range) (listed[range] && !locked[range])

inline split() {
    if
    :: cut(victim, false)
    :: cut(victim, true)
    fi;
    atomic { listed[victim] = listed[victim] && !emptied; locked[victim] = false; victim = 0; emptied = false }
}

active [RUNNERS] proctype runner() {
    byte from, to, done, victim;
    bool emptied;
    to = (_pid == 0 -> PIECES : 0);
    do
    :: from < to ->
        if
        :: to - from >= 2 ->
            atomic { on_stack[_pid] = true; begins[_pid] = from + 1; ends[_pid] = to; to = from + 1 };
            atomic { !locked[_pid] -> listed[_pid] = true }
        :: else
        fi;
        do
        :: from < to ->
            atomic { assert(!ran[from] && !finished); ran[from] = true; done++; from = 0; to = 0 };
            if
            :: on_stack[_pid] -> cut(_pid, true)
            :: else
            fi
        :: else -> break
        od;
#ifdef SEED_UNLIST_WITHOUT_LOCK
        listed[_pid] = false;
#else
        atomic { !locked[_pid] -> listed[_pid] = false };
#endif
        atomic { on_stack[_pid] = false; begins[_pid] = 0; ends[_pid] = 0; from = 0; to = 0; emptied = false };
        atomic { assert(!finished); remaining = remaining - done; done = 0; finished = remaining == 0 }
    :: atomic { from == to && OPEN(NEXT(1)) -> victim = NEXT(1); locked[victim] = true }; split()
    :: atomic { from == to && OPEN(NEXT(2)) -> victim = NEXT(2); locked[victim] = true }; split()
    :: from == to && finished -> break
    od;
    atomic {
        for (from : 0 .. PIECES - 1) {
            assert(ran[from])
        }
        from = 0
    }
}
