//! MySQL 8.0.16 and later, which enforce CHECK, and MariaDB 10.5 and later.
//!
//! Weak points: DDL commits by itself, so every statement of a migration must be safe to repeat.
//! Collations ignore case or trailing spaces, so all text is stored as bytes. Timeouts can be set
//! only for a session, so `wait_timeout` is shortened for each transaction and restored after it.

use futures_util::future::BoxFuture;
use sqlx::error::DatabaseError;
use sqlx::mysql::{MySqlConnectOptions, MySqlDatabaseError};
use sqlx::{ConnectOptions, Executor};
use url::Url;

use crate::connection::Connection;
use crate::dialect::{
    DUE_BY_CUSTOMER, Dialect, Fault, Sql, UNITS_BY_CUSTOMER, require_version, write_hex,
    write_values,
};
use crate::rows::Table;
use crate::script::Value;

/// Under the default isolation, reads after `FOR UPDATE` could predate the wait for it.
const SESSION: &str = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED; \
                       SET autocommit = 1, completion_type = 0, innodb_lock_wait_timeout = 1, \
                           net_read_timeout = 5, net_write_timeout = 5, \
                           sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'";

static SQL: Sql = Sql {
    server: "SELECT VERSION(), 'UTF8'",
    begin_migration: &[
        "SET wait_timeout = 30",
        "SELECT GET_LOCK(CONCAT('firstcome.migrate.', CRC32(DATABASE())), 590)",
    ],
    create_migrations_table: "CREATE TABLE IF NOT EXISTS firstcome_migrations (version BIGINT PRIMARY KEY) ENGINE = InnoDB",
    migrations: &[include_str!("0001_tables.sql")],
    begin_snapshot: &[
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION READ ONLY",
    ],
    begin_write: &["SET wait_timeout = 5", "BEGIN"],
    after_write: &["SET wait_timeout = DEFAULT"],
    lock_event: "SELECT 1 FROM firstcome_events WHERE id = ?1 FOR UPDATE",
    clock: "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))",
    orders_by_key: "SELECT ?1 FROM firstcome_orders FORCE INDEX (by_key) \
                    WHERE event_id = ?2 AND idempotency_key IN (?3)",
    entries_by_seq: "SELECT ?1 FROM firstcome_ledger WHERE event_id = ?2 AND seq IN (?3)",
    orders_by_customer: "firstcome_orders FORCE INDEX (by_customer)",
    units_by_customer: UNITS_BY_CUSTOMER,
    due_by_customer: DUE_BY_CUSTOMER,
    orders_by_expiry: "firstcome_orders FORCE INDEX (by_expiry)",
    find: "INSTR",
};

pub struct MySql(MySqlConnectOptions);

impl MySql {
    pub fn new(url: Url) -> Result<Self, String> {
        let options = MySqlConnectOptions::from_url(&url).map_err(|error| error.to_string())?;
        if options.get_database().is_none() {
            return Err("name the database: mysql://user:password@host/database".into());
        }
        Ok(Self(options.disable_statement_logging()))
    }
}

impl Dialect for MySql {
    fn sql(&self) -> &'static Sql {
        &SQL
    }

    fn describe(&self) -> String {
        let database = self.0.get_database().unwrap_or_default();
        format!(
            "MySQL at {}:{}/{database}",
            self.0.get_host(),
            self.0.get_port()
        )
    }

    fn connect(&self) -> BoxFuture<'_, sqlx::Result<Connection>> {
        Box::pin(async {
            let mut connection = self.0.connect().await?;
            connection.execute(SESSION).await?;
            Ok(Connection::MySql(connection))
        })
    }

    fn check_server(&self, version: &str, _: &str) -> Result<(), String> {
        match version.contains("MariaDB") {
            true => require_version("MariaDB", version, "10.5"),
            false => require_version("MySQL", version, "8.0.16"),
        }
    }

    fn classify(&self, error: &dyn DatabaseError) -> Fault {
        let error = error.try_downcast_ref::<MySqlDatabaseError>();
        match error.map(MySqlDatabaseError::number) {
            Some(1205 | 1213) => Fault::Locked,
            Some(1062) => Fault::Duplicate,
            // No space, no right, no table, a read-only server, a CHECK.
            Some(1021 | 1114 | 1142 | 1146 | 1290 | 1792 | 1836 | 3819 | 4025) => Fault::Refused,
            _ => Fault::Other,
        }
    }

    /// Hex reads the same under every character set and SQL mode, so nothing is ever escaped.
    fn write_text(&self, text: &str, out: &mut String) {
        let is_plain = |byte| matches!(byte, b' '..=b'~') && byte != b'\'' && byte != b'\\';
        if !text.bytes().all(is_plain) {
            return write_hex(text.as_bytes(), out);
        }
        out.push('\'');
        out.push_str(text);
        out.push('\'');
    }

    fn write_array(&self, values: &[Value], out: &mut String) {
        Value::write_all(values, self, out);
    }

    fn write_rows(&self, table: &Table, cells: &[Value], out: &mut String) {
        write_values(self, table, cells, out);
    }

    fn write_upsert(&self, table: &Table, out: &mut String) {
        let sets = table
            .changing()
            .map(|name| format!("{name} = VALUES({name})"));
        out.push_str(" ON DUPLICATE KEY UPDATE ");
        out.push_str(&sets.collect::<Vec<_>>().join(", "));
    }
}
