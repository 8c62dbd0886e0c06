//! A client leaves, or its wait runs out.

use serde_json::json;
use testbed::{Kind, Proxy, on_every_database};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use super::support::*;
use super::wired::Wired;
use crate::harness::{Api, Shop};

on_every_database!(a_request_cut_short_or_left_unanswered_is_settled_by_its_key);

async fn a_request_cut_short_or_left_unanswered_is_settled_by_its_key(kind: Kind) {
    let shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 5})).await;
    let request = raw_order("drop", "ann");

    hang_up(send_raw(&shop, &request[..request.len() - 1]).await).await;
    assert_eq!(customers(&shop, "drop").await, [""; 0]);

    let port = address(&shop).rsplit(':').next().unwrap().parse().unwrap();
    let proxy = Proxy::start(port).await;
    proxy.swallow("POST");
    let lossy = Api::new(format!("http://127.0.0.1:{}", proxy.port()));
    assert_eq!(read_raw(send_raw(&lossy, &request).await).await, "");

    let repeat = buy_patiently(shop.node(1), "drop", "ann").await;
    assert_eq!((repeat.status, repeat.is_replay()), (201, true));
    assert_eq!(customers(&shop, "drop").await, ["ann"]);
    shop.audit().await;
}

#[tokio::test]
async fn a_client_that_leaves_in_mid_commit_cancels_nothing() {
    let shop = Wired::open(Kind::Postgres, 5, &[]).await;
    let commit = shop.proxy.hold(COMMIT);
    let client = send_raw(&shop.victim, &raw_order("drop", "ann")).await;
    commit.reached().await;

    hang_up(client).await;
    shop.victim.get("/readyz").await.expect(200);
    assert!(shop.is_locked().await, "the batch gave up with its client");
    commit.release();

    assert!(buy_patiently(&shop.other, "drop", "ann").await.is_replay());
    shop.other.audit_all().await;
}

#[tokio::test]
async fn a_client_that_leaves_while_it_waits_takes_no_stock() {
    let shop = Wired::open(Kind::Postgres, 1, &[]).await;
    lock(&shop.redis, "drop").await;
    let client = send_raw(&shop.victim, &raw_order("drop", "ann")).await;
    queued(&shop.victim, &shop.redis, "drop", 1).await;

    hang_up(client).await;
    let next = start_buying(&shop.victim, "drop", "bob");
    unlock(&shop.redis, "drop").await;

    next.await.unwrap().expect(201);
    assert_eq!(customers(&shop.other, "drop").await, ["bob"]);
}

#[tokio::test]
async fn a_request_that_outwaits_a_slow_database_takes_no_stock() {
    let shop = Wired::open(Kind::Postgres, 1, &["--lock-wait", "1s"]).await;
    let load = shop.proxy.hold("FOR UPDATE");
    let late = start_buying(&shop.victim, "drop", "ann");
    load.reached().await;

    assert_eq!(late.await.unwrap().code(), "unavailable");
    assert!(shop.is_locked().await, "its batch should still be waiting");
    load.release();

    buy_patiently(&shop.victim, "drop", "bob").await.expect(201);
    assert_eq!(customers(&shop.other, "drop").await, ["bob"]);
}

/// Returns once the node has noticed.
#[tokio::test]
async fn a_refusal_that_reads_no_body_keeps_the_connection_or_says_that_it_closes() {
    let shop = Shop::open(Kind::Sqlite).await;
    let head = |path: &str, bytes: usize| {
        format!("POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {bytes}\r\n\r\n")
    };
    let last = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

    for (path, bytes, status) in [
        ("/v1/events", 300_000, "413"),
        ("/v1/events?dry=1", 100_000, "400"),
        ("/v2/events", 100_000, "404"),
    ] {
        let requests = head(path, bytes) + &" ".repeat(bytes) + last;
        let answers = read_raw(send_raw(&shop, &requests).await).await;
        let statuses = answers.split("HTTP/1.1 ").skip(1).map(|it| &it[..3]);
        assert_eq!(Vec::from_iter(statuses), [status, "200"]);
    }

    // One is too long to read, and the other never comes.
    for bytes in [9_000_000, 300_000] {
        let answer = read_raw(send_raw(&shop, &head("/v1/events", bytes)).await).await;
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("connection: close"));
    }
}

async fn hang_up(mut client: TcpStream) {
    client.shutdown().await.unwrap();
    read_raw(client).await;
}
