//! Past a bound, a node refuses at once and lives on.

use std::future::poll_fn;
use std::pin::pin;
use std::process::Stdio;

use firstcome_store::{Options, Store};
use futures_util::future::join_all;
use serde_json::json;
use testbed::{Database, Kind};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::process::Command;

use super::support::*;
use super::wired::Wired;
use crate::harness::{Api, Node};

#[tokio::test]
async fn a_full_event_sheds_new_orders_but_takes_confirms_and_cancels() {
    let shop = Wired::open(Kind::Postgres, 5, &["--queue-per-event", "8"]).await;
    let (node, redis) = (&shop.victim, &shop.redis);
    node.create(json!({"id": "hot", "stock": 100, "hold_seconds": 600}))
        .await;
    let paid = node.buy("hot", "ann").await.expect(201);
    let unwanted = node.buy("hot", "bob").await.expect(201);
    lock(redis, "hot").await;
    let mut accepted = vec![start_buying(node, "hot", "u-0")];
    queued(node, redis, "hot", 1).await;
    accepted.extend((1..8).map(|it| start_buying(node, "hot", &format!("u-{it}"))));
    queued(node, redis, "hot", 8).await;

    let shed = node.buy("hot", "late").await;
    assert_eq!((shed.status, shed.code()), (503, "overloaded"));
    assert!(shed.headers.contains_key("Retry-After"));
    node.buy("drop", "cat").await.expect(201);
    let (confirmed, cancelled, ()) = tokio::join!(
        node.change(&paid, "confirm", json!({})),
        node.change(&unwanted, "cancel", json!({})),
        async {
            queued(node, redis, "hot", 10).await;
            // Their room has an end too.
            assert_eq!(
                node.change(&paid, "confirm", json!({})).await.code(),
                "overloaded"
            );
            unlock(redis, "hot").await;
        }
    );

    assert_eq!(confirmed.expect(200)["status"], "CONFIRMED");
    assert_eq!(cancelled.expect(200)["status"], "CANCELLED");
    for buyer in accepted {
        buyer.await.unwrap().expect(201);
    }
    assert_eq!(node.buy("hot", "late").await.expect(201)["position"], 11);
    node.audit_all().await;
}

#[tokio::test]
async fn a_full_node_sheds_new_orders_of_every_event_but_takes_a_cancel() {
    let shop = Wired::open(Kind::Postgres, 5, &["--queue-total", "2"]).await;
    let (node, redis) = (&shop.victim, &shop.redis);
    let unwanted = node.buy("drop", "ann").await.expect(201);
    let mut accepted = Vec::new();
    for (waiting, event) in [(1, "first"), (2, "second")] {
        node.create(json!({"id": event, "stock": 5})).await;
        lock(redis, event).await;
        accepted.push((event, start_buying(node, event, "bob")));
        queued(node, redis, event, waiting).await;
    }

    for event in ["first", "drop", "unknown"] {
        assert_eq!(node.buy(event, "cat").await.code(), "overloaded");
    }
    node.change(&unwanted, "cancel", json!({}))
        .await
        .expect(200);

    for (event, buyer) in accepted {
        unlock(redis, event).await;
        buyer.await.unwrap().expect(201);
    }
    node.buy("drop", "cat").await.expect(201);
    node.audit_all().await;
}

#[tokio::test]
async fn clients_cannot_take_the_files_that_the_database_needs() {
    let database = Database::fresh(Kind::Postgres).await;
    let mut command = Command::new("prlimit");
    command
        .args(["--nofile=64:64", env!("CARGO_BIN_EXE_firstcome")])
        .args(["serve", "--database", &database.url()])
        .env_clear()
        .stdin(Stdio::null())
        .kill_on_drop(true);
    let node = Node::run(command).await;
    node.create(json!({"id": "drop", "stock": 5})).await;
    let mut early = send_raw(&node, "GET /v1/events/drop HTTP/1.1\r\n").await;

    let idle = idle_connections(&node, 100).await;
    logged(&node, "new connections must wait").await;

    // The first read has to open a connection to the database.
    let rest = b"Host: localhost\r\nConnection: close\r\n\r\n";
    early.write_all(rest).await.unwrap();
    let answer = read_raw(early).await;
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    serves_a_newcomer_after(idle, &node).await;
}

#[tokio::test]
async fn running_out_of_files_all_the_same_only_delays_new_connections() {
    let database = Database::fresh(Kind::Sqlite).await;
    let node = Node::start(&database.url(), &[]).await;
    node.create(json!({"id": "drop", "stock": 5})).await;
    set_limit(&node, "--nofile=64:").await;

    let idle = idle_connections(&node, 100).await;
    logged(&node, "Too many open files").await;

    serves_a_newcomer_after(idle, &node).await;
}

/// A rush begins with no connections open, and on a busy node every turn is a long wait.
#[tokio::test]
async fn a_login_takes_few_turns_of_the_scheduler() {
    let url = Database::fresh(Kind::Postgres).await.url();
    let store = Store::open(&url, Options::default()).await.unwrap();

    let (mut first_read, mut turns) = (pin!(store.ping()), 0);
    let counted = poll_fn(|context| {
        turns += 1;
        first_read.as_mut().poll(context)
    });
    counted.await.unwrap();

    assert!(turns < 100, "{turns} turns");
}

async fn idle_connections(node: &Api, count: usize) -> Vec<TcpStream> {
    join_all((0..count).map(|_| send_raw(node, ""))).await
}

async fn serves_a_newcomer_after(idle: Vec<TcpStream>, node: &Api) {
    let newcomer = send_raw(node, &raw_order("drop", "ann")).await;
    drop(idle);
    let answer = read_raw(newcomer).await;
    assert!(answer.starts_with("HTTP/1.1 201"), "{answer}");
}
