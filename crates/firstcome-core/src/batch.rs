//! What a batch reads and what it writes: the seam between the rules and a store.

use std::collections::HashMap;

use crate::order::units_by_item;
use crate::{
    Action, Adjustment, Command, Customer, Entry, Event, EventId, Item, Key, Line, Order, OrderId,
    Outcome, Sku, Time,
};

/// The rows that a batch's commands touch. Each list is sorted and has no repeats.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub order_keys: Vec<Key>,
    pub order_ids: Vec<OrderId>,
    pub adjustment_keys: Vec<Key>,
    /// Their units are needed only under a limit.
    pub customers: Vec<Customer>,
    /// An edit in the batch sets a limit, which the stored event may not have yet.
    pub sets_limit: bool,
    pub skus: Vec<Sku>,
    /// The whole event is an answer, so every item is needed.
    pub all_items: bool,
    /// The most units that the batch could take, per item.
    demand: HashMap<Option<Sku>, i64>,
}

impl Needs {
    pub fn of<'a>(commands: impl IntoIterator<Item = &'a Command>) -> Self {
        let mut needs = Self::default();
        for command in commands {
            needs.add(command);
        }
        distinct(&mut needs.order_keys);
        distinct(&mut needs.order_ids);
        distinct(&mut needs.adjustment_keys);
        distinct(&mut needs.customers);
        distinct(&mut needs.skus);
        needs
    }

    /// The same needs, with only the order keys and customers that `may_exist`.
    pub fn only(&self, may_exist: impl Fn(&str) -> bool) -> Self {
        let keys = (self.order_keys.iter()).filter(|key| may_exist(key.as_str()));
        let customers = (self.customers.iter()).filter(|customer| may_exist(customer.as_str()));
        Self {
            order_keys: keys.cloned().collect(),
            order_ids: self.order_ids.clone(),
            adjustment_keys: self.adjustment_keys.clone(),
            customers: customers.cloned().collect(),
            skus: self.skus.clone(),
            demand: self.demand.clone(),
            ..*self
        }
    }

    fn add(&mut self, command: &Command) {
        match command {
            Command::Place { order, key, .. } => {
                self.order_keys.extend(key.clone());
                self.add_skus(&order.lines);
                self.add_demand(&order.customer, &order.lines, order.units());
            }
            Command::Change(order, action) => {
                self.order_ids.push(order.id);
                self.add_skus(&order.lines);
                // A late payer takes units anew.
                if let Action::Confirm(_) = action {
                    self.add_demand(&order.customer, &order.lines, order.quantity);
                }
            }
            Command::Adjust { adjustment, key } => {
                self.adjustment_keys.extend(key.clone());
                self.all_items = true;
                let taken = (-adjustment.delta.get()).max(0);
                *self.demand.entry(adjustment.sku.clone()).or_default() += taken;
            }
            Command::Edit(edit) => {
                self.sets_limit |= edit.limit_per_customer.flatten().is_some();
                self.all_items = true;
            }
            Command::Delete => {}
        }
    }

    fn add_skus(&mut self, lines: &[Line]) {
        self.skus.extend(lines.iter().map(|line| line.sku.clone()));
    }

    fn add_demand(&mut self, customer: &Customer, lines: &[Line], quantity: i64) {
        self.customers.push(customer.clone());
        for (sku, units) in units_by_item(lines, quantity) {
            *self.demand.entry(sku.cloned()).or_default() += units;
        }
    }
}

fn distinct<T: Ord>(values: &mut Vec<T>) {
    values.sort_unstable();
    values.dedup();
}

/// What a store found for a batch's [`Needs`], all from one state of the event.
#[derive(Clone, Debug)]
pub struct Loaded {
    pub event: Event,
    pub clock: Time,
    pub items: HashMap<Sku, Item>,
    /// The orders named by key or id, and due holds.
    pub orders: HashMap<OrderId, Order>,
    /// Held and confirmed units. A customer with none is absent.
    pub customer_units: HashMap<Customer, i64>,
    pub adjustments: HashMap<Key, Adjustment>,
    /// No hold outside `orders` is due before this.
    pub next_expiry: Option<Time>,
}

impl Loaded {
    pub(crate) fn due_holds(&self) -> impl Iterator<Item = &Order> {
        let now = self.event.now(self.clock);
        self.orders.values().filter(move |order| order.is_due(now))
    }

    /// The items that due holds will return units to, and that aren't loaded yet.
    pub fn missing_skus(&self) -> Vec<Sku> {
        let lines = self.due_holds().flat_map(|order| &order.lines);
        let mut skus: Vec<Sku> = lines.map(|line| line.sku.clone()).collect();
        skus.retain(|sku| !self.items.contains_key(sku));
        distinct(&mut skus);
        skus
    }

    /// The items that may run short though holds outside `orders` have units of them. While such
    /// holds might be due, a refusal for lack of stock might be wrong.
    pub fn short_items(&self, needs: &Needs) -> Vec<Option<Sku>> {
        let mut freed: HashMap<Option<&Sku>, i64> = HashMap::new();
        for (sku, units) in self.due_holds().flat_map(Order::units_by_item) {
            *freed.entry(sku).or_default() += units;
        }
        let is_short = |sku: Option<&Sku>, demand: i64| {
            let counters = match sku {
                Some(sku) => self.items.get(sku).map(|item| item.counters),
                None => (self.event.item_count == 0).then_some(self.event.counters),
            };
            let freed = freed.get(&sku).copied().unwrap_or(0);
            counters.is_some_and(|has| demand > has.remaining + freed && has.held > freed)
        };
        (needs.demand.iter())
            .filter(|(sku, demand)| is_short(sku.as_ref(), **demand))
            .map(|(sku, _)| sku.clone())
            .collect()
    }
}

/// The result of [`decide`](crate::decide).
#[derive(Debug)]
pub struct Decision {
    /// One per command, in order. They hold only once `write` is committed.
    pub outcomes: Vec<Outcome>,
    /// `None`: the batch changes nothing.
    pub write: Option<Write>,
}

#[derive(Debug)]
pub enum Write {
    Save(Box<Changes>),
    Delete(EventId),
}

/// The rows to store, each as it is at the end of the batch.
#[derive(Debug)]
pub struct Changes {
    pub event: Event,
    pub items: Vec<Item>,
    pub placed: Vec<Order>,
    pub updated: Vec<Order>,
    pub adjustments: Vec<(Key, Adjustment)>,
    pub ledger: Vec<Entry>,
}
