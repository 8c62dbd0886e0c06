//! An event kept in memory. Like a store, it loads only what a batch says that it needs.

use std::collections::HashMap;

use firstcome_core::*;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// 2027-01-04T01:00:00Z.
const START: i64 = 1_799_024_400_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Sale {
    pub event: Event,
    clock: Time,
    items: HashMap<Sku, Item>,
    pub orders: HashMap<OrderId, Order>,
    adjustments: HashMap<Key, Adjustment>,
    pub ledger: Vec<Entry>,
    deleted: bool,
}

pub fn parse<T: DeserializeOwned>(json: &Value) -> T {
    serde_json::from_str(&json.to_string()).unwrap()
}

pub fn place(order: Value, key: Option<&str>) -> Command {
    let key = key.map(|key| key.parse().unwrap());
    Command::Place {
        order: parse(&order),
        key,
        random: 7,
    }
}

pub fn change(order: &Order, action: &str, body: &Value) -> Command {
    let action = match action {
        "confirm" => Action::Confirm(parse(body)),
        "cancel" => Action::Cancel(parse(body)),
        _ => Action::Extend(parse(body)),
    };
    Command::Change(order.clone().into(), action)
}

pub fn code(outcome: &Outcome) -> &'static str {
    outcome.as_ref().map_or_else(Refusal::code, |_| "ok")
}

impl Sale {
    pub fn new(mut settings: Value) -> Self {
        settings["id"] = json!("drop");
        let clock = Time::from_micros(START);
        let created = Event::create(&parse(&settings), clock);
        let mut sale = Self {
            event: created.event.clone(),
            clock,
            items: HashMap::new(),
            orders: HashMap::new(),
            adjustments: HashMap::new(),
            ledger: Vec::new(),
            deleted: false,
        };
        sale.save(created);
        sale
    }

    pub fn pass_micros(&mut self, micros: i64) {
        self.clock = Time::from_micros(self.clock.micros() + micros);
    }

    pub fn pass_seconds(&mut self, seconds: i64) {
        self.pass_micros(seconds * 1_000_000);
    }

    pub fn run(&mut self, command: Command) -> Outcome {
        self.batch(&[command]).remove(0)
    }

    pub fn order(&mut self, command: Command) -> Order {
        match self.run(command) {
            Ok(Answer::Order { order, .. }) => order,
            other => panic!("expected an order, got {other:?}"),
        }
    }

    pub fn edit(&mut self, edit: Value) {
        self.run(Command::Edit(parse(&edit))).unwrap();
    }

    /// Stock, remaining, held and confirmed.
    pub fn counters(&self) -> [i64; 4] {
        let Counters {
            stock,
            remaining,
            held,
            confirmed,
        } = self.event.counters;
        [stock, remaining, held, confirmed]
    }

    pub fn batch(&mut self, commands: &[Command]) -> Vec<Outcome> {
        let loaded = (!self.deleted).then(|| self.load(&Needs::of(commands)));
        let Decision { outcomes, write } = decide(loaded, commands);
        match write {
            Some(Write::Save(changes)) => self.save(*changes),
            Some(Write::Delete(_)) => self.deleted = true,
            None => {}
        }
        outcomes
    }

    pub fn audit(&self) -> Vec<String> {
        let mut audit = Audit::new(self.event.clone(), self.items.values().cloned().collect());
        let mut orders: Vec<&Order> = self.orders.values().collect();
        orders.sort_by_key(|order| order.position);
        orders.into_iter().for_each(|order| audit.order(order));
        self.ledger.iter().for_each(|entry| audit.entry(entry));
        audit.finish().problems
    }

    fn load(&self, needs: &Needs) -> Loaded {
        let now = Some(self.event.now(self.clock));
        let is_held = |order: &Order| order.status == OrderStatus::Held;
        let mut orders = self.orders.clone();
        orders.retain(|id, order| {
            needs.order_ids.contains(id)
                || order
                    .key
                    .as_ref()
                    .is_some_and(|key| needs.order_keys.contains(key))
                || is_held(order) && order.expires_at <= now
        });
        let mut customer_units = HashMap::new();
        for order in self
            .orders
            .values()
            .filter(|it| needs.customers.contains(&it.customer))
        {
            if is_held(order) || order.status == OrderStatus::Confirmed {
                *customer_units.entry(order.customer.clone()).or_default() += order.quantity;
            }
        }
        let holds = self
            .orders
            .values()
            .filter(|order| is_held(order) && order.expires_at > now);
        let mut loaded = Loaded {
            event: self.event.clone(),
            clock: self.clock,
            items: self.items.clone(),
            orders,
            customer_units,
            adjustments: self.adjustments.clone(),
            next_expiry: holds.filter_map(|order| order.expires_at).min(),
        };
        loaded
            .adjustments
            .retain(|key, _| needs.adjustment_keys.contains(key));
        loaded
            .items
            .retain(|sku, _| needs.all_items || needs.skus.contains(sku));
        for sku in loaded.missing_skus() {
            loaded.items.insert(sku.clone(), self.items[&sku].clone());
        }
        loaded
    }

    fn save(&mut self, changes: Changes) {
        self.event = changes.event;
        self.items.extend(
            changes
                .items
                .into_iter()
                .map(|item| (item.sku.clone(), item)),
        );
        let orders = changes.placed.into_iter().chain(changes.updated);
        self.orders.extend(orders.map(|order| (order.id, order)));
        self.adjustments.extend(changes.adjustments);
        self.ledger.extend(changes.ledger);
    }
}
