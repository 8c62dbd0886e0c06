//! Each table's columns, and how a row is written and read. The three lists keep one order.

use firstcome_core::{
    Adjustment, Change, Counters, CustomerLimit, Entry, Event, EventId, Item, Key, Line, Order,
    Quantity, Seconds, Settings, Sku, Time,
};
use sha2::{Digest, Sha256};

use self::Type::{Id, Int, Text};
use crate::connection::Fields;
use crate::script::{Value, values};
use crate::{Error, limits};

#[derive(Debug, PartialEq)]
pub struct Table {
    pub name: &'static str,
    pub key: &'static str,
    pub columns: &'static [Column],
}

#[derive(Debug, PartialEq)]
pub struct Column {
    pub name: &'static str,
    pub kind: Type,
    changes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    Int,
    Text,
    Id,
}

impl Table {
    /// The columns that may differ from when their row was new.
    pub fn changing(&self) -> impl Iterator<Item = &'static str> {
        let changing = self.columns.iter().filter(|column| column.changes);
        changing.map(|column| column.name)
    }
}

const fn fixed(name: &'static str, kind: Type) -> Column {
    let changes = false;
    Column {
        name,
        kind,
        changes,
    }
}

const fn changing(name: &'static str, kind: Type) -> Column {
    let changes = true;
    Column {
        name,
        kind,
        changes,
    }
}

pub static TABLES: [&Table; 5] = [&ORDERS, &LEDGER, &ADJUSTMENTS, &ITEMS, &EVENTS];

pub static EVENTS: Table = Table {
    name: "firstcome_events",
    key: "id",
    columns: &[
        fixed("id", Text),
        changing("name", Text),
        changing("paused", Int),
        changing("opens_at", Int),
        changing("closes_at", Int),
        changing("limit_per_customer", Int),
        changing("hold_seconds", Int),
        changing("max_hold_seconds", Int),
        changing("stock", Int),
        changing("remaining", Int),
        changing("held", Int),
        changing("confirmed", Int),
        fixed("item_count", Int),
        fixed("rehearsal", Int),
        fixed("created_at", Int),
        fixed("fingerprint", Text),
        changing("decided_at", Int),
        changing("last_position", Int),
        changing("last_seq", Int),
        changing("next_expiry", Int),
        changing("loosest_limit", Int),
    ],
};

pub fn event_row(event: &Event) -> [Value<'_>; 21] {
    let (settings, counters) = (&event.settings, event.counters);
    values![
        &event.id,
        settings.name.as_ref(),
        settings.paused,
        settings.opens_at,
        settings.closes_at,
        settings.limit_per_customer.map(CustomerLimit::get),
        settings.hold_seconds.map(Seconds::get),
        settings.max_hold_seconds.map(Seconds::get),
        counters.stock,
        counters.remaining,
        counters.held,
        counters.confirmed,
        event.item_count,
        event.rehearsal,
        event.created_at,
        event.fingerprint.as_str(),
        event.decided_at,
        event.last_position,
        event.last_seq,
        event.next_expiry,
        event.loosest_limit,
    ]
}

/// An event is always read with the clock, which follows its columns.
pub fn event(row: &mut Fields) -> Result<(Event, Time), Error> {
    let event = Event {
        id: row.text()?,
        settings: Settings {
            name: row.optional_text()?,
            paused: row.int()? != 0,
            opens_at: row.optional_time()?,
            closes_at: row.optional_time()?,
            limit_per_customer: row.optional_number()?,
            hold_seconds: row.optional_number()?,
            max_hold_seconds: row.optional_number()?,
        },
        counters: counters(row)?,
        item_count: row.int()?,
        rehearsal: row.int()? != 0,
        created_at: row.time()?,
        fingerprint: row.text()?,
        decided_at: row.time()?,
        last_position: row.int()?,
        last_seq: row.int()?,
        next_expiry: row.optional_time()?,
        loosest_limit: row.int()?,
    };
    Ok((event, row.clock()?))
}

pub static ITEMS: Table = Table {
    name: "firstcome_items",
    key: "event_id, sku",
    columns: &[
        fixed("event_id", Text),
        fixed("ordinal", Int),
        fixed("sku", Text),
        changing("stock", Int),
        changing("remaining", Int),
        changing("held", Int),
        changing("confirmed", Int),
    ],
};

pub fn item_row<'a>(event: &'a EventId, item: &'a Item) -> [Value<'a>; 7] {
    values![
        event,
        item.ordinal,
        &item.sku,
        item.counters.stock,
        item.counters.remaining,
        item.counters.held,
        item.counters.confirmed,
    ]
}

pub fn item(row: &mut Fields) -> Result<Item, Error> {
    item_of_event(row).map(|(_, item)| item)
}

pub fn item_of_event(row: &mut Fields) -> Result<(EventId, Item), Error> {
    let event = row.text()?;
    let item = Item {
        ordinal: row.int()?,
        sku: row.text()?,
        counters: counters(row)?,
    };
    Ok((event, item))
}

pub static ORDERS: Table = Table {
    name: "firstcome_orders",
    key: "id",
    columns: &[
        fixed("position", Int),
        fixed("id", Id),
        fixed("event_id", Text),
        fixed("customer", Text),
        changing("status", Text),
        fixed("quantity", Int),
        fixed("order_lines", Text),
        fixed("idempotency_key", Text),
        changing("reference", Text),
        fixed("created_at", Int),
        changing("expires_at", Int),
        fixed("shelf", Int),
    ],
};

/// The part of the index of customers in which an event's orders stand. Without parts, a new
/// event's rows would land all over an index of every past sale, each on a page of its own.
pub fn shelf(event: &EventId) -> i64 {
    (Sha256::digest(event.as_str())[0] % limits::SHELVES).into()
}

pub fn order_row(order: &Order, shelf: i64) -> [Value<'_>; 12] {
    let lines = order.lines.iter().map(|line| (&line.sku, line.quantity));
    values![
        order.position,
        order.id,
        &order.event,
        &order.customer,
        order.status.as_str(),
        order.quantity,
        json_list(lines),
        order.key.as_ref(),
        order.reference.as_ref(),
        order.created_at,
        order.expires_at,
        shelf,
    ]
}

pub fn order(row: &mut Fields) -> Result<Order, Error> {
    Ok(Order {
        position: row.int()?,
        id: row.id()?,
        event: row.text()?,
        customer: row.text()?,
        status: row.text()?,
        quantity: row.int()?,
        lines: (row.list::<(Sku, Quantity)>()?.into_iter())
            .map(|(sku, quantity)| Line { sku, quantity })
            .collect(),
        key: row.optional_text()?,
        reference: row.optional_text()?,
        created_at: row.time()?,
        expires_at: row.optional_time()?,
    })
}

/// What `order_lines` contains when, and only when, the order has a line for `sku`.
pub fn line_of(sku: &Sku) -> String {
    format!("[{},", serde_json::json!(sku))
}

pub static LEDGER: Table = Table {
    name: "firstcome_ledger",
    key: "event_id, seq",
    columns: &[
        fixed("seq", Int),
        fixed("event_id", Text),
        fixed("decided_at", Int),
        fixed("entry_type", Text),
        fixed("order_id", Id),
        fixed("remaining", Int),
        fixed("held", Int),
        fixed("confirmed", Int),
        fixed("item_moves", Text),
        fixed("reason", Text),
        fixed("total_remaining", Int),
        fixed("total_held", Int),
        fixed("total_confirmed", Int),
    ],
};

pub fn entry_row<'a>(event: &'a EventId, entry: &'a Entry) -> [Value<'a>; 13] {
    let sum = Change::sum(&entry.changes);
    let item_moves = entry.changes.iter().filter_map(|Change { sku, moved }| {
        Some((sku.as_ref()?, moved.remaining, moved.held, moved.confirmed))
    });
    values![
        entry.seq,
        event,
        entry.at,
        entry.kind.as_str(),
        entry.order,
        sum.remaining,
        sum.held,
        sum.confirmed,
        json_list(item_moves),
        entry.reason.as_ref(),
        entry.totals.remaining,
        entry.totals.held,
        entry.totals.confirmed,
    ]
}

pub fn entry(row: &mut Fields) -> Result<Entry, Error> {
    let (seq, _event) = (row.int()?, row.text::<EventId>()?);
    Ok(Entry {
        seq,
        at: row.time()?,
        kind: row.text()?,
        order: row.optional_id()?,
        changes: changes(row)?,
        reason: row.optional_text()?,
        totals: moves(row)?,
    })
}

fn changes(row: &mut Fields) -> Result<Vec<Change>, Error> {
    let sum = moves(row)?;
    let changes: Vec<Change> = (row.list()?.into_iter())
        .map(|(sku, remaining, held, confirmed)| Change {
            sku: Some(sku),
            moved: Counters::new(remaining, held, confirmed),
        })
        .collect();
    if changes.is_empty() {
        return Ok(vec![Change::new(None, sum)]);
    }
    let agreeing = (Change::sum(&changes) == sum).then_some(changes);
    row.check(agreeing.ok_or("the items' moves don't sum to the entry's"))
}

pub static ADJUSTMENTS: Table = Table {
    name: "firstcome_adjustments",
    key: "event_id, idempotency_key",
    columns: &[
        fixed("event_id", Text),
        fixed("idempotency_key", Text),
        fixed("delta", Int),
        fixed("sku", Text),
        fixed("reason", Text),
    ],
};

pub fn adjustment_row<'a>(event: &'a EventId, keyed: &'a (Key, Adjustment)) -> [Value<'a>; 5] {
    let (key, Adjustment { delta, sku, reason }) = keyed;
    values![event, key, delta.get(), sku.as_ref(), reason.as_ref()]
}

pub fn adjustment(row: &mut Fields) -> Result<(Key, Adjustment), Error> {
    let (_event, key, delta) = (row.text::<EventId>()?, row.text()?, row.int()?);
    let adjustment = Adjustment {
        delta: row.check(delta.try_into())?,
        sku: row.optional_text()?,
        reason: row.optional_text()?,
    };
    Ok((key, adjustment))
}

fn counters(row: &mut Fields) -> Result<Counters, Error> {
    let stock = row.int()?;
    Ok(Counters {
        stock,
        ..moves(row)?
    })
}

pub fn moves(row: &mut Fields) -> Result<Counters, Error> {
    Ok(Counters::new(row.int()?, row.int()?, row.int()?))
}

fn json_list(list: impl Iterator<Item = impl serde::Serialize>) -> Option<String> {
    let list: Vec<_> = list.collect();
    (!list.is_empty()).then(|| serde_json::to_string(&list).expect("text and numbers are JSON"))
}
