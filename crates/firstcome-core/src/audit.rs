//! Recomputes an event's books from its orders and its ledger.

use std::collections::BTreeMap;
use std::fmt::Arguments;

use serde::Serialize;
use utoipa::ToSchema;

use crate::{Change, Counters, Entry, Event, Item, Order, OrderId, OrderStatus, Sku, limits};

/// What an audit found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Audit)]
pub struct Report {
    pub ok: bool,
    /// At most 100, each naming the counter, order or ledger entry at fault.
    pub problems: Vec<String>,
}

/// Takes one snapshot's orders by position and its entries by `seq`, in constant memory.
pub struct Audit {
    event: Event,
    items: Vec<Item>,
    in_orders: Sums,
    in_ledger: Sums,
    position: i64,
    seq: i64,
    totals: Counters,
    problems: Vec<String>,
}

/// Per item, and under `None` for the whole event.
#[derive(Default)]
struct Sums(BTreeMap<Option<Sku>, Counters>);

impl Sums {
    fn add(&mut self, sku: Option<&Sku>, counters: Counters) {
        *self.0.entry(None).or_default() += counters;
        if sku.is_some() {
            *self.0.entry(sku.cloned()).or_default() += counters;
        }
    }

    fn take(&mut self, sku: Option<&Sku>) -> Counters {
        self.0.remove(&sku.cloned()).unwrap_or_default()
    }
}

impl Audit {
    pub fn new(event: Event, items: Vec<Item>) -> Self {
        Self {
            event,
            items,
            in_orders: Sums::default(),
            in_ledger: Sums::default(),
            position: 0,
            seq: 0,
            totals: Counters::default(),
            problems: Vec::new(),
        }
    }

    pub fn order(&mut self, order: &Order) {
        let (id, expected) = (order.id, self.position + 1);
        self.position = order.position;
        self.require(
            order.position == expected,
            format_args!("position {expected} is missing: order {id} comes next"),
        );
        self.require(
            order.units_by_item().map(|(_, units)| units).sum::<i64>() == order.quantity,
            format_args!("order {id}: its lines don't sum to its quantity"),
        );
        if order.status == OrderStatus::Held {
            let noticed = self.event.next_expiry;
            self.require(
                noticed.is_some() && noticed <= order.expires_at,
                format_args!("order {id}: its hold would not expire on time"),
            );
        }
        for (sku, units) in order.units_by_item() {
            self.in_orders
                .add(sku, Counters::taken(order.status, units));
        }
    }

    pub fn entry(&mut self, entry: &Entry) {
        let (seq, expected) = (entry.seq, self.seq + 1);
        self.totals += Change::sum(&entry.changes);
        if seq != expected {
            self.report(format_args!("ledger entry {expected} is missing"));
        } else if self.totals != entry.totals {
            self.report(format_args!(
                "ledger entry {seq}: its moves don't lead from the entry before to its totals"
            ));
        }
        (self.seq, self.totals) = (seq, entry.totals);
        for change in &entry.changes {
            self.in_ledger.add(change.sku.as_ref(), change.moved);
        }
    }

    /// An order whose ledger entries don't sum to its held and confirmed units.
    pub fn order_unlike_its_entries(&mut self, id: OrderId) {
        self.report(format_args!(
            "order {id}: its status and quantity don't agree with its ledger entries"
        ));
    }

    /// A customer past every limit the event has had, named by an order so as to name no one.
    pub fn customer_past_limit(&mut self, first_position: i64, units: i64) {
        let limit = self.event.loosest_limit;
        self.report(format_args!(
            "the customer at position {first_position} has {units} units, past the limit of {limit}"
        ));
    }

    /// A row whose content this program could not have written.
    pub fn unreadable(&mut self, row: &str, cause: &dyn std::error::Error) {
        self.report(format_args!("{row} can't be read: {cause}"));
    }

    pub fn finish(mut self) -> Report {
        // Wrong counters come first, so that a long list of rows can't crowd them out.
        let in_rows = std::mem::take(&mut self.problems);
        let (event, position, seq) = (self.event.clone(), self.position, self.seq);
        self.require(
            position == event.last_position,
            format_args!(
                "orders end at position {position}, not at {}",
                event.last_position
            ),
        );
        self.require(
            seq == event.last_seq,
            format_args!("the ledger ends at entry {seq}, not at {}", event.last_seq),
        );
        self.compare("the event", None, event.counters);
        for item in std::mem::take(&mut self.items) {
            self.compare(
                &format!("item `{}`", item.sku),
                Some(&item.sku),
                item.counters,
            );
        }
        let mut unknown = std::mem::take(&mut self.in_ledger.0);
        unknown.append(&mut self.in_orders.0);
        for sku in unknown.into_keys().flatten() {
            self.report(format_args!("item `{sku}` is missing"));
        }
        self.problems.extend(in_rows);
        self.problems.truncate(limits::AUDIT_PROBLEMS);
        Report {
            ok: self.problems.is_empty(),
            problems: self.problems,
        }
    }

    fn compare(&mut self, name: &str, sku: Option<&Sku>, stored: Counters) {
        let (orders, ledger) = (self.in_orders.take(sku), self.in_ledger.take(sku));
        for (counter, stored, source, computed) in [
            ("held", stored.held, "orders", orders.held),
            ("confirmed", stored.confirmed, "orders", orders.confirmed),
            ("stock", stored.stock, "ledger entries", ledger.stock),
            (
                "remaining",
                stored.remaining,
                "ledger entries",
                ledger.remaining,
            ),
            ("held", stored.held, "ledger entries", ledger.held),
            (
                "confirmed",
                stored.confirmed,
                "ledger entries",
                ledger.confirmed,
            ),
        ] {
            self.require(
                stored == computed,
                format_args!(
                    "{name}: counter {counter} is {stored}, but the {source} sum to {computed}"
                ),
            );
        }
    }

    fn require(&mut self, holds: bool, problem: Arguments) {
        if !holds {
            self.report(problem);
        }
    }

    fn report(&mut self, problem: Arguments) {
        if self.problems.len() < limits::AUDIT_PROBLEMS {
            self.problems.push(problem.to_string());
        }
    }
}
