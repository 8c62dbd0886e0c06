use std::time::{Duration, Instant};

use testbed::{Log, Proxy, Redis, eventually};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufStream};
use tokio::net::TcpStream;

struct Client(BufStream<TcpStream>);

impl Client {
    async fn of(proxy: &Proxy) -> Self {
        let stream = TcpStream::connect(("127.0.0.1", proxy.port())).await;
        Self(BufStream::new(stream.unwrap()))
    }

    async fn send(&mut self, text: &str) {
        self.0.write_all(text.as_bytes()).await.unwrap();
        self.0.flush().await.unwrap();
    }

    /// Empty once the connection is closed.
    async fn answer(&mut self) -> String {
        let mut line = String::new();
        let _ = self.0.read_line(&mut line).await;
        line.trim_end().to_owned()
    }

    async fn ask(&mut self, command: &str) -> String {
        self.send(&format!("{command}\r\n")).await;
        self.answer().await
    }
}

async fn proxied_redis() -> (Redis, Proxy, Client) {
    let redis = Redis::start().await;
    let proxy = Proxy::start(redis.port()).await;
    let client = Client::of(&proxy).await;
    (redis, proxy, client)
}

#[tokio::test]
async fn a_delay_applies_both_ways_and_keeps_order() {
    let (_redis, proxy, mut client) = proxied_redis().await;
    proxy.delay(Duration::from_millis(50));
    let start = Instant::now();
    client.send("INCR a\r\n").await;
    client.send("INCRBY a 10\r\n").await;
    assert_eq!(client.answer().await, ":1");
    assert!(start.elapsed() >= Duration::from_millis(100));
    assert_eq!(client.answer().await, ":11");
}

#[tokio::test]
async fn connections_are_counted_cut_and_refused() {
    let (_redis, proxy, mut client) = proxied_redis().await;
    assert_eq!(client.ask("PING").await, "+PONG");
    assert_eq!(proxy.connections(), 1);

    proxy.refuse();
    assert_eq!(Client::of(&proxy).await.answer().await, "");
    assert_eq!(client.ask("PING").await, "+PONG");
    proxy.cut();
    assert_eq!(client.answer().await, "");

    proxy.admit();
    assert_eq!(Client::of(&proxy).await.ask("PING").await, "+PONG");
    eventually("all are closed", async || proxy.connections() == 0).await;
}

#[tokio::test]
async fn a_held_message_arrives_only_once_released() {
    let (_redis, proxy, mut client) = proxied_redis().await;
    let hold = proxy.hold("INCR");
    client.send("INCR a\r\n").await;
    hold.reached().await;
    assert_eq!(Client::of(&proxy).await.ask("INCR a").await, ":1");
    hold.release();
    assert_eq!(client.answer().await, ":2");
}

#[tokio::test]
async fn a_swallowed_answer_hides_work_that_was_done() {
    let (redis, proxy, mut client) = proxied_redis().await;
    let swallow = proxy.swallow("INCR");
    assert_eq!(client.ask("INCR a").await, "");
    swallow.happened().await;
    assert_eq!(redis.query::<i64>(&["GET", "a"]).await, 1);
}

#[tokio::test]
async fn a_shared_log_has_each_match_once_and_in_order() {
    let (redis, first, mut client) = proxied_redis().await;
    let second = Proxy::start(redis.port()).await;
    let log = Log::new();
    first.record("DECR", "down", &log);
    first.record("INCR", "up", &log);
    second.record("PING", "ping", &log);

    client.send("INCR a\r\nDECR a\r\nIN").await;
    client.answer().await;
    client.answer().await;
    Client::of(&second).await.ask("PING").await;
    client.ask("CR a").await;

    assert_eq!(log.entries(), ["up", "down", "ping", "up"]);
}
