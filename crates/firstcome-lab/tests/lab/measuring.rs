use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use firstcome_core::EventStatus;
use firstcome_lab::{Error, Measurement, Plan, Scratch, Strategy, Verdict, measure};
use testbed::{Kind, on_every_server};
use tokio_util::sync::CancellationToken;

use crate::harness::{Lab, plan, sound_strategies};

on_every_server!(
    every_sound_design_sells_exactly_the_stock_and_leaves_only_the_users_own_data,
    a_run_without_commits_is_judged_to_have_saved_nothing,
    a_faulty_design_that_met_no_race_is_not_called_right,
    a_stop_in_the_middle_of_a_rush_leaves_nothing_behind,
    a_broken_link_ends_the_run_and_leaves_nothing_behind,
    what_cannot_be_removed_is_named,
);

async fn run(lab: &Lab, strategy: Strategy, plan: &Plan) -> Measurement {
    let scratch = Scratch::new(&lab.servers, strategy);
    let never = CancellationToken::new();
    measure(&scratch, plan, &never, || {}).await.unwrap()
}

async fn every_sound_design_sells_exactly_the_stock_and_leaves_only_the_users_own_data(kind: Kind) {
    let lab = Lab::start(kind).await;
    lab.database
        .execute("CREATE TABLE orders (id INTEGER)")
        .await;
    lab.redis
        .query::<()>(&["SET", "lock:event:sale", "1"])
        .await;

    for strategy in sound_strategies() {
        let run = run(&lab, strategy, &plan(30, 50)).await;
        assert_eq!(
            (run.succeeded, run.failed, run.sold_out, run.orders_stored),
            (30, 20, 20, 30),
            "{strategy}"
        );
        assert_eq!(
            (run.remaining, run.status, run.lost_updates),
            (0, EventStatus::SoldOut, 0),
            "{strategy}"
        );
        assert!(!run.verdict.is_wrong(), "{run:?}");
        assert!(
            run.orders_per_second > 0.0 && run.read_p99_ms > 0.0,
            "{run:?}"
        );
        assert_eq!(lab.tables().await, 1, "{strategy}");
        assert_eq!(lab.keys().await, ["lock:event:sale"], "{strategy}");
    }
}

async fn a_run_without_commits_is_judged_to_have_saved_nothing(kind: Kind) {
    let lab = Lab::start(kind).await;
    let run = run(&lab, Strategy::NoCommit, &plan(100, 100)).await;
    assert_eq!(
        (
            run.succeeded,
            run.remaining,
            run.status,
            run.lost_updates,
            run.verdict
        ),
        (100, 100, EventStatus::Active, 100, Verdict::NothingSaved)
    );
}

async fn a_faulty_design_that_met_no_race_is_not_called_right(kind: Kind) {
    let lab = Lab::start(kind).await;
    let one_node = Plan {
        nodes: 1,
        ..plan(20, 20)
    };
    let run = run(&lab, Strategy::LocalLock, &one_node).await;
    assert_eq!((run.remaining, run.verdict), (0, Verdict::NotCaught));
}

/// Does `mishap` when the tenth of a million buyers has been answered.
async fn disturbed(scratch: &Scratch, stop: &CancellationToken, mishap: impl Fn() + Sync) -> Error {
    let answers = AtomicU32::new(0);
    let answered = || {
        if answers.fetch_add(1, Ordering::Relaxed) == 10 {
            mishap();
        }
    };
    let plan = Plan {
        concurrency: 10,
        ..plan(1_000_000, 1_000_000)
    };
    measure(scratch, &plan, stop, answered).await.unwrap_err()
}

async fn a_stop_in_the_middle_of_a_rush_leaves_nothing_behind(kind: Kind) {
    let lab = Lab::start(kind).await;
    for &strategy in Strategy::ALL {
        let stop = CancellationToken::new();
        let scratch = Scratch::new(&lab.servers, strategy);
        let error = disturbed(&scratch, &stop, || stop.cancel()).await;
        assert!(matches!(error, Error::Interrupted), "{strategy}: {error}");
        assert_eq!(
            (lab.tables().await, lab.keys().await),
            (0, vec![]),
            "{strategy}"
        );
    }
}

async fn a_broken_link_ends_the_run_and_leaves_nothing_behind(kind: Kind) {
    let lab = Lab::start(kind).await;
    for strategy in [
        Strategy::Pessimistic,
        Strategy::RedisCounter,
        Strategy::Facade,
    ] {
        let scratch = Scratch::new(&lab.servers, strategy);
        let error = disturbed(&scratch, &CancellationToken::new(), || lab.proxy.cut()).await;
        assert!(
            !matches!(error, Error::LeftBehind { .. }),
            "{strategy}: {error}"
        );
        assert_eq!(
            (lab.tables().await, lab.keys().await),
            (0, vec![]),
            "{strategy}"
        );
    }
}

async fn what_cannot_be_removed_is_named(kind: Kind) {
    let lab = Lab::start(kind).await;
    let scratch = Scratch::new(&lab.servers, Strategy::Facade);
    let error = disturbed(&scratch, &CancellationToken::new(), || lab.redis.kill()).await;
    assert!(error.to_string().contains(scratch.prefix()), "{error}");
    assert_eq!(lab.tables().await, 0);
}

/// One buyer's write is held until all the others have been answered. On MySQL its row lock would
/// stop them, since the key travels only with the second statement.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_lost_update_is_counted_judged_and_drawn() {
    let lab = Lab::start(Kind::Postgres).await;
    let plan = Plan {
        concurrency: 2,
        ..plan(100, 100)
    };
    let write = Mutex::new(Some(lab.proxy.hold("cart-20")));
    let answers = AtomicU32::new(0);
    let answered = || {
        if answers.fetch_add(1, Ordering::Relaxed) == 98 {
            write.lock().unwrap().take();
        }
    };
    let scratch = Scratch::new(&lab.servers, Strategy::NoLock);
    let run = measure(&scratch, &plan, &CancellationToken::new(), answered)
        .await
        .unwrap();

    assert_eq!((run.succeeded, run.orders_stored), (100, 100));
    assert_eq!(
        (run.status, run.verdict),
        (EventStatus::Active, Verdict::LostUpdates)
    );
    assert!(
        run.lost_updates > 0 && run.lost_updates == run.remaining,
        "{run:?}"
    );

    let page = firstcome_lab::html(&plan, "<Servers>", &[run]);
    for part in [
        "Two orders took one unit",
        "<b>Ada</b> commits",
        "<b>Bob</b> reads",
        "&#60;Servers",
    ] {
        assert!(page.contains(part), "{part}: {page}");
    }
}
