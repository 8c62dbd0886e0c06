//! The three drivers behind one type.

use std::fmt::Display;
use std::str::FromStr;
use std::time::SystemTime;

use firstcome_core::{OrderId, Time};
use futures_util::TryStreamExt;
use sqlx::mysql::{MySqlConnection, MySqlRow};
use sqlx::postgres::{PgConnection, PgRow};
use sqlx::sqlite::{SqliteConnection, SqliteRow};
use sqlx::{AssertSqlSafe, Connection as _, Decode, Either, MySql, Postgres, Row as _, Sqlite};
use uuid::Uuid;

use crate::Error;
use crate::script::Slot;

pub enum Connection {
    Sqlite(SqliteConnection),
    Postgres(PgConnection),
    MySql(MySqlConnection),
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
    MySql(MySqlRow),
}

/// The rows of each statement that has finished.
#[derive(Default)]
pub struct Results(Vec<Vec<Row>>);

impl Connection {
    /// Adds to `results` as statements finish, so that a failure leaves behind how far it got.
    pub async fn run(&mut self, sql: &str, results: &mut Results) -> sqlx::Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        macro_rules! collect {
            ($connection:ident, $row:path) => {{
                let (mut steps, mut rows) = (script.fetch_many($connection), Vec::new());
                while let Some(step) = steps.try_next().await? {
                    match step {
                        Either::Right(row) => rows.push($row(row)),
                        Either::Left(_) => results.0.push(std::mem::take(&mut rows)),
                    }
                }
            }};
        }
        match self {
            Self::Sqlite(connection) => collect!(connection, Row::Sqlite),
            Self::Postgres(connection) => collect!(connection, Row::Postgres),
            Self::MySql(connection) => collect!(connection, Row::MySql),
        }
        Ok(())
    }

    pub async fn close(self) -> sqlx::Result<()> {
        match self {
            Self::Sqlite(connection) => connection.close().await,
            Self::Postgres(connection) => connection.close().await,
            Self::MySql(connection) => connection.close().await,
        }
    }
}

impl Results {
    pub fn finished(&self) -> usize {
        self.0.len()
    }

    pub fn rows(&self, slot: Slot) -> impl ExactSizeIterator<Item = Fields<'_>> {
        self.0[slot.0].iter().map(|row| Fields { row, column: 0 })
    }

    pub fn all<T>(&self, slot: Slot, read: impl Reader<T>) -> Result<Vec<T>, Error> {
        self.rows(slot).map(|mut row| read(&mut row)).collect()
    }

    pub fn first<T>(&self, slot: Slot, read: impl Reader<T>) -> Result<Option<T>, Error> {
        let first = self.rows(slot).next();
        first.map(|mut row| read(&mut row)).transpose()
    }
}

pub trait Reader<T>: Fn(&mut Fields) -> Result<T, Error> {}
impl<T, F: Fn(&mut Fields) -> Result<T, Error>> Reader<T> for F {}

/// Reads a row's columns from left to right.
pub struct Fields<'a> {
    row: &'a Row,
    column: usize,
}

impl<'a> Fields<'a> {
    pub fn int(&mut self) -> Result<i64, Error> {
        self.next()
    }

    pub fn optional_int(&mut self) -> Result<Option<i64>, Error> {
        self.next()
    }

    pub fn time(&mut self) -> Result<Time, Error> {
        self.int().map(Time::from_micros)
    }

    pub fn optional_time(&mut self) -> Result<Option<Time>, Error> {
        Ok(self.optional_int()?.map(Time::from_micros))
    }

    /// See [`Sql::clock`](crate::dialect::Sql::clock).
    pub fn clock(&mut self) -> Result<Time, Error> {
        Ok(self.optional_time()?.unwrap_or_else(|| {
            let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
            Time::from_micros(since_1970.as_micros() as i64)
        }))
    }

    pub fn text<T: FromStr<Err: Display>>(&mut self) -> Result<T, Error> {
        let text: &str = self.next()?;
        self.check(text.parse())
    }

    pub fn optional_text<T: FromStr<Err: Display>>(&mut self) -> Result<Option<T>, Error> {
        let text: Option<&str> = self.next()?;
        self.check(text.map(str::parse).transpose())
    }

    pub fn optional_number<T: TryFrom<i64, Error: Display>>(&mut self) -> Result<Option<T>, Error> {
        let number = self.optional_int()?;
        self.check(number.map(T::try_from).transpose())
    }

    /// A JSON array, where NULL is an empty one.
    pub fn list<T: serde::Deserialize<'a>>(&mut self) -> Result<Vec<T>, Error> {
        let json: Option<&str> = self.next()?;
        self.check(json.map_or(Ok(Vec::new()), serde_json::from_str))
    }

    pub fn id(&mut self) -> Result<OrderId, Error> {
        let id = self.optional_id()?;
        self.check(id.ok_or("should not be NULL"))
    }

    pub fn optional_id(&mut self) -> Result<Option<OrderId>, Error> {
        if let Row::Postgres(_) = self.row {
            return self.optional_text();
        }
        let bytes: Option<&[u8]> = self.next()?;
        let id = self.check(bytes.map(Uuid::from_slice).transpose())?;
        Ok(id.map(OrderId))
    }

    /// Blames a failure on the column that was read last.
    pub fn check<T>(&self, result: Result<T, impl Display>) -> Result<T, Error> {
        result.map_err(|cause| Error::Damaged {
            column: self.column,
            cause: cause.to_string(),
        })
    }

    /// Unchecked, because each server gives sums and byte strings types of its own.
    fn next<T>(&mut self) -> Result<T, Error>
    where
        T: Decode<'a, Sqlite> + Decode<'a, Postgres> + Decode<'a, MySql>,
    {
        let value = match self.row {
            Row::Sqlite(row) => row.try_get_unchecked(self.column),
            Row::Postgres(row) => row.try_get_unchecked(self.column),
            Row::MySql(row) => row.try_get_unchecked(self.column),
        };
        self.column += 1;
        self.check(value)
    }
}
