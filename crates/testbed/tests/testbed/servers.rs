use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use testbed::{Database, DatabaseServer, Kind, Redis, eventually};

testbed::on_every_database!(each_database_starts_empty);
testbed::on_every_server!(a_crashed_server_recovers_what_was_committed);

fn listens(port: u16) -> bool {
    TcpStream::connect(("127.0.0.1", port)).is_ok()
}

async fn each_database_starts_empty(kind: Kind) {
    for _ in 0..2 {
        // Spawned, to show that the futures are `Send`.
        let sum = tokio::spawn(async move {
            let database = Database::fresh(kind).await;
            let fill = "CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (2), (3)";
            database.execute(fill).await;
            database.integer("SELECT SUM(n) FROM t").await
        });
        assert_eq!(sum.await.unwrap(), 5);
    }
}

async fn a_crashed_server_recovers_what_was_committed(kind: Kind) {
    let server = DatabaseServer::start_with(kind, &["max_connections=33"]).await;
    let database = server.database().await;
    let fill = "CREATE TABLE t (n BIGINT); INSERT INTO t VALUES (7)";
    database.execute(fill).await;

    server.crash();
    assert!(!listens(server.port()));
    server.restart().await;

    assert_eq!(database.integer("SELECT n FROM t").await, 7);
    let setting = match kind {
        Kind::Postgres => "SHOW max_connections",
        _ => "SELECT @@max_connections",
    };
    assert_eq!(database.integer(setting).await, 33);
}

#[tokio::test]
async fn redis_restarts_empty_on_its_port() {
    let redis = Redis::start().await;
    redis.query::<()>(&["SET", "a", "1"]).await;
    redis.freeze();
    redis.restart().await;
    assert!(!redis.query::<bool>(&["EXISTS", "a"]).await);
}

#[tokio::test]
async fn a_killed_test_leaves_nothing_behind() {
    const NAME: &str = "servers::a_killed_test_leaves_nothing_behind";
    if std::env::var_os("TESTBED_VICTIM").is_some() {
        let redis = Redis::start().await;
        let [_, folder]: [String; 2] = redis.query(&["CONFIG", "GET", "dir"]).await;
        redis.freeze();
        eprintln!("{} {folder}", redis.port());
        // Ends with the parent, should that fail before it kills this process.
        std::io::stdin().lines().next();
        return;
    }

    let mut victim = Command::new(std::env::current_exe().unwrap())
        .args([NAME, "--exact", "--nocapture"])
        .env("TESTBED_VICTIM", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(victim.stderr.take().unwrap()).lines();
    let line = lines.next().unwrap().unwrap();
    let (port, folder) = line.split_once(' ').unwrap();
    let port = port.parse().unwrap();
    assert!(listens(port) && Path::new(folder).exists());

    victim.kill().unwrap();
    victim.wait().unwrap();

    eventually("the folder is gone", async || !Path::new(folder).exists()).await;
    assert!(!listens(port));
}
