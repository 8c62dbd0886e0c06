//! The state that a batch works on. Units move only through here, so each move is in the ledger.

use std::collections::{BTreeSet, HashMap};

use crate::{
    Adjustment, Change, Changes, Counters, Customer, CustomerLimit, Entry, EntryType, Event,
    EventView, Item, Key, Loaded, Order, OrderId, OrderStatus, Refusal, Sku, Text, Time, Write,
};

pub struct Books {
    pub event: Event,
    pub now: Time,
    pub deleted: bool,
    stored_event: Event,
    items: HashMap<Sku, Item>,
    orders: HashMap<OrderId, Order>,
    order_by_key: HashMap<Key, OrderId>,
    customer_units: HashMap<Customer, i64>,
    adjustments: HashMap<Key, Adjustment>,
    changed_items: BTreeSet<Sku>,
    changed_orders: Vec<OrderId>,
    new_adjustments: Vec<(Key, Adjustment)>,
    ledger: Vec<Entry>,
}

/// Where the units that an order lets go of end up.
#[derive(Clone, Copy)]
pub enum Freed {
    OnSale,
    WrittenOff,
}

impl Books {
    pub fn open(loaded: Loaded) -> Self {
        let order_by_key = (loaded.orders.values())
            .filter_map(|order| Some((order.key.clone()?, order.id)))
            .collect();
        Self {
            event: Event {
                next_expiry: loaded.next_expiry,
                ..loaded.event.clone()
            },
            now: loaded.event.now(loaded.clock),
            deleted: false,
            stored_event: loaded.event,
            items: loaded.items,
            orders: loaded.orders,
            order_by_key,
            customer_units: loaded.customer_units,
            adjustments: loaded.adjustments,
            changed_items: BTreeSet::new(),
            changed_orders: Vec::new(),
            new_adjustments: Vec::new(),
            ledger: Vec::new(),
        }
    }

    pub fn order(&self, id: OrderId) -> Option<&Order> {
        self.orders.get(&id)
    }

    pub fn order_with_key(&self, key: &Key) -> Option<&Order> {
        self.order(*self.order_by_key.get(key)?)
    }

    pub fn due_holds(&self) -> Vec<Order> {
        let due = self.orders.values().filter(|order| order.is_due(self.now));
        due.cloned().collect()
    }

    pub fn adjustment_with_key(&self, key: &Key) -> Option<&Adjustment> {
        self.adjustments.get(key)
    }

    /// The counters of an item, where `None` is the one item of an event without `items`.
    pub fn counters(&self, sku: Option<&Sku>) -> Result<Counters, Refusal> {
        let Some(sku) = sku else {
            return Ok(self.event.counters);
        };
        let item = self.items.get(sku);
        item.map(|item| item.counters)
            .ok_or_else(|| Refusal::UnknownSku(sku.clone()))
    }

    pub fn units_of(&self, customer: &Customer) -> i64 {
        self.customer_units.get(customer).copied().unwrap_or(0)
    }

    pub fn view(&self) -> EventView {
        let items = self.items.values().cloned().collect();
        self.event.view(items, self.now)
    }

    /// Keeps a change to an order that moves no units.
    pub fn keep(&mut self, order: &Order) {
        if let Some(key) = &order.key {
            self.order_by_key.insert(key.clone(), order.id);
        }
        self.changed_orders.push(order.id);
        self.orders.insert(order.id, order.clone());
    }

    /// Keeps a new or changed order, and moves its units to match its status.
    pub fn book(&mut self, order: &Order, kind: EntryType, freed: Freed) {
        let before = self.order(order.id).map(|stored| stored.status);
        let changes = (order.units_by_item())
            .map(|(sku, units)| Change::new(sku, moved(before, order.status, units, freed)))
            .collect();
        let sum = self.record(kind, Some(order.id), changes, None);

        let granted = sum.held + sum.confirmed;
        *self
            .customer_units
            .entry(order.customer.clone())
            .or_default() += granted;
        if granted > 0 {
            let limit = self.event.settings.limit_per_customer;
            let limit = limit.map_or(i64::MAX, CustomerLimit::get);
            self.event.loosest_limit = self.event.loosest_limit.max(limit);
        }
        if order.status == OrderStatus::Held {
            let known = self.event.next_expiry.into_iter();
            self.event.next_expiry = known.chain(order.expires_at).min();
        }
        self.keep(order);
    }

    pub fn book_adjustment(&mut self, adjustment: &Adjustment, key: Option<&Key>) {
        let moved = Counters::on_sale(adjustment.delta.get());
        let changes = vec![Change::new(adjustment.sku.as_ref(), moved)];
        let reason = adjustment.reason.clone();
        self.record(EntryType::StockAdjusted, None, changes, reason);
        if let Some(key) = key {
            self.adjustments.insert(key.clone(), adjustment.clone());
            self.new_adjustments.push((key.clone(), adjustment.clone()));
        }
    }

    /// Applies the changes to the counters, appends them to the ledger, and returns their sum.
    fn record(
        &mut self,
        kind: EntryType,
        order: Option<OrderId>,
        changes: Vec<Change>,
        reason: Option<Text>,
    ) -> Counters {
        for change in &changes {
            if let Some(sku) = &change.sku {
                let item = self.items.get_mut(sku);
                item.expect("a batch loads every item it moves").counters += change.moved;
                self.changed_items.insert(sku.clone());
            }
        }
        let sum = Change::sum(&changes);
        self.event.counters += sum;
        self.event.last_seq += 1;
        self.ledger.push(Entry {
            seq: self.event.last_seq,
            at: self.now,
            kind,
            order,
            changes,
            reason,
            totals: self.event.counters,
        });
        sum
    }

    pub fn close(mut self) -> Option<Write> {
        if self.deleted {
            return Some(Write::Delete(self.event.id));
        }
        if self.event == self.stored_event && self.changed_orders.is_empty() {
            return None;
        }
        let (placed, updated) = (self.changed_orders.iter())
            .filter_map(|id| self.orders.remove(id))
            .partition(|order| order.position > self.stored_event.last_position);
        let items = (self.changed_items.iter())
            .filter_map(|sku| self.items.remove(sku))
            .collect();
        Some(Write::Save(Box::new(Changes {
            event: Event {
                decided_at: self.now,
                ..self.event
            },
            items,
            placed,
            updated,
            adjustments: self.new_adjustments,
            ledger: self.ledger,
        })))
    }
}

/// How an item's counters move when an order for `units` of it changes status.
fn moved(before: Option<OrderStatus>, after: OrderStatus, units: i64, freed: Freed) -> Counters {
    let mut taken = Counters::taken(after, units);
    if let Some(before) = before {
        taken += Counters::taken(before, -units);
    }
    match freed {
        Freed::OnSale => Counters::new(-taken.stock, taken.held, taken.confirmed),
        Freed::WrittenOff => taken,
    }
}
