//! The database and Redis behind TLS, with a private authority.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::PathBuf;
use std::process::Stdio;

use nix::unistd::{Uid, User};
use serde_json::json;
use tempfile::TempDir;
use testbed::{DatabaseServer, Kind, TlsRedis, on_every_server};

use super::support::readiness;
use crate::harness::{Node, Ran, program};

on_every_server!(a_node_sells_over_tls_and_refuses_a_server_it_cannot_verify);

async fn a_node_sells_over_tls_and_refuses_a_server_it_cannot_verify(kind: Kind) {
    let redis = TlsRedis::start().await;
    let folder = TempDir::new().unwrap();
    let [certificate, key] = redis.identity().map(|file| copy_for_server(file, &folder));
    let (settings, verify, authority) = match kind {
        Kind::Postgres => (
            vec![
                "ssl=on".into(),
                format!("ssl_cert_file={certificate}"),
                format!("ssl_key_file={key}"),
            ],
            "sslmode=verify-full",
            "sslrootcert",
        ),
        _ => (
            vec![format!("ssl-cert={certificate}"), format!("ssl-key={key}")],
            "ssl-mode=VERIFY_IDENTITY",
            "ssl-ca",
        ),
    };
    let settings: Vec<&str> = settings.iter().map(String::as_str).collect();
    let database = DatabaseServer::start_with(kind, &settings)
        .await
        .database()
        .await;
    let distrusting = format!("{}?{verify}", database.url());
    let trusting = format!("{distrusting}&{authority}={}", redis.ca().display());

    let node = Node::start(&trusting, &["--redis", &redis.url()]).await;
    node.create(json!({"id": "drop", "stock": 1})).await;
    node.buy("drop", "ann").await.expect(201);
    assert_eq!(readiness(&node, "redis", "up").await, 200);
    node.audit_all().await;

    let mut refused = program();
    refused.args([
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--database",
        &distrusting,
    ]);
    let refused = Ran::command(refused.stderr(Stdio::piped())).await;
    refused.fails(1, "certificate");
}

/// PostgreSQL wants a key of its own, and runs as `nobody` when the tests run as root.
fn copy_for_server(file: PathBuf, folder: &TempDir) -> String {
    let copy = folder.path().join(file.file_name().unwrap());
    fs::copy(file, &copy).unwrap();
    fs::set_permissions(&copy, PermissionsExt::from_mode(0o600)).unwrap();
    fs::set_permissions(folder, PermissionsExt::from_mode(0o755)).unwrap();
    if Uid::effective().is_root() {
        let nobody = User::from_name("nobody").unwrap().unwrap();
        chown(&copy, Some(nobody.uid.as_raw()), None).unwrap();
    }
    copy.display().to_string()
}
