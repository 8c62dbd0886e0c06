//! SQLite, built into the program.
//!
//! Weak points: it serves one node, and has one writer for all events, so they commit one after
//! another. Its file must be on a local disk.

use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::ConnectOptions;
use sqlx::error::DatabaseError;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};

use crate::connection::Connection;
use crate::dialect::{DUE_BY_CUSTOMER, Dialect, Fault, Sql, UNITS_BY_CUSTOMER, write_values};
use crate::rows::Table;
use crate::script::Value;

static SQL: Sql = Sql {
    server: "SELECT sqlite_version(), 'UTF8'",
    begin_migration: &[
        "PRAGMA busy_timeout = 600000",
        "BEGIN IMMEDIATE",
        "SELECT 1",
    ],
    create_migrations_table: "CREATE TABLE IF NOT EXISTS firstcome_migrations (version INTEGER PRIMARY KEY)",
    migrations: &[include_str!("0001_tables.sql")],
    begin_snapshot: &["BEGIN"],
    begin_write: &["BEGIN IMMEDIATE"],
    after_write: &[],
    lock_event: "SELECT 1 FROM firstcome_events WHERE id = ?1",
    clock: "NULL",
    orders_by_key: "SELECT ?1 FROM firstcome_orders INDEXED BY firstcome_orders_key \
                    WHERE event_id = ?2 AND idempotency_key IN (?3)",
    entries_by_seq: "SELECT ?1 FROM firstcome_ledger WHERE event_id = ?2 AND seq IN (?3)",
    orders_by_customer: "firstcome_orders INDEXED BY firstcome_orders_customer",
    units_by_customer: UNITS_BY_CUSTOMER,
    due_by_customer: DUE_BY_CUSTOMER,
    orders_by_expiry: "firstcome_orders INDEXED BY firstcome_orders_expiry",
    find: "instr",
};

const BUSY: u8 = 5;

pub struct Sqlite(SqliteConnectOptions);

impl Sqlite {
    pub fn new(url: &str) -> Result<Self, String> {
        let options: SqliteConnectOptions = url.parse().map_err(|error| format!("{error}"))?;
        let has_no_file = options.get_filename().as_os_str().is_empty();
        if has_no_file || url.contains(":memory:") || url.contains("mode=memory") {
            return Err("orders must outlast the process, so name a file: sqlite://shop.db".into());
        }
        let options = options
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("fullfsync", "ON")
            .busy_timeout(Duration::from_secs(1))
            .row_buffer_size(1_024)
            .disable_statement_logging();
        Ok(Self(options))
    }
}

impl Dialect for Sqlite {
    fn sql(&self) -> &'static Sql {
        &SQL
    }

    fn describe(&self) -> String {
        format!("SQLite at {}", self.0.get_filename().display())
    }

    fn connect(&self) -> BoxFuture<'_, sqlx::Result<Connection>> {
        Box::pin(async { self.0.connect().await.map(Connection::Sqlite) })
    }

    fn check_server(&self, _: &str, _: &str) -> Result<(), String> {
        Ok(())
    }

    fn most_writers(&self) -> usize {
        1
    }

    fn classify(&self, error: &dyn DatabaseError) -> Fault {
        let extended = error.code().and_then(|code| code.parse::<u32>().ok());
        match extended.map(|code| code as u8) {
            Some(BUSY) => Fault::Locked,
            _ if error.is_unique_violation() => Fault::Duplicate,
            _ => Fault::Refused,
        }
    }

    fn write_text(&self, text: &str, out: &mut String) {
        out.push('\'');
        out.push_str(&text.replace('\'', "''"));
        out.push('\'');
    }

    fn write_array(&self, values: &[Value], out: &mut String) {
        Value::write_all(values, self, out);
    }

    fn write_rows(&self, table: &Table, cells: &[Value], out: &mut String) {
        write_values(self, table, cells, out);
    }
}
