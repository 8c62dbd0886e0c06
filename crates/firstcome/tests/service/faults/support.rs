//! What several kinds of fault need.

use testbed::{Database, Kind, PASSWORD, eventually};

use crate::harness::Api;

/// Only the message that carries a batch's rows and its COMMIT has this.
pub const COMMIT: &str = "INSERT INTO firstcome_ledger";

/// Waits until `/readyz` says that `part` is in `state`, and returns its status then.
pub async fn readiness(node: &Api, part: &str, state: &str) -> u16 {
    eventually(&format!("{part} is {state}"), async || {
        let reply = node.get("/readyz").await;
        (reply[part] == state).then_some(reply.status)
    })
    .await
}

/// Changes `url` to a login that a read-only server stops. MySQL lets its administrators write on.
pub async fn ordinary_login(database: &Database, url: String) -> String {
    if database.kind() != Kind::MySql {
        return url;
    }
    let grant = format!(
        "CREATE USER IF NOT EXISTS clerk@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'; \
         GRANT ALL ON {}.* TO clerk@'127.0.0.1'",
        database.name()
    );
    database.execute(&grant).await;
    url.replace("//shop:", "//clerk:")
}

/// For the whole server, so it must be the test's own. Open sessions may notice a moment later.
pub async fn set_read_only(database: &Database, is_on: bool) {
    if database.kind() == Kind::MySql {
        return (database.execute(&format!("SET GLOBAL read_only = {is_on}"))).await;
    }
    let change = format!("ALTER SYSTEM SET default_transaction_read_only = {is_on}");
    database.execute(&change).await;
    database.execute("SELECT pg_reload_conf()").await;
}

/// Hides an item's row or brings it back. A batch that moves a hidden item's units panics.
pub async fn rename_item(database: &Database, from: &str, to: &str) {
    let rename = format!("UPDATE firstcome_items SET sku = '{to}' WHERE sku = '{from}'");
    database.execute(&rename).await;
}
