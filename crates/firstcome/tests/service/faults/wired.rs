//! Two nodes, one of which reaches the database through a proxy that a test controls.

use serde_json::json;
use testbed::{Database, Kind, Proxy, Redis};

use crate::harness::Node;

pub struct Wired {
    /// Behind the proxy.
    pub victim: Node,
    pub other: Node,
    pub proxy: Proxy,
    pub redis: Redis,
    pub database: Database,
}

impl Wired {
    /// With the event `drop`. `flags` are the victim's.
    pub async fn open(kind: Kind, stock: i64, flags: &[&str]) -> Self {
        let (database, redis) = tokio::join!(Database::fresh(kind), Redis::start());
        let (proxy, url) = (Proxy::start(database.port()).await, redis.url());
        let other = Node::start(&database.url(), &["--redis", &url]).await;
        let flags = [&["--redis", &url], flags].concat();
        let victim = Node::start(&database.url_via(&proxy), &flags).await;
        other.create(json!({"id": "drop", "stock": stock})).await;
        Self {
            victim,
            other,
            proxy,
            redis,
            database,
        }
    }

    pub async fn is_locked(&self) -> bool {
        self.redis.query(&["EXISTS", "lock:event:drop"]).await
    }
}
