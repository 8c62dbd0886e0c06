//! `firstcome rush`.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use testbed::{Kind, Proxy, eventually, free_port};

use crate::harness::{Api, Ran, Shop, client};

async fn events(api: &Api) -> Vec<Value> {
    api.all("/v1/events?limit=10").await
}

#[tokio::test]
async fn sells_out_over_two_nodes_and_leaves_nothing_behind() {
    let shop = Shop::open(Kind::Postgres).await;
    let (first, second) = (&shop.nodes[0].url, &shop.nodes[1].url);
    let line = format!("rush --url {first} --url {second} --json");
    let result = Ran::client(first, &line).await.json();

    let counts = ["succeeded", "refused", "failed", "remaining", "status"].map(|f| &result[f]);
    assert_eq!(json!(counts), json!([100, 900, 0, 0, "SOLD_OUT"]));
    let figure = |field: &str| result[field].as_f64().unwrap();
    assert!(figure("requests_per_second") > 0.0);
    assert!(0.0 < figure("p50_ms") && figure("p50_ms") <= figure("p99_ms"));
    for node in &shop.nodes {
        let orders = node.metric(r#"firstcome_answers_total{kind="order""#);
        assert_eq!(orders.await, 500.0);
    }
    assert!(events(&shop).await.is_empty());
}

#[tokio::test]
async fn prints_a_table_and_a_histogram_and_goes_around_a_proxy() {
    let shop = Shop::open(Kind::Sqlite).await;
    let nowhere = format!("http://127.0.0.1:{}", free_port());
    let mut rush = client(&shop.url, "rush --stock 30 --buyers 20");
    rush.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &nowhere)));
    rush.env_remove("NO_PROXY").env_remove("no_proxy");
    let text = Ran::command(&mut rush).await.text();

    let table = "Succeeded  20\nRefused    0\nFailed     0\nRemaining  10\nStatus     ACTIVE\n";
    assert!(text.starts_with(table), "{text}");
    assert!(text.contains("UP TO") && text.contains('█'), "{text}");
}

#[tokio::test]
async fn a_failed_request_fails_the_rush() {
    let shop = Shop::open(Kind::Sqlite).await;
    let proxy = Proxy::start(shop.port()).await;
    let _lost = proxy.swallow("rush-buyer-7\"");
    let url = format!("http://127.0.0.1:{}", proxy.port());
    let ran = Ran::client(&url, "rush --stock 20 --buyers 20 --json").await;

    let result: Value = serde_json::from_str(&ran.fails(1, "1 failed: no whole answer")).unwrap();
    assert_eq!(
        json!([result["succeeded"], result["failed"]]),
        json!([19, 1])
    );
    assert!(events(&shop).await.is_empty());
}

#[tokio::test]
async fn books_that_do_not_add_up_fail_the_rush() {
    let shop = Shop::open(Kind::Sqlite).await;
    let proxy = Proxy::start(shop.port()).await;
    let audit = proxy.hold("/audit");
    let url = format!("http://127.0.0.1:{}", proxy.port());
    let rush = client(&url, "rush --stock 5 --buyers 5").spawn().unwrap();
    audit.reached().await;
    (shop
        .database
        .execute("DELETE FROM firstcome_ledger WHERE seq = 3"))
    .await;
    audit.release();

    (Ran::process(rush).await).fails(1, "audit: ledger entry 3 is missing");
    assert!(events(&shop).await.is_empty());
}

#[tokio::test]
async fn nodes_on_different_databases_are_named() {
    let (one, other) = tokio::join!(Shop::open(Kind::Sqlite), Shop::open(Kind::Sqlite));
    let both = format!("{},{}", one.url, other.url);
    Ran::client(&both, "rush").await.fails(1, "same --database");
    assert!(events(&one).await.is_empty());
}

#[tokio::test]
async fn ctrl_c_deletes_the_rehearsal() {
    let shop = Shop::open(Kind::Sqlite).await;
    let rush = client(&shop.url, "rush --stock 1000000 --buyers 1000000").spawn();
    let rush = rush.unwrap();
    eventually("the rush is under way", async || {
        let events = events(&shop).await;
        events.iter().any(|event| event["confirmed"] != 0)
    })
    .await;
    kill(Pid::from_raw(rush.id().unwrap() as i32), Signal::SIGINT).unwrap();

    Ran::process(rush).await.fails(1, "interrupted");
    assert!(events(&shop).await.is_empty());
}
