//! What holds on one server, behind TLS, for an ACL user, under Sentinel and on a Cluster.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::time::{Duration, Instant};

use firstcome_lock::{Error, Locks};
use futures_util::future::{join_all, select_all};
use testbed::eventually;
use tokio::task::yield_now;
use tokio::time::{sleep, timeout};

use crate::bed::{Bed, SHORT_LEASE, WHOLE_TURN, apart, patient, soon};

on_every_topology!(
    holders_exclude_each_other_and_tokens_rise,
    a_held_lock_is_busy_until_the_wait_is_over,
    a_guard_is_released_from_another_thread,
    an_early_return_a_panic_and_an_abort_each_free_the_lock,
    cancelled_acquires_leave_nothing,
    a_lease_is_renewed,
    a_fixed_lease_ends_and_its_release_spares_the_next_holder,
    a_removed_key_is_reported_and_not_brought_back,
    a_reentry_holds_until_the_last_guard_is_gone,
    several_names_in_any_order_never_deadlock,
    several_names_are_taken_all_or_none,
    a_release_wakes_a_waiter,
    waiters_enter_in_arrival_order,
    processes_take_turns,
    a_dead_waiter_loses_its_turn,
    a_waiter_that_gives_up_leaves_the_queue,
    a_foreign_value_is_named_and_left_alone,
    a_name_is_any_text,
);

/// All on one thread, where ownership by thread would let them all in.
async fn holders_exclude_each_other_and_tokens_rise(bed: Bed<'_>) {
    let processes = [bed.process(), bed.process(), bed.process()];
    processes[0].ping().await.unwrap();
    let (counter, last_token) = (Cell::new(0), Cell::new(0));
    join_all(processes.iter().cycle().take(12).map(async |process| {
        for _ in 0..10 {
            let guard = bed.take(process).await;
            let read = counter.get();
            sleep(Duration::from_millis(1)).await;
            counter.set(read + 1);
            assert!(guard.token() > last_token.replace(guard.token()));
            guard.release().await.unwrap();
        }
    }))
    .await;
    assert_eq!(counter.get(), 120);
}

async fn a_held_lock_is_busy_until_the_wait_is_over(bed: Bed<'_>) {
    let holder = bed.process();
    let guard = bed.try_once(&holder).await.unwrap();
    let wait = Duration::from_millis(100);
    for rival in [&bed.process(), &holder] {
        assert_fails!(bed.try_once(rival).await, Error::Busy { .. });
        let start = Instant::now();
        assert_fails!(
            rival.acquire(&bed.name, &patient().wait(wait)).await,
            Error::Busy { .. }
        );
        assert!(start.elapsed() >= wait);
    }
    guard.release().await.unwrap();
    bed.try_once(&bed.process())
        .await
        .unwrap()
        .release()
        .await
        .unwrap();
}

async fn a_guard_is_released_from_another_thread(bed: Bed<'_>) {
    let process = bed.process();
    let guard = bed.take(&process).await;
    apart(async || guard.release().await)
        .await
        .unwrap()
        .unwrap();
    assert!(!bed.is_held().await);

    let guard = bed.take(&process).await;
    std::thread::spawn(|| drop(guard));
    bed.freed().await;
}

async fn an_early_return_a_panic_and_an_abort_each_free_the_lock(bed: Bed<'_>) {
    let process = bed.process();
    drop(bed.take(&process).await);

    let guard = bed.take(&process).await;
    let panicked = tokio::spawn(async move { panic!("a bug, under {guard:?}") });
    assert!(panicked.await.is_err());

    let guard = bed.take(&process).await;
    let aborted = tokio::spawn(async move {
        pending::<()>().await;
        guard.release().await
    });
    aborted.abort();
    bed.freed().await;
}

async fn cancelled_acquires_leave_nothing(bed: Bed<'_>) {
    let processes = [bed.process(), bed.process()];
    let (granted, cancelled) = (Cell::new(0), Cell::new(0));
    join_all((0..4).zip(processes.iter().cycle()).map(async |(seed, process)| {
        let mut random = fastrand::Rng::with_seed(seed);
        while cancelled.get() < 2000 || granted.get() < 20 {
            let steps = random.u32(..40);
            let a_while = async {
                for _ in 0..steps {
                    yield_now().await;
                }
            };
            tokio::select! {
                () = async { bed.take(process).await.release().await.unwrap() } => granted.update(|count| count + 1),
                () = a_while => cancelled.update(|count| count + 1),
            }
        }
    }))
    .await;
    bed.take(&bed.process()).await.release().await.unwrap();
    bed.queued(0).await;
    bed.subscribed(0).await;
    bed.freed().await;
    // A task that outlives them would be a renewal, or a line that never closed.
    drop(processes);
    let runtime = tokio::runtime::Handle::current();
    eventually("no task remains", async || {
        runtime.metrics().num_alive_tasks() == 0
    })
    .await;
}

async fn a_lease_is_renewed(bed: Bed<'_>) {
    let guard = bed
        .process()
        .acquire(&bed.name, &patient().lease(SHORT_LEASE * 3))
        .await
        .unwrap();
    let expiry = async || bed.redis.query::<i64>(&["PEXPIRETIME", &bed.name]).await;
    let first = expiry().await;
    eventually("a renewal", async || expiry().await > first).await;
    guard.release().await.unwrap();
}

async fn a_fixed_lease_ends_and_its_release_spares_the_next_holder(bed: Bed<'_>) {
    let options = patient().fixed_lease(Duration::from_millis(300));
    let first = bed.process().acquire(&bed.name, &options).await.unwrap();
    let second = bed.take(&bed.process()).await;
    assert!(first.is_lost());
    soon(first.lost()).await;
    assert_fails!(first.release().await, Error::LeaseLost { .. });
    second.release().await.unwrap();
}

async fn a_removed_key_is_reported_and_not_brought_back(bed: Bed<'_>) {
    let process = bed.process();
    let guard = bed.take(&process).await;
    bed.redis.query::<()>(&["DEL", &bed.name]).await;
    assert_fails!(guard.release().await, Error::LeaseLost { .. });

    let guard = process
        .acquire(&bed.name, &patient().lease(SHORT_LEASE))
        .await
        .unwrap();
    bed.redis.query::<()>(&["DEL", &bed.name]).await;
    let rival = bed.take(&bed.process()).await;
    soon(guard.lost()).await;
    assert_fails!(guard.release().await, Error::LeaseLost { .. });
    let left_ms: u64 = bed.redis.query(&["PTTL", &bed.name]).await;
    assert!(
        Duration::from_millis(left_ms) > SHORT_LEASE,
        "the rival's lease was touched"
    );
    rival.release().await.unwrap();
}

async fn a_reentry_holds_until_the_last_guard_is_gone(bed: Bed<'_>) {
    let outer = bed.take(&bed.process()).await;
    let inner = outer.reenter();
    assert_eq!(inner.token(), outer.token());
    outer.release().await.unwrap();
    assert!(bed.is_held().await);
    inner.release().await.unwrap();
    assert!(!bed.is_held().await);
}

async fn several_names_in_any_order_never_deadlock(bed: Bed<'_>) {
    let [a, b, c] = ["a", "b", "c"].map(|suffix| format!("{}{suffix}", bed.name));
    join_all(
        [[&a, &b, &c], [&c, &b, &a], [&b, &a, &b]].map(async |names| {
            let process = bed.process();
            for _ in 0..20 {
                let guards = process.acquire_all(&names, &patient()).await.unwrap();
                assert!(names.iter().all(|name| guards.get(name).is_some()));
                guards.release().await.unwrap();
            }
        }),
    )
    .await;
}

async fn several_names_are_taken_all_or_none(bed: Bed<'_>) {
    let process = bed.process();
    let later = format!("{}later", bed.name);
    let _taken = bed.process().acquire(&later, &patient()).await.unwrap();
    let once = patient().wait(Duration::ZERO);
    assert_fails!(
        process.acquire_all(&[&later, &bed.name], &once).await,
        Error::Busy { .. }
    );
    assert!(!bed.is_held().await);
}

async fn a_release_wakes_a_waiter(bed: Bed<'_>) {
    let (holder, other) = (bed.process(), bed.process());
    for waiter in [&other, &holder] {
        eventually("a message wakes the waiter", async || {
            let guard = bed.take(&holder).await;
            bed.a_message_wakes(waiter, async { guard.release().await.unwrap() })
                .await
        })
        .await;
    }
}

async fn waiters_enter_in_arrival_order(bed: Bed<'_>) {
    let process = bed.process();
    let entered = RefCell::new(Vec::new());
    join_all((0..25).map(async |arrival| {
        let _guard = bed.take(&process).await;
        entered.borrow_mut().push(arrival);
    }))
    .await;
    assert_eq!(entered.take(), Vec::from_iter(0..25));
}

async fn processes_take_turns(bed: Bed<'_>) {
    let guard = bed.take(&bed.process()).await;
    let (mut waiters, mut labels) = (Vec::new(), Vec::new());
    for (queued, label) in (1..).zip("abc".chars()) {
        let process = bed.process();
        waiters.extend([(); 3].map(|()| bed.waiter(&process)));
        labels.extend([label; 3]);
        bed.queued(queued).await;
    }
    drop(guard);
    let mut turns = String::new();
    while !waiters.is_empty() {
        let (guard, index, _) = select_all(&mut waiters).await;
        waiters.remove(index);
        turns.push(labels.remove(index));
        sleep(WHOLE_TURN).await;
        guard.unwrap().unwrap().release().await.unwrap();
    }
    assert_eq!(turns, "abcabcabc");
}

async fn a_dead_waiter_loses_its_turn(bed: Bed<'_>) {
    let guard = bed.take(&bed.process()).await;
    let (url, name) = (bed.url.clone(), bed.name.clone());
    let (kill, killed) = tokio::sync::oneshot::channel::<()>();
    let dead = apart(async move || {
        tokio::spawn(async move { Locks::open(&url)?.acquire(&name, &patient()).await });
        let _ = killed.await;
    });
    bed.queued(1).await;
    let waiter = bed.waiter(&bed.process());
    bed.queued(2).await;
    drop(kill);
    dead.await.unwrap();
    guard.release().await.unwrap();
    waiter.await.unwrap().unwrap().release().await.unwrap();
}

async fn a_waiter_that_gives_up_leaves_the_queue(bed: Bed<'_>) {
    let (holder, quitter) = (bed.process(), bed.process());
    let guard = bed.take(&holder).await;
    let waiter = bed.waiter(&quitter);
    bed.queued(1).await;
    // Keeps the queue's key alive, so that only leaving can shorten it.
    let next = bed.waiter(&holder);
    bed.queued(2).await;
    waiter.abort();
    bed.queued(1).await;
    assert!(
        timeout(Duration::from_millis(20), bed.take(&quitter))
            .await
            .is_err()
    );
    drop(guard);
    next.await.unwrap().unwrap().release().await.unwrap();
}

async fn a_foreign_value_is_named_and_left_alone(bed: Bed<'_>) {
    let process = bed.process();
    let keys = [
        bed.name.clone(),
        bed.key("firstcome_lock_queue"),
        bed.key("redisson_lock_token"),
    ];
    for key in &keys {
        for write in [
            &["SET", key, "a user's text"][..],
            &["SETEX", key, "600", "x"],
            &["HSET", key, "a", "1"],
        ] {
            bed.redis.query::<()>(write).await;
            let before: Vec<u8> = bed.redis.query(&["DUMP", key]).await;
            let error = process.acquire(&bed.name, &patient()).await.unwrap_err();
            assert!(
                matches!(&error, Error::ForeignValue { key: named, .. } if named == key),
                "{error}"
            );
            assert_eq!(bed.redis.query::<Vec<u8>>(&["DUMP", key]).await, before);
            bed.redis.query::<()>(&["DEL", key]).await;
            assert!(!bed.is_held().await);
        }
    }
}

async fn a_name_is_any_text(bed: Bed<'_>) {
    let process = bed.process();
    for suffix in ["김 🎟", "'\"\r\n\0%s*", "{tag}:7", &"x".repeat(10_000)] {
        let name = format!("{}{suffix}", bed.name);
        let guard = process.acquire(&name, &patient()).await.unwrap();
        let rival = bed
            .process()
            .acquire(&name, &patient().wait(Duration::from_millis(10)))
            .await;
        assert_fails!(rival, Error::Busy { .. });
        guard.release().await.unwrap();
    }
    assert_fails!(
        process.acquire("", &patient()).await,
        Error::InvalidRequest { .. }
    );
    let no_lease = patient().lease(Duration::ZERO);
    assert_fails!(
        process.acquire(&bed.name, &no_lease).await,
        Error::InvalidRequest { .. }
    );
    let endless = patient().wait(Duration::MAX).lease(Duration::MAX);
    process
        .acquire(&bed.name, &endless)
        .await
        .unwrap()
        .release()
        .await
        .unwrap();
}
