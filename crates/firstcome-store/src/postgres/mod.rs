//! PostgreSQL 13 and later.
//!
//! Weak point: its planner believes that a new event has no orders, and would then scan the event
//! for every key. So each index of orders is partial, with a condition that only the statements
//! meant for it imply, and a list of keys or customers is looked up one by one, by LATERAL.
//! Table scans are off, and so are bitmap scans, which would read and sort a whole event for each
//! page. Settings last for one transaction, so that they hold behind a pooler too.

use futures_util::future::BoxFuture;
use sqlx::ConnectOptions;
use sqlx::error::DatabaseError;
use sqlx::postgres::PgConnectOptions;
use url::Url;
use uuid::Uuid;

use crate::connection::Connection;
use crate::dialect::{Dialect, Fault, Sql, require_version, write_values};
use crate::rows::{Table, Type};
use crate::script::Value;

static SQL: Sql = Sql {
    server: "SELECT current_setting('server_version'), current_setting('server_encoding')",
    begin_migration: &[
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        "SET LOCAL idle_in_transaction_session_timeout = 30000",
        // The number is "firstcom" in ASCII.
        "SELECT 1 FROM pg_advisory_xact_lock(7379555304622747501)",
    ],
    create_migrations_table: "CREATE TABLE IF NOT EXISTS firstcome_migrations (version bigint PRIMARY KEY)",
    migrations: &[include_str!("0001_tables.sql")],
    begin_snapshot: &[
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        "SET LOCAL enable_seqscan = off",
        "SET LOCAL enable_bitmapscan = off",
        "SET LOCAL jit = off",
        "SET LOCAL plan_cache_mode = force_generic_plan",
    ],
    begin_write: &[
        "BEGIN ISOLATION LEVEL READ COMMITTED",
        "SET LOCAL enable_seqscan = off",
        "SET LOCAL enable_bitmapscan = off",
        "SET LOCAL jit = off",
        "SET LOCAL plan_cache_mode = force_generic_plan",
        "SET LOCAL lock_timeout = 1000",
        "SET LOCAL idle_in_transaction_session_timeout = 5000",
        "SET LOCAL tcp_user_timeout = 5000",
    ],
    after_write: &[],
    lock_event: "SELECT 1 FROM firstcome_events WHERE id = ?1 FOR UPDATE",
    clock: "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint",
    orders_by_key: "SELECT found.* FROM unnest(?3::text[]) AS wanted, LATERAL ( \
                        SELECT ?1 FROM firstcome_orders \
                        WHERE event_id = ?2 AND idempotency_key = wanted LIMIT 1) AS found",
    entries_by_seq: "SELECT found.* FROM unnest(?3::bigint[]) AS wanted, LATERAL ( \
                         SELECT ?1 FROM firstcome_ledger \
                         WHERE event_id = ?2 AND seq = wanted LIMIT 1) AS found",
    orders_by_customer: "firstcome_orders",
    units_by_customer: "SELECT wanted, units FROM unnest(?3::text[]) AS wanted, LATERAL ( \
                            SELECT SUM(quantity) AS units FROM ?1 \
                            WHERE shelf = ?2 AND customer = wanted AND event_id = ?4 \
                            AND status IN ('HELD', 'CONFIRMED')) AS found \
                        WHERE units > 0 AND EXISTS (SELECT FROM firstcome_events \
                            WHERE id = ?4 AND (?5 = 1 OR limit_per_customer > 0))",
    // COALESCE keeps the planner from the index of holds.
    due_by_customer: "SELECT found.* FROM unnest(?3::text[]) AS wanted, LATERAL ( \
                          SELECT ?6 FROM ?1 \
                          WHERE shelf = ?2 AND customer = wanted AND event_id = ?4 \
                          AND status = 'HELD' AND COALESCE(expires_at, 0) <= ?5 LIMIT ?7) AS found \
                      LIMIT ?7",
    orders_by_expiry: "firstcome_orders",
    find: "strpos",
};

pub struct Postgres(PgConnectOptions);

impl Postgres {
    pub fn new(url: Url) -> Result<Self, String> {
        let mut options = PgConnectOptions::from_url(&url).map_err(|error| error.to_string())?;
        if options.get_application_name().is_none() {
            options = options.application_name("firstcome");
        }
        // PgBouncer refuses a login that sets `extra_float_digits`.
        Ok(Self(
            options.extra_float_digits(None).disable_statement_logging(),
        ))
    }
}

impl Dialect for Postgres {
    fn sql(&self) -> &'static Sql {
        &SQL
    }

    fn describe(&self) -> String {
        let database = self.0.get_database().unwrap_or(self.0.get_username());
        format!(
            "PostgreSQL at {}:{}/{database}",
            self.0.get_host(),
            self.0.get_port()
        )
    }

    fn connect(&self) -> BoxFuture<'_, sqlx::Result<Connection>> {
        Box::pin(async { self.0.connect().await.map(Connection::Postgres) })
    }

    fn check_server(&self, version: &str, encoding: &str) -> Result<(), String> {
        // In another encoding, one customer's name could fail a whole batch.
        if !["UTF8", "SQL_ASCII"].contains(&encoding) {
            return Err(format!("its encoding should be UTF8, and is {encoding}"));
        }
        require_version("PostgreSQL", version, "13")
    }

    fn prepares(&self) -> bool {
        true
    }

    fn classify(&self, error: &dyn DatabaseError) -> Fault {
        let code = error.code().unwrap_or_default();
        match (&*code, code.get(..2).unwrap_or_default()) {
            ("55P03" | "40P01", _) => Fault::Locked,
            ("26000" | "42P05", _) => Fault::OtherSession,
            ("23505", _) => Fault::Duplicate,
            // Bad data, a constraint, a read-only server, no right, no space.
            (_, "22" | "23" | "25" | "42" | "53") => Fault::Refused,
            _ => Fault::Other,
        }
    }

    /// An `E` string reads the same whatever `standard_conforming_strings` is.
    fn write_text(&self, text: &str, out: &mut String) {
        out.push_str("E'");
        push_escaped(text, out, |c| matches!(c, '\'' | '\\').then_some(c));
        out.push('\'');
    }

    fn write_id(&self, id: Uuid, out: &mut String) {
        out.push('\'');
        out.push_str(id.simple().encode_lower(&mut Uuid::encode_buffer()));
        out.push('\'');
    }

    fn write_array(&self, values: &[Value], out: &mut String) {
        self.write_elements(values.iter(), out);
    }

    /// One array per column, which the server parses several times faster than a list of rows, or
    /// just one value where all rows agree. They never agree in their key.
    fn write_rows(&self, table: &Table, cells: &[Value], out: &mut String) {
        let width = table.columns.len();
        if cells.len() == width {
            return write_values(self, table, cells, out);
        }
        out.push_str("SELECT ");
        for (index, column) in table.columns.iter().enumerate() {
            let values = cells[index..].iter().step_by(width);
            let kind = match column.kind {
                Type::Int => "::bigint",
                Type::Text => "::text",
                Type::Id => "::uuid",
            };
            if values.clone().all(|value| *value == cells[index]) {
                out.push('(');
                cells[index].write(self, out);
                out.extend([")", kind, ","]);
                continue;
            }
            out.push_str("unnest(");
            self.write_elements(values, out);
            out.extend([kind, "[]),"]);
        }
        out.pop();
    }
}

impl Postgres {
    /// An array as one literal, which the server parses faster than one literal per element.
    fn write_elements<'a>(&self, values: impl Iterator<Item = &'a Value<'a>>, out: &mut String) {
        let mut array = String::from("{");
        for (index, value) in values.enumerate() {
            if index > 0 {
                array.push(',');
            }
            self.write_element(value, &mut array);
        }
        array.push('}');
        self.write_text(&array, out);
    }

    fn write_element(&self, value: &Value, array: &mut String) {
        match value {
            Value::Text(text) => {
                array.push('"');
                push_escaped(text, array, |c| matches!(c, '"' | '\\').then_some('\\'));
                array.push('"');
            }
            Value::Id(id) => array.push_str(id.simple().encode_lower(&mut Uuid::encode_buffer())),
            null_or_number => null_or_number.write(self, array),
        }
    }
}

/// Copies `text`, putting before each character what `escape` gives for it.
fn push_escaped(text: &str, out: &mut String, escape: impl Fn(char) -> Option<char>) {
    let mut copied = 0;
    for (index, byte) in text.bytes().enumerate() {
        if let Some(escape) = escape(byte.into()) {
            out.push_str(&text[copied..index]);
            out.push(escape);
            copied = index;
        }
    }
    out.push_str(&text[copied..]);
}
