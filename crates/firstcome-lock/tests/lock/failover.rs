//! Masters that die or are replaced, replicas that lag, and slots that move.

use std::time::Duration;

use firstcome_lock::{Error, Guard, Locks};
use testbed::{Cluster, Redis, Sentinels, eventually};
use tokio::time::sleep;

use crate::bed::{Bed, POLL_INTERVAL, SHORT_LEASE, patient, soon};

/// Makes sure that the replica has the lock, since the test is about to lose its master.
async fn replicated(bed: &Bed<'_>, process: &Locks) -> Guard {
    let options = patient().replicas(1);
    eventually("a replicated grant", async || {
        process.acquire(&bed.name, &options).await.ok()
    })
    .await
}

#[tokio::test]
async fn a_lock_outlives_a_crashed_master() {
    let sentinels = Sentinels::start().await;
    let bed = Bed {
        url: sentinels.url(),
        ..Bed::on(sentinels.master().await)
    };
    let (holder, rival) = (bed.process(), bed.process());
    let guard = replicated(&bed, &holder).await;
    let token = guard.token();
    rival.ping().await.unwrap();

    sentinels.crash_master().await;
    let bed = Bed {
        redis: sentinels.master().await,
        ..bed
    };
    assert_fails!(bed.try_once(&rival).await, Error::Busy { .. });
    guard.release().await.unwrap();
    assert!(bed.take(&rival).await.token() > token);
    eventually("a message wakes the waiter", async || {
        let guard = bed.take(&holder).await;
        bed.a_message_wakes(&rival, async { guard.release().await.unwrap() })
            .await
    })
    .await;
}

#[tokio::test]
async fn a_replaced_master_is_left_though_it_still_takes_writes() {
    let sentinels = Sentinels::start().await;
    let old = sentinels.master().await;
    let bed = Bed {
        url: sentinels.url(),
        ..Bed::on(old)
    };
    let process = bed.process();
    process.ping().await.unwrap();
    // The Sentinels can now neither demote it nor drop its clients.
    old.query::<()>(&[
        "ACL",
        "SETUSER",
        "default",
        "-slaveof",
        "-replicaof",
        "-client",
    ])
    .await;

    sentinels.switch_master().await;
    let bed = Bed {
        redis: sentinels.master().await,
        ..bed
    };
    eventually("locks go to the new master", async || {
        let _guard = bed.take(&process).await;
        bed.is_held().await
    })
    .await;
    assert_eq!(old.info("role").await.unwrap(), "master");
}

/// What the manual warns of.
#[tokio::test]
async fn a_failover_can_forget_a_lock_but_tokens_still_rise() {
    let sentinels = Sentinels::start().await;
    let old = sentinels.master().await;
    let bed = Bed {
        url: sentinels.url(),
        ..Bed::on(old)
    };
    old.query::<()>(&["ACL", "SETUSER", "default", "-psync", "-sync"])
        .await;
    old.query::<()>(&["CLIENT", "KILL", "TYPE", "replica"])
        .await;
    let first = bed.take(&bed.process()).await;

    sentinels.switch_master().await;
    old.kill();
    let second = bed.take(&bed.process()).await;
    assert!(second.token() > first.token());
    assert_fails!(first.release().await, Error::LeaseLost { .. });
    second.release().await.unwrap();
}

#[tokio::test]
async fn replicas_must_confirm_a_grant_and_its_renewals_when_asked() {
    let master = Redis::start().await;
    let replica = master.replica().await;
    let bed = Bed::on(&master);
    let process = bed.process();
    let options = patient().lease(SHORT_LEASE).replicas(1);
    let guard = eventually("a grant", async || {
        process.acquire(&bed.name, &options).await.ok()
    })
    .await;
    assert!(Bed::on(&replica).is_held().await);
    assert_fails!(
        Bed::on(&replica).process().ping().await,
        Error::Unreachable { .. }
    );

    replica.freeze();
    soon(guard.lost()).await;
    drop(guard);
    let unconfirmed = process.acquire(&bed.name, &patient().replicas(1)).await;
    assert_fails!(
        unconfirmed,
        Error::NotReplicated {
            wanted: 1,
            confirmed: 0,
            ..
        }
    );
    bed.freed().await;
}

#[tokio::test]
async fn a_holder_and_a_waiter_follow_their_slot() {
    let cluster = Cluster::start().await;
    let bed = Bed::on_cluster(&cluster, "lock:test").await;
    let (holder, rival) = (bed.process(), bed.process());
    let lease = SHORT_LEASE * 2;
    let guard = holder
        .acquire(&bed.name, &patient().lease(lease))
        .await
        .unwrap();
    let waiter = bed.waiter(&rival);
    bed.subscribed(1).await;

    // For longer than the lease, which must be renewed on a node that doesn't own the slot yet.
    cluster
        .move_slot_around(&bed.name, sleep(lease + POLL_INTERVAL))
        .await;
    let bed = Bed::on_cluster(&cluster, &bed.name).await;
    bed.subscribed(1).await;
    assert!(!waiter.is_finished());
    let token = guard.token();
    guard.release().await.unwrap();
    assert!(waiter.await.unwrap().unwrap().token() > token);

    eventually("a message wakes the waiter", async || {
        let guard = bed.take(&holder).await;
        bed.a_message_wakes(&rival, async { guard.release().await.unwrap() })
            .await
    })
    .await;
}

#[tokio::test]
async fn an_acquire_waits_for_a_slot_that_is_on_its_way() {
    let cluster = Cluster::start().await;
    let bed = Bed::on_cluster(&cluster, "lock:test").await;
    let process = bed.process();
    let token = bed.take(&process).await.token();
    bed.freed().await;
    let mut waiter = None;
    let midway = async {
        waiter = Some(bed.waiter(&process));
        // Longer than any one request goes on.
        sleep(Duration::from_millis(1200)).await;
    };
    cluster.move_slot_around(&bed.name, midway).await;
    assert!(waiter.unwrap().await.unwrap().unwrap().token() > token);
}

#[tokio::test]
async fn a_lock_outlives_the_only_node_in_the_url() {
    let mut cluster = Cluster::start().await;
    let name = "lock:test";
    let port = cluster.master_of(name).await.port();
    let process = Locks::open(&format!("redis+cluster://127.0.0.1:{port}")).unwrap();
    let guard = process.acquire(name, &patient()).await.unwrap();

    cluster.replace_master_of(name).await;
    let bed = Bed::on_cluster(&cluster, name).await;
    assert_fails!(bed.try_once(&process).await, Error::Busy { .. });
    guard.release().await.unwrap();
    process.ping().await.unwrap();
}

#[tokio::test]
async fn a_cluster_explains_a_plain_url_a_bad_name_and_a_dead_shard() {
    let cluster = Cluster::start().await;
    let bed = Bed::on_cluster(&cluster, "lock:test").await;
    let other = cluster
        .masters()
        .iter()
        .find(|node| node.port() != bed.redis.port())
        .unwrap();
    let plain = Locks::open(&other.url()).unwrap();
    assert_fails!(bed.try_once(&plain).await, Error::InvalidUrl { .. });

    let process = bed.process();
    for name in ["lock:{", "lock:{}", "lock:}"] {
        assert_fails!(
            process.acquire(name, &patient()).await,
            Error::InvalidRequest { .. }
        );
    }

    other.kill();
    assert_fails!(process.ping().await, Error::Unreachable { .. });
    bed.take(&process).await.release().await.unwrap();
}
