//! The seam between what all databases share and what each says its own way.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use sqlx::error::DatabaseError;
use url::Url;
use uuid::Uuid;

use crate::Error;
use crate::connection::Connection;
use crate::mysql::MySql;
use crate::postgres::Postgres;
use crate::rows::Table;
use crate::script::Value;
use crate::sqlite::Sqlite;

pub trait Dialect: Send + Sync {
    fn sql(&self) -> &'static Sql;

    fn describe(&self) -> String;

    fn connect(&self) -> BoxFuture<'_, sqlx::Result<Connection>>;

    /// Refuses a server, given its answer to [`Sql::server`].
    fn check_server(&self, version: &str, encoding: &str) -> Result<(), String>;

    fn most_writers(&self) -> usize {
        usize::MAX
    }

    /// Whether it has `PREPARE name AS …` and `EXECUTE name(…)`.
    fn prepares(&self) -> bool {
        false
    }

    fn classify(&self, error: &dyn DatabaseError) -> Fault;

    /// Writes a literal that is `text` whatever the server's settings. All user text passes here.
    fn write_text(&self, text: &str, out: &mut String);

    fn write_id(&self, id: Uuid, out: &mut String) {
        write_hex(id.as_bytes(), out);
    }

    /// Writes a [`Value::Array`] as this dialect's [`Sql`] expects it.
    fn write_array(&self, values: &[Value], out: &mut String);

    /// Writes what follows the column list of an INSERT. `cells` has whole rows, one after another.
    fn write_rows(&self, table: &Table, cells: &[Value], out: &mut String);

    /// Writes the clause that makes an INSERT overwrite the changing columns of a stored row.
    fn write_upsert(&self, table: &Table, out: &mut String) {
        let sets = table
            .changing()
            .map(|name| format!("{name} = excluded.{name}"));
        let sets = sets.collect::<Vec<_>>().join(", ");
        out.push_str(&format!(
            " ON CONFLICT ({}) DO UPDATE SET {sets}",
            table.key
        ));
    }
}

/// Statements and parts of statements. `?1` stands for the first value given with one.
pub struct Sql {
    /// The server's version and the database's encoding.
    pub server: &'static str,
    /// Keeps other nodes from migrating until this connection commits or closes. Returns 1.
    pub begin_migration: &'static [&'static str],
    pub create_migrations_table: &'static str,
    /// Migration `n` is at index `n - 1`. A released one never changes.
    pub migrations: &'static [&'static str],
    pub begin_snapshot: &'static [&'static str],
    /// Begins a transaction in which each statement sees all earlier commits, a wait for a lock
    /// ends after a second, and the server hangs up on a client that is silent for five.
    pub begin_write: &'static [&'static str],
    /// Undoes what `begin_write` set for longer than the transaction.
    pub after_write: &'static [&'static str],
    /// Locks the row of event `?1`, and returns a row if there is one.
    pub lock_event: &'static str,
    /// Microseconds since 1970, or NULL where the database's clock is this process's.
    pub clock: &'static str,
    /// Columns `?1` of the orders in event `?2` with the keys `?3`.
    pub orders_by_key: &'static str,
    /// Columns `?1` of the ledger entries in event `?2` with the numbers `?3`.
    pub entries_by_seq: &'static str,
    /// The orders table, to be read through its index of customers.
    pub orders_by_customer: &'static str,
    /// The held and confirmed units that the customers `?3` have in event `?4`, on shelf `?2` of
    /// the table `?1`. It reads no order unless the event has a limit or `?5` is 1.
    pub units_by_customer: &'static str,
    /// Columns `?6` of at most `?7` holds of those same customers that are due at `?5`.
    pub due_by_customer: &'static str,
    /// The orders table, to be read through its index of holds.
    pub orders_by_expiry: &'static str,
    /// The function that finds its second argument in its first, or returns 0.
    pub find: &'static str,
}

/// [`Sql::units_by_customer`] where a statement can name its index.
pub const UNITS_BY_CUSTOMER: &str = "\
    SELECT customer, SUM(quantity) FROM ?1 WHERE shelf = ?2 AND customer IN (?3) AND event_id = ( \
        SELECT id FROM firstcome_events WHERE id = ?4 AND (?5 = 1 OR limit_per_customer > 0)) \
    AND status IN ('HELD', 'CONFIRMED') GROUP BY customer";

/// [`Sql::due_by_customer`] likewise.
pub const DUE_BY_CUSTOMER: &str = "\
    SELECT ?6 FROM ?1 WHERE shelf = ?2 AND customer IN (?3) AND event_id = ?4 \
    AND status = 'HELD' AND expires_at <= ?5 LIMIT ?7";

/// What a server's error says about the statement that caused it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Locked,
    Duplicate,
    /// The session doesn't have the statements that this connection prepared.
    OtherSession,
    /// It failed, and nothing after it ran.
    Refused,
    /// Nothing is certain: a proxy may be reporting that it lost the server.
    Other,
}

pub fn write_hex(bytes: &[u8], out: &mut String) {
    out.push_str("x'");
    out.push_str(&hex::encode(bytes));
    out.push('\'');
}

pub fn write_values(dialect: &dyn Dialect, table: &Table, cells: &[Value], out: &mut String) {
    out.push_str("VALUES ");
    for row in cells.chunks(table.columns.len()) {
        out.push('(');
        Value::write_all(row, dialect, out);
        out.push_str("),");
    }
    out.pop();
}

/// Refuses a `version` such as `10.11.6-MariaDB` that is older than `lowest`.
pub fn require_version(product: &str, version: &str, lowest: &str) -> Result<(), String> {
    let numbers = |text: &str| -> Vec<u32> {
        let parts = text.split(|c: char| !c.is_ascii_digit());
        parts.map_while(|part| part.parse().ok()).collect()
    };
    if numbers(version) < numbers(lowest) {
        return Err(format!(
            "{product} {lowest} or later is needed, and the server is {version}"
        ));
    }
    Ok(())
}

pub fn from_url(url: &str) -> Result<Arc<dyn Dialect>, Error> {
    let url = url.trim();
    let dialect: Result<Arc<dyn Dialect>, String> = match url.split_once(':') {
        Some(("sqlite", _)) => Sqlite::new(url).map(|it| Arc::new(it) as _),
        Some(("postgres" | "postgresql", _)) => {
            (server_url(url).and_then(Postgres::new)).map(|it| Arc::new(it) as _)
        }
        Some(("mysql" | "mariadb", _)) => {
            (server_url(url).and_then(MySql::new)).map(|it| Arc::new(it) as _)
        }
        _ => Err("it should begin with sqlite://, postgres:// or mysql://".into()),
    };
    dialect.map_err(Error::InvalidUrl)
}

fn server_url(text: &str) -> Result<Url, String> {
    const ADVICE: &str = "in a password, write / as %2F, ? as %3F and # as %23";
    let url = Url::parse(text).map_err(|error| format!("{error} ({ADVICE})"))?;
    // Otherwise a part of the password would be shown as the port or the database.
    let cut_short = url.path().contains('@')
        || url.fragment().is_some()
        || url.query_pairs().any(|(name, _)| name.contains('@'));
    if cut_short {
        Err(ADVICE.into())
    } else {
        Ok(url)
    }
}
