//! Metrics and logs say what happened, and nothing about a customer.

use reqwest::Method;
use serde_json::{Value, json};
use testbed::{Database, Kind, PASSWORD};

use super::support::rename_item;
use crate::harness::{Node, Reply, Shop};

const CUSTOMER: &str = "ann-private";

#[tokio::test]
async fn metrics_count_what_happened_under_labels_that_clients_cannot_choose() {
    let shop = Shop::open(Kind::Postgres).await;
    shop.create(json!({"id": "drop-private", "stock": 2})).await;
    for _ in 0..5 {
        shop.buy("drop-private", CUSTOMER).await;
    }
    shop.buy("unknown-private", CUSTOMER).await;
    shop.get("/path-private").await;

    for (series, expected) in [
        (r#"answers_total{kind="order",code="ok"}"#, 2),
        (r#"answers_total{kind="order",code="sold_out"}"#, 3),
        (r#"answers_total{kind="order",code="event_not_found"}"#, 1),
        (r#"answers_total{kind="admin",code="ok"}"#, 1),
        (r#"answers_total{kind="read",code="not_found"}"#, 1),
        (r#"answer_seconds_count{kind="order"}"#, 6),
        ("batch_size_sum", 6),
        ("lock_wait_seconds_count", 2),
        ("commit_seconds_count", 2),
        ("queue_depth", 0),
        ("lost_leases_total", 0),
        ("redis_fallbacks_total", 0),
        ("redis_up", 1),
        (r#"pool_connections{pool="write",state="limit"}"#, 8),
        (r#"pool_connections{pool="write",state="busy"}"#, 0),
    ] {
        let text = shop.get("/metrics").await.text;
        let prefix = format!("firstcome_{series} ");
        let value = text.lines().find_map(|line| line.strip_prefix(&prefix));
        let value = value.and_then(|value| value.parse().ok());
        assert_eq!(value, Some(f64::from(expected)), "{series} in {text}");
        assert!(!text.contains("private"), "{text}");
    }
}

#[tokio::test]
async fn json_logs_name_each_request_and_no_customer_even_when_things_fail() {
    let database = Database::fresh(Kind::Postgres).await;
    let flags = ["--log-format", "json", "--log-level", "debug"];
    let node = Node::start(&database.url(), &flags).await;
    node.create(json!({"id": "drop", "items": [{"sku": "red", "stock": 5}]}))
        .await;
    let order = json!({"customer": CUSTOMER, "lines": [{"sku": "red"}]});

    let request = node.request(Method::POST, "/v1/events/drop/orders");
    let sold = Reply::of(request.header("X-Request-Id", "trace-7").json(&order)).await;
    let listed = node.get(&format!("/v1/orders?customer={CUSTOMER}")).await;
    // The server's message for a failed cast quotes the value.
    database
        .execute("ALTER TABLE firstcome_orders ADD CHECK (customer::int > 0) NOT VALID")
        .await;
    let refused = node.order("drop", order).await;
    rename_item(&database, "red", "hidden").await;
    let panicked = node.change(&sold.body, "cancel", json!({})).await;

    let log = node.log();
    assert!(!log.contains(CUSTOMER) && !log.contains(PASSWORD), "{log}");
    let lines: Vec<Value> = (log.lines())
        .map(|line| serde_json::from_str(line).expect(line))
        .collect();
    assert_eq!(sold.headers["X-Request-Id"], "trace-7");
    for (reply, status) in [(sold, 201), (listed, 200), (refused, 503), (panicked, 500)] {
        let id = reply.headers["X-Request-Id"].to_str().unwrap();
        let line = lines
            .iter()
            .find(|line| line["request_id"] == id)
            .expect(id);
        assert_eq!(
            (&line["status"], &line["code"]),
            (&json!(status), &json!(reply.code()))
        );
    }
}

#[tokio::test]
async fn by_default_an_order_leaves_no_line_in_the_log() {
    let shop = Shop::open(Kind::Sqlite).await;
    shop.create(json!({"id": "drop", "stock": 1})).await;
    let before = shop.node(0).log();

    shop.buy("drop", CUSTOMER).await.expect(201);
    shop.buy("drop", CUSTOMER).await.expect(409);

    assert!(before.contains("/v1/events"), "{before}");
    assert_eq!(shop.node(0).log(), before);
}
