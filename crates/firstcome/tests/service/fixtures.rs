//! Databases as each released format left them must open whole in this version.
//!
//! Never change a saved fixture. After adding a migration, add its format to `FORMATS` and run
//! `scripts/test --test service save_the_latest_format -- --ignored`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use nix::sys::signal::Signal;
use serde_json::{Map, Value, json};
use testbed::{Database, Kind, PASSWORD, on_every_database};

use crate::harness::Node;

on_every_database!(every_released_format_opens_whole);

const FORMATS: [&str; 1] = ["format-1"];

/// Where the database is saved, and where what it answered then.
fn files(format: &str, kind: Kind) -> (PathBuf, PathBuf) {
    let name = match kind {
        Kind::Sqlite => "sqlite.db",
        Kind::Postgres => "postgres.sql",
        Kind::MySql => "mysql.sql",
    };
    let data = PathBuf::from_iter([env!("CARGO_MANIFEST_DIR"), "tests/fixtures", format, name]);
    (data.clone(), data.with_extension("json"))
}

/// A later version may add fields.
fn contains(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, then)| contains(&now[name], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| contains(now, then))
        }
        _ => now == then,
    }
}

fn drop_event() -> Value {
    json!({
        "id": "drop", "name": "겨울 드롭 🎟️", "items": [{"sku": "270", "stock": 40}, {"sku": "a\"b", "stock": 9}],
        "limit_per_customer": 5, "hold_seconds": 600, "max_hold_seconds": 900,
        "opens_at": "2026-01-01T00:00:00Z", "closes_at": "2200-01-01T00:00:00Z",
    })
}

fn order(customer: &str) -> Value {
    json!({"customer": customer, "lines": [{"sku": "270", "quantity": 2}, {"sku": "a\"b"}]})
}

const ORDERS: &str = "/v1/events/drop/orders";
const ADJUSTMENTS: &str = "/v1/events/drop/adjustments";

fn adjustment() -> Value {
    json!({"sku": "270", "delta": -4, "reason": "typo"})
}

async fn every_released_format_opens_whole(kind: Kind) {
    for format in FORMATS {
        let (database, (data, answers)) = (Database::fresh(kind).await, files(format, kind));
        match kind {
            Kind::Sqlite => drop(fs::copy(data, database.name()).unwrap()),
            _ => database.execute(&fs::read_to_string(data).unwrap()).await,
        }

        let node = Node::start(&database.url(), &[]).await;

        let answers: Map<String, Value> =
            serde_json::from_slice(&fs::read(answers).unwrap()).unwrap();
        for (path, then) in answers {
            let now = node.get(&path).await.expect(200);
            assert!(contains(&now, &then), "{format}, {path}: {now} was {then}");
        }
        node.post("/v1/events", drop_event()).await.expect(200);
        assert!(
            node.post_with_key(ORDERS, "cart-김", order("김"))
                .await
                .is_replay()
        );
        assert!(
            node.post_with_key(ADJUSTMENTS, "fix", adjustment())
                .await
                .is_replay()
        );
        assert_eq!(
            node.order("drop", order("김")).await.code(),
            "limit_reached"
        );
        assert_eq!(node.order("drop", order("new")).await["position"], 5);
        node.audit_all().await;
    }
}

#[tokio::test]
#[ignore = "writes the fixtures of a new format"]
async fn save_the_latest_format() {
    for kind in [Kind::Sqlite, Kind::Postgres, Kind::MySql] {
        let (data, answers) = files(FORMATS[FORMATS.len() - 1], kind);
        assert!(!data.exists(), "{} is saved already", data.display());
        let database = Database::fresh(kind).await;
        let mut node = Node::start(&database.url(), &[]).await;
        sell_something_of_everything(&node, &database).await;

        let mut saved = Map::new();
        for path in [
            "",
            "/drop/orders",
            "/drop/ledger",
            "/drop/history",
            "/coupons/orders",
            "/coupons/ledger",
        ] {
            let path = format!("/v1/events{path}");
            saved.insert(path.clone(), node.get(&path).await.expect(200));
        }
        node.signal(Signal::SIGINT);
        node.ended().await;
        fs::create_dir_all(data.parent().unwrap()).unwrap();
        fs::write(answers, format!("{:#}\n", Value::Object(saved))).unwrap();
        fs::write(data, dump(&database)).unwrap();
    }
}

async fn sell_something_of_everything(node: &Node, database: &Database) {
    node.create(json!({"id": "coupons", "stock": 3, "rehearsal": true}))
        .await;
    node.buy("coupons", "kim").await.expect(201);
    node.edit("coupons", json!({"paused": true}))
        .await
        .expect(200);

    node.create(drop_event()).await;
    node.order("drop", order("expired")).await.expect(201);
    // The year 2100, so that the last hold is still held whenever the fixture is opened.
    database
        .execute("UPDATE firstcome_events SET decided_at = 4102444800000000 WHERE id = 'drop'")
        .await;
    let paid = node
        .post_with_key(ORDERS, "cart-김", order("김"))
        .await
        .expect(201);
    node.change(&paid, "confirm", json!({"reference": "pay-1"}))
        .await
        .expect(200);
    let cancelled = node.order("drop", order("o'neil")).await.expect(201);
    node.change(&cancelled, "cancel", json!({"restock": false}))
        .await
        .expect(200);
    let held = node.order("drop", order("held")).await.expect(201);
    node.change(&held, "extend", json!({"seconds": 800}))
        .await
        .expect(200);
    node.post_with_key(ADJUSTMENTS, "fix", adjustment())
        .await
        .expect(200);
}

fn dump(database: &Database) -> Vec<u8> {
    let mut command = match database.kind() {
        Kind::Sqlite => return fs::read(database.name()).unwrap(),
        Kind::Postgres => Command::new("pg_dump"),
        Kind::MySql => Command::new("mariadb-dump"),
    };
    match database.kind() {
        Kind::Postgres => command.args(["--inserts", "--no-owner", &database.url()]),
        _ => (command.env("MYSQL_PWD", PASSWORD))
            .args(["--compact", "--hex-blob", "--user=shop", "--host=127.0.0.1"])
            .args([&format!("--port={}", database.port()), database.name()]),
    };
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    // Comments, and commands that only the databases' own shells understand.
    let is_sql = |line: &&str| {
        !["--", "\\", "/*M!"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    let lines = str::from_utf8(&output.stdout)
        .unwrap()
        .lines()
        .filter(|line| !line.is_empty());
    lines
        .filter(is_sql)
        .flat_map(|line| [line, "\n"])
        .collect::<String>()
        .into()
}
