//! Statements that travel to the server together.
//!
//! Bound parameters would cost a round trip per statement under the lock, so values are written
//! as literals. SQL is only ever `&'static str`, and all else is a [`Value`] that its dialect quotes.

use std::borrow::Cow;
use std::time::Duration;

use firstcome_core::{Customer, EventId, Key, OrderId, Sku, Text, Time};
use uuid::Uuid;

use crate::dialect::Dialect;
use crate::limits;
use crate::plans::{Namer, Plan};
use crate::rows::Table;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Int(i64),
    Text(Cow<'a, str>),
    Id(Uuid),
    /// Its values, with commas between.
    List(Vec<Value<'a>>),
    /// The same, or one array where the dialect has them. Then its statement can be prepared.
    Array(Vec<Value<'a>>),
    /// `$1` and so on, in a statement that is being prepared.
    Parameter(usize),
    /// A part of a statement.
    Sql(&'static str),
    /// The table's column names, with commas between.
    Columns(&'static Table),
}

/// The place of a statement's rows among a script's results.
#[derive(Clone, Copy)]
pub struct Slot(pub usize);

pub struct Script<'a> {
    dialect: &'a dyn Dialect,
    scratch_prefix: Option<&'a str>,
    /// Each takes one round trip. Nearly always there is just one.
    pub pieces: Vec<String>,
    statements: usize,
    namer: Option<Namer>,
    /// What the session must have prepared.
    pub plans: Vec<Plan>,
    /// Whether a transaction is open afterwards. `None`: as before.
    pub leaves_open: Option<bool>,
    /// The COMMIT that makes changes last.
    pub commit: Option<Slot>,
    pub timeout: Duration,
}

impl<'a> Script<'a> {
    pub fn new(dialect: &'a dyn Dialect, scratch_prefix: Option<&'a str>) -> Self {
        Self {
            dialect,
            scratch_prefix,
            pieces: Vec::new(),
            statements: 0,
            namer: None,
            plans: Vec::new(),
            leaves_open: None,
            commit: None,
            timeout: limits::SCRIPT_TIMEOUT,
        }
    }

    /// From here on, statements with values but no list of them are prepared, if there is a namer.
    pub fn prepare_with(&mut self, namer: Option<Namer>) {
        self.namer = namer;
    }

    /// Adds a statement, in which `?1` to `?9` stand for the values.
    pub fn push(&mut self, template: &'static str, values: &[Value]) -> Slot {
        let is_long = |value: &Value| matches!(value, Value::List(list) if list.len() > 1);
        let is_plain = !values.is_empty() && !values.iter().any(is_long);
        self.add(values, is_plain, |script, values, out| {
            script.fill(template, values, out)
        })
    }

    pub fn begin(&mut self, statements: &[&'static str]) -> Slot {
        self.leaves_open = Some(true);
        self.push_all(statements);
        Slot(self.statements - 1)
    }

    pub fn end_snapshot(&mut self) {
        self.leaves_open = Some(false);
        self.push("COMMIT", &[]);
    }

    pub fn commit(&mut self) {
        self.leaves_open = Some(false);
        self.commit = Some(self.push("COMMIT", &[]));
        self.push_all(self.dialect.sql().after_write);
    }

    pub fn roll_back(&mut self) {
        self.leaves_open = Some(false);
        self.push("ROLLBACK", &[]);
        self.push_all(self.dialect.sql().after_write);
    }

    /// Adds the rows to the table. With [`Rows::Stored`], they replace the ones with their keys.
    pub fn write<'v, const N: usize>(
        &mut self,
        table: &'static Table,
        kind: Rows,
        rows: impl IntoIterator<Item = [Value<'v>; N]>,
    ) {
        assert_eq!(N, table.columns.len(), "a row of {}", table.name);
        let mut rows = rows.into_iter().peekable();
        let (mut cells, mut bytes) = (Vec::with_capacity(rows.size_hint().0 * N), 0);
        while let Some(row) = rows.next() {
            bytes += row.iter().map(Value::text_bytes).sum::<usize>();
            cells.extend(row);
            if bytes >= limits::PIECE_BYTES || rows.peek().is_none() {
                self.insert(table, kind, &cells);
                cells.clear();
                bytes = 0;
            }
        }
    }

    fn insert(&mut self, table: &'static Table, kind: Rows, cells: &[Value]) {
        let is_one_row = cells.len() == table.columns.len();
        self.add(cells, is_one_row, |script, cells, out| {
            let names = [Value::Sql(table.name), Value::Columns(table)];
            script.fill("INSERT INTO ?1 (?2) ", &names, out);
            script.dialect.write_rows(table, cells, out);
            if let Rows::Stored = kind {
                script.dialect.write_upsert(table, out);
            }
        });
    }

    fn add(
        &mut self,
        values: &[Value],
        may_prepare: bool,
        write: impl Fn(&Self, &[Value], &mut String),
    ) -> Slot {
        let mut piece = match self.pieces.pop_if(|last| last.len() < limits::PIECE_BYTES) {
            Some(last) => last + ";\n",
            None => String::with_capacity(2_048),
        };
        match self.namer.as_ref().filter(|_| may_prepare) {
            Some(namer) => {
                let (parameters, arguments) = Value::as_parameters(values);
                let mut sql = String::with_capacity(1_024);
                write(self, &parameters, &mut sql);
                let plan = namer.name(sql);
                piece.extend(["EXECUTE ", &plan.name, "("]);
                Value::write_all(&arguments, self.dialect, &mut piece);
                piece.push(')');
                self.plans.push(plan);
            }
            None => write(self, values, &mut piece),
        }
        self.pieces.push(piece);
        self.statements += 1;
        Slot(self.statements - 1)
    }

    fn fill(&self, template: &'static str, values: &[Value], out: &mut String) {
        let write_sql = |sql: &str, out: &mut String| match self.scratch_prefix {
            Some(prefix) => out.push_str(&sql.replace("firstcome_", prefix)),
            None => out.push_str(sql),
        };
        let mut parts = template.split('?');
        write_sql(parts.next().unwrap_or_default(), out);
        for part in parts {
            match &values[usize::from(part.as_bytes()[0] - b'1')] {
                Value::Sql(sql) => write_sql(sql, out),
                value => value.write(self.dialect, out),
            }
            write_sql(&part[1..], out);
        }
    }

    fn push_all(&mut self, statements: &[&'static str]) {
        for statement in statements {
            self.push(statement, &[]);
        }
    }
}

#[derive(Clone, Copy)]
pub enum Rows {
    New,
    Stored,
}

impl<'a> Value<'a> {
    pub fn list<T: Into<Self>>(values: impl IntoIterator<Item = T>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }

    pub fn array<T: Into<Self>>(values: impl IntoIterator<Item = T>) -> Self {
        Self::Array(values.into_iter().map(Into::into).collect())
    }

    pub fn write_all(values: &[Self], dialect: &dyn Dialect, out: &mut String) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            value.write(dialect, out);
        }
    }

    pub fn write(&self, dialect: &dyn Dialect, out: &mut String) {
        match self {
            Self::Null => out.push_str("NULL"),
            Self::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
            Self::Text(text) => dialect.write_text(text, out),
            Self::Id(id) => dialect.write_id(*id, out),
            Self::List(values) => Self::write_all(values, dialect, out),
            Self::Array(values) => dialect.write_array(values, out),
            Self::Parameter(number) => out.extend(["$", itoa::Buffer::new().format(*number)]),
            Self::Sql(sql) => out.push_str(sql),
            Self::Columns(table) => {
                for column in table.columns {
                    out.push_str(column.name);
                    out.push(',');
                }
                out.pop();
            }
        }
    }

    /// The values with a parameter in place of each datum, and the data.
    fn as_parameters(values: &[Self]) -> (Vec<Self>, Vec<Self>) {
        let mut arguments = Vec::with_capacity(values.len());
        let parameters = values.iter().map(|value| match value {
            Self::Sql(_) | Self::Columns(_) => value.clone(),
            datum => {
                arguments.push(datum.clone());
                Self::Parameter(arguments.len())
            }
        });
        (parameters.collect(), arguments)
    }

    fn text_bytes(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            _ => 0,
        }
    }
}

macro_rules! into_value {
    ($($type:ty: |$it:ident| $value:expr,)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from($it: $type) -> Self {
                $value
            }
        }
    )*};
}

into_value! {
    i64: |number| Self::Int(number),
    usize: |count| Self::Int(count as i64),
    bool: |flag| Self::Int(flag.into()),
    Time: |time| Self::Int(time.micros()),
    OrderId: |id| Self::Id(id.0),
    String: |text| Self::Text(text.into()),
    &'a str: |text| Self::Text(text.into()),
    &'a EventId: |id| id.as_str().into(),
    &'a Sku: |sku| sku.as_str().into(),
    &'a Customer: |customer| customer.as_str().into(),
    &'a Key: |key| key.as_str().into(),
    &'a Text: |text| text.as_str().into(),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

/// An array of [`Value`]s from whatever converts to one.
macro_rules! values {
    ($($value:expr),* $(,)?) => {
        [$($crate::script::Value::from($value)),*]
    };
}
pub(crate) use values;
