/* The task list of jobs/deque.c: an owner pushes and pops, while one thief steals batches and another picks tasks
 * from the middle. Links are modelled one store at a time. Every task must be taken exactly once, and the count
 * must match the list whenever the lock is free.
 *
 * Each SEED_ macro breaks one rule, and must be caught. */
#define TASKS 5
#define LONGEST_WALK 2
#define HEAD 0 /* tasks count from 1; as a boundary, this is null */

byte older[TASKS + 1], newer[TASKS + 1];
byte count, boundary, boundary_count;
bool locked;
bool taken[TASKS + 1];

inline lock() {
#ifdef SEED_LOCK_IN_TWO_STEPS
    !locked -> locked = true
#else
    atomic { !locked -> locked = true }
#endif
}

inline unlock() {
    d_step {
        link = HEAD;
        for (steps : 1 .. count) {
            link = newer[link];
            assert(link != HEAD && !taken[link] && newer[older[link]] == link)
        }
        assert(newer[link] == HEAD && older[HEAD] == link);
        link = 0;
        steps = 0;
        locked = false
    }
}

inline remove(from, to) {
    newer[older[from]] = newer[to];
    older[newer[to]] = older[from]
}

inline own(task) {
    d_step {
        assert(task != HEAD && !taken[task]);
        taken[task] = true
    }
}

inline take(task) {
#ifndef SEED_STALE_BOUNDARY
    if
    :: boundary == task || older[HEAD] != task -> boundary = HEAD
    :: else
    fi;
#endif
    remove(task, task);
    count--;
    own(task)
}

active proctype owner() {
    byte pushed, link, steps;
    do
    :: pushed < TASKS ->
        pushed++;
        lock();
        older[pushed] = older[HEAD];
        newer[pushed] = HEAD;
        newer[older[HEAD]] = pushed;
        older[HEAD] = pushed;
        count++;
        if
        :: count >= LONGEST_WALK && (count & (count - 1)) == 0 -> boundary = pushed; boundary_count = count
        :: else
        fi;
        unlock()
    :: count > 0 ->
        lock();
        link = older[HEAD];
        if
        :: link != HEAD -> take(link)
        :: else
        fi;
        unlock()
    :: pushed == TASKS && count == 0 -> break
    od;
    timeout;
    for (link : 1 .. TASKS) {
        assert(taken[link])
    }
}

active proctype batch_thief() {
    byte link, steps, newest, moved;
end:
    do
    :: count > 0 ->
        lock();
        if
        :: count > 0 ->
            if
            :: boundary != HEAD -> newest = boundary; moved = boundary_count
            :: else ->
                newest = newer[HEAD];
                moved = 1;
                do
                :: moved < count / 2 && moved < LONGEST_WALK -> newest = newer[newest]; moved++
                :: else -> break
                od
            fi;
            link = newer[HEAD];
            take(link);
            moved--;
            if
            :: moved > 0 ->
                link = newer[link];
                remove(link, newest);
                count = count - moved;
                do
                :: moved > 1 -> own(link); link = newer[link]; moved--
                :: else -> break
                od;
                assert(link == newest);
                own(link)
            :: else
            fi
        :: else
        fi;
        newest = 0;
        moved = 0;
        unlock()
    od
}

active proctype picky_thief() {
    byte link, steps;
end:
    do
    :: count > 0 ->
        lock();
        link = older[HEAD];
        do
        :: link == HEAD -> break
        :: link != HEAD -> link = older[link]
        :: link != HEAD -> take(link); break
        od;
        unlock()
    od
}
