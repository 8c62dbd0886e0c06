//! What floods of useless requests cost a node in memory, and an honest buyer in time.

use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};
use serde_json::json;
use testbed::{Database, Kind, Redis};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::support::{address, raw_order, read_raw, send_raw};
use crate::harness::{Api, Node, Reply};

const CONNECTIONS: usize = 10_000;
/// Each makes the kernel buffer as much as it will.
const DEAF_CONNECTIONS: usize = 1_000;
const UNKNOWN_IDS: usize = 100_000;
const AT_ONCE: usize = 256;
/// How long open connections are left open.
const SIEGE: Duration = Duration::from_secs(5);
const BUYER_PAUSE: Duration = Duration::from_millis(20);

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "a measurement: run scripts/faults --floods"]
async fn of_connections() {
    let head = "POST /v1/events/drop/orders HTTP/1.1\r\nHost: localhost\r\n";
    let long_head = format!("{head}X-Filler: {}", "x".repeat(15_000));
    let long_body = format!("{head}Content-Length: 250000\r\n\r\n{}", " ".repeat(50_000));
    let get = |path| format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
    let (small_page, large_page) = (get("/healthz"), get("/docs/swagger-ui-bundle.js"));

    print_heading();
    for (name, count, text) in [
        ("None", 0, ""),
        ("10,000 idle connections", CONNECTIONS, &small_page),
        ("10,000 unfinished heads of 15 kB", CONNECTIONS, &long_head),
        ("10,000 unfinished bodies of 50 kB", CONNECTIONS, &long_body),
        (
            "1,000 large answers left unread",
            DEAF_CONNECTIONS,
            &large_page,
        ),
    ] {
        report(name, async |node| besiege(node, count, text).await).await;
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "a measurement: run scripts/faults --floods"]
async fn of_unknown_ids() {
    print_heading();
    report("100,000 orders for unknown events", async |node| {
        miss(async |n| node.buy(&format!("none-{n}"), "bot").await).await;
    })
    .await;
    report("100,000 confirms of unknown orders", async |node| {
        miss(async |n| {
            node.post(
                &format!("/v1/orders/{}/confirm", uuid::Uuid::from_u128(n as u128)),
                json!({}),
            )
            .await
        })
        .await;
    })
    .await;
}

async fn besiege(node: &Api, count: usize, text: &str) {
    let open = stream::iter(0..count).map(async |_| {
        let mut stream = TcpStream::connect(address(node)).await.unwrap();
        // The node may refuse a body before all of it is sent.
        let _ = stream.write_all(text.as_bytes()).await;
        stream
    });
    let _open: Vec<TcpStream> = open.buffer_unordered(AT_ONCE).collect().await;
    sleep(SIEGE).await;
}

async fn miss(send: impl AsyncFn(usize) -> Reply) {
    let requests = stream::iter(0..UNKNOWN_IDS);
    let check = async |n| assert!([404, 503].contains(&send(n).await.status));
    requests.for_each_concurrent(AT_ONCE, check).await;
}

fn print_heading() {
    println!(
        "\n{:<36} Peak memory  Honest orders  Failed  Slowest",
        "Flood"
    );
}

/// Floods a new node, while one buyer after another orders on a connection of their own.
async fn report(name: &str, flood: impl AsyncFn(&Api)) {
    let (database, redis) = tokio::join!(Database::fresh(Kind::Postgres), Redis::start());
    let flags = ["--redis", &redis.url(), "--lock-wait", "5s"];
    let node = Node::start(&database.url(), &flags).await;
    node.create(json!({"id": "drop", "stock": 1_000_000})).await;

    let over = CancellationToken::new();
    let buyers = tokio::spawn(buy_until(node.clone(), over.clone()));
    flood(&node).await;
    over.cancel();
    let (orders, failed, slowest) = buyers.await.unwrap();

    let status = std::fs::read_to_string(format!("/proc/{}/status", node.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let kibibytes: u64 = peak.unwrap().trim_end_matches("kB").trim().parse().unwrap();
    let (mebibytes, slowest) = (kibibytes / 1024, slowest.as_millis());
    println!("{name:<36} {mebibytes:>7} MiB {orders:>14} {failed:>7} {slowest:>5} ms");
    assert_eq!(node.event("drop").await["confirmed"], orders - failed);
}

/// Returns how many ordered, how many of them failed, and the longest wait.
async fn buy_until(node: Api, over: CancellationToken) -> (u32, u32, Duration) {
    let (mut orders, mut failed, mut slowest) = (0, 0, Duration::ZERO);
    while !over.is_cancelled() {
        let began = Instant::now();
        let request = raw_order("drop", &format!("u-{orders}"));
        let answer = read_raw(send_raw(&node, &request).await).await;
        orders += 1;
        failed += u32::from(!answer.starts_with("HTTP/1.1 201"));
        slowest = slowest.max(began.elapsed());
        sleep(BUYER_PAUSE).await;
    }
    (orders, failed, slowest)
}
