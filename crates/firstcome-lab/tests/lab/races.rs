//! Each race is forced: Ada's COMMIT is held on the wire until Bob has got as far as he can.

use std::sync::Arc;

use firstcome_lab::{Node, Scratch, Strategy};
use testbed::{Kind, eventually, on_every_server};

use crate::harness::{Lab, event, options, order};

on_every_server!(
    without_a_lock_across_nodes_and_commit_two_orders_take_one_unit,
    a_sound_design_makes_the_second_order_wait_for_the_commit,
    a_guarded_update_sells_the_last_unit_once,
    without_a_commit_an_order_succeeds_and_leaves_no_trace,
    the_redis_counter_answers_before_anything_is_stored,
    waiters_for_a_row_lock_fill_the_pool_and_waiters_for_the_facade_do_not,
);

async fn waiting_in_the_database(lab: &Lab) -> i64 {
    let name = lab.database.name();
    let count = match lab.database.kind() {
        Kind::Postgres => format!(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = '{name}' AND wait_event_type = 'Lock'"
        ),
        // A statement that takes the row lock can't end before the holder does.
        _ => format!(
            "SELECT count(*) FROM information_schema.processlist WHERE db = '{name}' \
             AND id <> connection_id() AND command <> 'Prepare' \
             AND (info LIKE 'UPDATE%' OR info LIKE '%FOR UPDATE%')"
        ),
    };
    lab.database.integer(&count).await
}

async fn waiting_in_redis(lab: &Lab) -> bool {
    let keys = lab.keys().await;
    keys.iter().any(|key| key.contains("lock_queue"))
}

/// The positions that Ada and Bob were told, what remains of 100, and the orders stored.
async fn race(lab: &Lab, strategy: Strategy) -> (i64, i64, i64, i64) {
    let (scratch, [here, there]) = lab.open(strategy, 100).await;
    let commit = lab.proxy.hold(match strategy {
        // The engine's reads end in COMMIT too. Its writes travel together with theirs.
        Strategy::Firstcome | Strategy::FirstcomeNoRedis => "INSERT INTO",
        _ => "COMMIT",
    });
    let ada = order(&here, "ada");
    commit.reached().await;

    let bob = order(&there, "bob");
    eventually("Bob waits", async || {
        waiting_in_the_database(lab).await > 0 || waiting_in_redis(lab).await
    })
    .await;
    commit.release();

    let (ada, bob) = (ada.await.unwrap().unwrap(), bob.await.unwrap().unwrap());
    let books = here.books(&event()).await.unwrap();
    close([here, there]).await;
    scratch.remove(&[event()]).await.unwrap();
    (
        ada.position,
        bob.position,
        books.level.remaining,
        books.orders,
    )
}

async fn close(nodes: [Arc<Node>; 2]) {
    for node in nodes {
        node.close().await;
    }
}

async fn without_a_lock_across_nodes_and_commit_two_orders_take_one_unit(kind: Kind) {
    use Strategy::{LocalLock, NoLock, UnlockBeforeCommit};
    let lab = Lab::start(kind).await;
    for strategy in [NoLock, LocalLock, UnlockBeforeCommit] {
        assert_eq!(race(&lab, strategy).await, (1, 1, 99, 2), "{strategy}");
    }
}

async fn a_sound_design_makes_the_second_order_wait_for_the_commit(kind: Kind) {
    use Strategy::{Facade, Firstcome, FirstcomeNoRedis, Optimistic, Pessimistic};
    let lab = Lab::start(kind).await;
    for strategy in [Pessimistic, Optimistic, Facade, Firstcome, FirstcomeNoRedis] {
        assert_eq!(race(&lab, strategy).await, (1, 2, 98, 2), "{strategy}");
    }
}

/// PostgreSQL's one statement has no COMMIT to hold, so a third order holds the row for both.
async fn a_guarded_update_sells_the_last_unit_once(kind: Kind) {
    let lab = Lab::start(kind).await;
    let [locking, guarded] = [Strategy::Pessimistic, Strategy::AtomicUpdate]
        .map(|strategy| Scratch::numbered(&lab.servers, strategy, 7));
    locking.create().await.unwrap();
    let holder = Arc::new(locking.node(&options()).await.unwrap());
    let node = Arc::new(guarded.node(&options()).await.unwrap());
    let stock = 2.try_into().unwrap();
    node.create_event(&event(), stock).await.unwrap();

    let commit = lab.proxy.hold("COMMIT");
    let first = order(&holder, "cho");
    commit.reached().await;
    let (ada, bob) = (order(&node, "ada"), order(&node, "bob"));
    eventually("both wait", async || {
        waiting_in_the_database(&lab).await == 2
    })
    .await;
    commit.release();

    first.await.unwrap().unwrap();
    let mut told = [ada.await, bob.await].map(|answer| match answer.unwrap() {
        Ok(sale) => format!("position {}", sale.position),
        Err(refusal) => refusal.to_string(),
    });
    told.sort();
    assert_eq!(told, ["nothing remains", "position 2"]);
    let books = node.books(&event()).await.unwrap();
    assert_eq!((books.level.remaining, books.orders), (0, 2));
}

async fn without_a_commit_an_order_succeeds_and_leaves_no_trace(kind: Kind) {
    let lab = Lab::start(kind).await;
    let (_, [here, there]) = lab.open(Strategy::NoCommit, 1).await;
    order(&here, "ada").await.unwrap().unwrap();
    order(&there, "bob").await.unwrap().unwrap();
    let books = here.books(&event()).await.unwrap();
    assert_eq!((books.level.remaining, books.orders), (1, 0));
}

async fn the_redis_counter_answers_before_anything_is_stored(kind: Kind) {
    let lab = Lab::start(kind).await;
    let (_, [node, _]) = lab.open(Strategy::RedisCounter, 100).await;
    let stored = async || {
        let books = node.books(&event()).await.unwrap();
        (node.not_yet_durable(), books.level.remaining, books.orders)
    };

    let commit = lab.proxy.hold("COMMIT");
    for customer in ["ada", "bob", "cho", "dev"] {
        order(&node, customer).await.unwrap().unwrap();
    }
    assert_eq!(stored().await, (4, 100, 0));

    commit.release();
    node.settle().await.unwrap();
    assert_eq!(stored().await, (0, 96, 4));
}

async fn waiters_for_a_row_lock_fill_the_pool_and_waiters_for_the_facade_do_not(kind: Kind) {
    let lab = Lab::start(kind).await;
    for (strategy, remaining_when_read) in
        [(Strategy::Pessimistic, 1..=4), (Strategy::Facade, 5..=5)]
    {
        let (_, [node, _]) = lab.open(strategy, 5).await;
        let commit = lab.proxy.hold("COMMIT");
        let first = order(&node, "ada");
        commit.reached().await;
        // With Ada they are as many as the node has connections.
        let waiters = [order(&node, "bob"), order(&node, "cho")];

        let level = if strategy == Strategy::Pessimistic {
            eventually("both wait", async || {
                waiting_in_the_database(&lab).await == 2
            })
            .await;
            let id = event();
            tokio::join!(node.event(&id), async { commit.release() }).0
        } else {
            let level = node.event(&event()).await;
            assert_eq!(waiting_in_the_database(&lab).await, 0);
            commit.release();
            level
        };
        let remaining = level.unwrap().remaining;
        assert!(
            remaining_when_read.contains(&remaining),
            "{strategy}: {remaining}"
        );
        for buyer in waiters.into_iter().chain([first]) {
            buyer.await.unwrap().unwrap();
        }
    }
}
