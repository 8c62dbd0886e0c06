//! Holds, late payers and expiry. The life-cycle table itself is tested on the rules alone.

use serde_json::{Value, json};
use testbed::{Kind, eventually, on_every_database};

use crate::harness::{Reply, Shop, tally};

on_every_database!(
    a_late_payer_doesnt_get_a_unit_that_was_resold,
    a_late_payer_takes_free_stock_once_and_within_the_limit,
    held_units_are_not_sold_out,
    one_of_two_payments_is_refused,
    holds_expire_once_with_no_request_also_after_a_crash,
    a_backlog_hides_no_unit_of_an_item,
    a_backlog_keeps_no_customer_at_the_limit,
    a_backlog_is_expired_as_far_as_one_order_needs,
);

/// More due holds than one batch expires.
const BACKLOG: usize = 1_200;

async fn a_late_payer_doesnt_get_a_unit_that_was_resold(kind: Kind) {
    let shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 1, "hold_seconds": 600}))
        .await;
    let late = shop.buy("drop", "A").await.expect(201);
    shop.pass_time("drop", 600).await;

    let taken = shop.node(1).buy("drop", "B").await.expect(201);

    assert_eq!(
        shop.change(&late, "confirm", json!({})).await.code(),
        "hold_expired"
    );
    assert_eq!(
        shop.change(&taken, "confirm", json!({})).await["status"],
        "CONFIRMED"
    );
    shop.audit().await;
}

async fn a_late_payer_takes_free_stock_once_and_within_the_limit(kind: Kind) {
    let shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 5, "hold_seconds": 600, "limit_per_customer": 1}))
        .await;
    let first = shop.buy("drop", "A").await.expect(201);
    shop.pass_time("drop", 600).await;
    let second = shop.buy("drop", "A").await.expect(201);
    shop.pass_time("drop", 600).await;

    let replies = shop
        .rush(20, async |node, _| {
            node.change(&first, "confirm", json!({})).await
        })
        .await;

    assert_eq!(tally(&replies), [("ok", 20)]);
    assert_eq!(
        shop.change(&second, "confirm", json!({})).await.code(),
        "hold_expired"
    );
    let event = shop.event("drop").await;
    assert_eq!(
        [&event["remaining"], &event["held"], &event["confirmed"]],
        [4, 0, 1]
    );
    shop.audit().await;
}

async fn held_units_are_not_sold_out(kind: Kind) {
    let shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 1, "hold_seconds": 600}))
        .await;
    let order = shop.buy("drop", "A").await.expect(201);
    assert_eq!(shop.buy("drop", "B").await.code(), "all_held");
    assert_eq!(shop.event("drop").await["status"], "ALL_HELD");

    // With no body at all.
    let path = format!("/v1/orders/{}/confirm", order["id"].as_str().unwrap());
    Reply::of(shop.request(reqwest::Method::POST, &path))
        .await
        .expect(200);

    assert_eq!(shop.buy("drop", "B").await.code(), "sold_out");
    assert_eq!(shop.event("drop").await["status"], "SOLD_OUT");
    shop.audit().await;
}

async fn one_of_two_payments_is_refused(kind: Kind) {
    let shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 1, "hold_seconds": 600}))
        .await;
    let order = shop.buy("drop", "A").await.expect(201);

    let replies = shop
        .rush(2, async |node, n| {
            node.change(&order, "confirm", json!({"reference": n}))
                .await
        })
        .await;

    assert_eq!(tally(&replies), [("ok", 1), ("reference_mismatch", 1)]);
    shop.audit().await;
}

async fn holds_expire_once_with_no_request_also_after_a_crash(kind: Kind) {
    let mut shop = Shop::open(kind).await;
    shop.create(json!({"id": "drop", "stock": 50, "hold_seconds": 2}))
        .await;
    shop.rush(50, async |node, n| node.buy("drop", &n.to_string()).await)
        .await;

    shop.crash_and_restart().await;
    eventually("every hold expires", async || {
        shop.event("drop").await["remaining"] == 50
    })
    .await;

    assert_eq!(
        shop.all("/v1/events/drop/orders?status=expired")
            .await
            .len(),
        50
    );
    let ledger = shop.all("/v1/events/drop/ledger?limit=7").await;
    assert_eq!(
        ledger
            .iter()
            .filter(|entry| entry["type"] == "order.expired")
            .count(),
        50
    );
    shop.audit().await;
}

/// Fills the event with holds, adds one that falls due after them all, and makes them all due.
/// The sweep goes by the real clock, so only the next request meets them.
async fn with_backlog(kind: Kind, event: Value, filler: Value, last: Value) -> Shop {
    let shop = Shop::open(kind).await;
    shop.create(event).await;
    let order = |n: usize| json!({"customer": n, "lines": filler});
    let replies = shop
        .rush(BACKLOG, async |node, n| node.order("drop", order(n)).await)
        .await;
    assert_eq!(tally(&replies), [("ok", BACKLOG)]);
    shop.order("drop", json!({"customer": "last", "lines": last}))
        .await
        .expect(201);
    shop.pass_time("drop", 3_600).await;
    shop
}

/// The ledger's entries up to and including the order's own.
async fn entries_until(shop: &Shop, order: &Value) -> usize {
    let ledger = shop.all("/v1/events/drop/ledger?limit=1000").await;
    1 + ledger
        .iter()
        .position(|entry| entry["order"] == order["id"])
        .unwrap()
}

async fn a_backlog_hides_no_unit_of_an_item(kind: Kind) {
    let items = json!([{"sku": "common", "stock": BACKLOG}, {"sku": "ra\"re", "stock": 1}]);
    let event = json!({"id": "drop", "items": items, "hold_seconds": 3_600});
    let shop = with_backlog(
        kind,
        event,
        json!([{"sku": "common"}]),
        json!([{"sku": "ra\"re"}]),
    )
    .await;

    let order = shop
        .order(
            "drop",
            json!({"customer": "new", "lines": [{"sku": "ra\"re"}]}),
        )
        .await
        .expect(201);

    assert!(
        entries_until(&shop, &order).await < 2 * BACKLOG,
        "it waited for the whole backlog"
    );
    eventually("the rest expires", async || {
        shop.event("drop").await["held"] == 1
    })
    .await;
    shop.audit().await;
}

async fn a_backlog_keeps_no_customer_at_the_limit(kind: Kind) {
    let event =
        json!({"id": "drop", "stock": 9_999, "hold_seconds": 3_600, "limit_per_customer": 1});
    let shop = with_backlog(kind, event, Value::Null, Value::Null).await;

    let order = shop.buy("drop", "last").await.expect(201);

    assert!(
        entries_until(&shop, &order).await < 2 * BACKLOG,
        "it waited for the whole backlog"
    );
    shop.audit().await;
}

async fn a_backlog_is_expired_as_far_as_one_order_needs(kind: Kind) {
    let event = json!({"id": "drop", "stock": BACKLOG + 1, "hold_seconds": 3_600});
    let shop = with_backlog(kind, event, Value::Null, Value::Null).await;

    shop.order("drop", json!({"customer": "new", "quantity": BACKLOG + 1}))
        .await
        .expect(201);

    shop.audit().await;
}

#[tokio::test]
async fn the_checkout_example_runs_as_written() {
    let shop = Shop::open(Kind::Sqlite).await;
    let mut example = tokio::process::Command::new(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../examples/checkout.sh"
    ));
    example.env("FIRSTCOME_URL", &shop.url).env("no_proxy", "*");

    let output = example.output().await.unwrap();

    assert!(output.status.success(), "{output:?}");
    assert_eq!(shop.get("/v1/events").await["data"], json!([]));
}
