//! Random commands and clock steps, through the real engine and stores and through a model that
//! takes one command at a time and recounts everything from its orders.

use std::collections::HashMap;

use firstcome_core::{Action, Answer, Command, EventId, Order};
use firstcome_engine::{Engine, Error};
use firstcome_store::Store;
use futures_util::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use testbed::{DEADLINE, Database, Kind, on_every_database};

on_every_database!(the_engine_agrees_with_a_simple_model);

const SKUS: [&str; 2] = ["S", "M"];
const HOLD_SECONDS: i64 = 10;
const LONGEST_HOLD: i64 = 25;
/// The event's clock is set this far ahead, so that only the test moves it.
const START_SECONDS: i64 = 5_000_000_000;

#[derive(Clone, Copy, Debug)]
enum Request {
    Place {
        customer: u8,
        units: [i64; 2],
        key: Option<u8>,
    },
    Confirm {
        order: usize,
        reference: Option<u8>,
        only_if_held: bool,
    },
    Cancel {
        order: usize,
        restock: bool,
        only_if_held: bool,
    },
    Extend {
        order: usize,
        seconds: i64,
    },
    Adjust {
        item: usize,
        delta: i64,
    },
    Limit(Option<i64>),
    Pause(bool),
}

struct Booking {
    customer: u8,
    units: [i64; 2],
    status: &'static str,
    reference: Option<u8>,
    placed: i64,
    until: i64,
}

#[derive(Default)]
struct Model {
    now: i64,
    stock: [i64; 2],
    limit: Option<i64>,
    paused: bool,
    orders: Vec<Booking>,
    keys: HashMap<u8, usize>,
}

impl Model {
    fn units(&self, item: usize, status: &str) -> i64 {
        self.orders
            .iter()
            .filter(|it| it.status == status)
            .map(|it| it.units[item])
            .sum()
    }

    fn remaining(&self, item: usize) -> i64 {
        self.stock[item] - self.units(item, "HELD") - self.units(item, "CONFIRMED")
    }

    fn can_take(&self, customer: u8, units: [i64; 2]) -> Result<(), &'static str> {
        let theirs = self
            .orders
            .iter()
            .filter(|it| it.customer == customer && ["HELD", "CONFIRMED"].contains(&it.status));
        let total: i64 = theirs.flat_map(|it| it.units).chain(units).sum();
        match (0..2).find(|&item| units[item] > self.remaining(item)) {
            _ if self.limit.is_some_and(|limit| total > limit) => Err("limit_reached"),
            Some(item) if self.remaining(item) > 0 => Err("insufficient_stock"),
            Some(item) if self.units(item, "HELD") > 0 => Err("all_held"),
            Some(_) => Err("sold_out"),
            None => Ok(()),
        }
    }

    /// The index of the order that is the answer, if one is.
    fn apply(&mut self, request: Request) -> Result<Option<usize>, &'static str> {
        for order in self
            .orders
            .iter_mut()
            .filter(|it| it.status == "HELD" && it.until <= self.now)
        {
            order.status = "EXPIRED";
        }
        match request {
            Request::Place {
                customer,
                units,
                key,
            } => return self.place(customer, units, key).map(Some),
            Request::Confirm { order, .. }
            | Request::Cancel { order, .. }
            | Request::Extend { order, .. } => {
                return self.change(order, request).map(|()| Some(order));
            }
            Request::Adjust { item, delta } if self.remaining(item) + delta < 0 => {
                return Err("insufficient_stock");
            }
            Request::Adjust { item, delta } => self.stock[item] += delta,
            Request::Limit(limit) => self.limit = limit,
            Request::Pause(paused) => self.paused = paused,
        }
        Ok(None)
    }

    fn place(
        &mut self,
        customer: u8,
        units: [i64; 2],
        key: Option<u8>,
    ) -> Result<usize, &'static str> {
        if let Some(&first) = key.and_then(|key| self.keys.get(&key)) {
            let is_same =
                (self.orders[first].customer, self.orders[first].units) == (customer, units);
            return is_same.then_some(first).ok_or("key_reused");
        }
        if self.paused {
            return Err("paused");
        }
        self.can_take(customer, units)?;
        self.keys.extend(key.map(|key| (key, self.orders.len())));
        let (placed, until) = (self.now, self.now + HOLD_SECONDS);
        self.orders.push(Booking {
            customer,
            units,
            status: "HELD",
            reference: None,
            placed,
            until,
        });
        Ok(self.orders.len() - 1)
    }

    fn change(&mut self, index: usize, request: Request) -> Result<(), &'static str> {
        let is_free = self
            .can_take(self.orders[index].customer, self.orders[index].units)
            .is_ok();
        let order = &mut self.orders[index];
        match (order.status, request) {
            ("CANCELLED", Request::Cancel { .. }) => {}
            ("CANCELLED", _) => return Err("order_cancelled"),
            (
                "CONFIRMED",
                Request::Extend { .. }
                | Request::Cancel {
                    only_if_held: true, ..
                },
            ) => return Err("order_confirmed"),
            ("EXPIRED", Request::Extend { .. }) => return Err("hold_expired"),
            ("EXPIRED", Request::Confirm { only_if_held, .. }) if only_if_held || !is_free => {
                return Err("hold_expired");
            }
            (
                _,
                Request::Confirm {
                    reference: Some(new),
                    ..
                },
            ) if order.reference.is_some_and(|old| old != new) => {
                return Err("reference_mismatch");
            }
            (_, Request::Confirm { reference, .. }) => {
                (order.status, order.reference) = ("CONFIRMED", order.reference.or(reference))
            }
            (status, Request::Cancel { restock, .. }) => {
                order.status = "CANCELLED";
                if !restock && status != "EXPIRED" {
                    self.stock = [0, 1].map(|item| self.stock[item] - order.units[item]);
                }
            }
            (_, Request::Extend { seconds, .. }) => {
                order.until = (self.now + seconds).clamp(order.until, order.placed + LONGEST_HOLD)
            }
            _ => unreachable!("not a change of an order"),
        }
        Ok(())
    }
}

fn random_request(random: &mut fastrand::Rng, orders: usize) -> Request {
    let order = orders.saturating_sub(1 + random.usize(..6));
    let only_if_held = random.u8(..4) == 0;
    match random.u8(..20) {
        0..=3 if orders > 0 => Request::Confirm {
            order,
            reference: random.bool().then(|| random.u8(..2)),
            only_if_held,
        },
        4..=6 if orders > 0 => Request::Cancel {
            order,
            restock: random.u8(..4) > 0,
            only_if_held,
        },
        7..=8 if orders > 0 => Request::Extend {
            order,
            seconds: random.i64(1..30),
        },
        9 => Request::Adjust {
            item: random.usize(..2),
            delta: [-2, 1, 3][random.usize(..3)],
        },
        10 => Request::Limit(random.bool().then(|| random.i64(1..6))),
        11 => Request::Pause(random.u8(..4) == 0),
        _ => Request::Place {
            customer: random.u8(..5),
            units: [[1, 0], [0, 1], [2, 1]][random.usize(..3)],
            key: random.bool().then(|| random.u8(..20)),
        },
    }
}

fn parse<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_str(&json.to_string()).unwrap()
}

fn command(request: Request, orders: &[Order]) -> Command {
    let change = |order: usize, action| Command::Change(orders[order].clone().into(), action);
    match request {
        Request::Place {
            customer,
            units,
            key,
        } => {
            let lines = (0..2)
                .filter(|&item| units[item] > 0)
                .map(|item| json!({"sku": SKUS[item], "quantity": units[item]}));
            let order = parse(json!({"customer": customer, "lines": lines.collect::<Vec<_>>()}));
            Command::Place {
                order,
                key: parse(json!(key)),
                random: fastrand::u64(..),
            }
        }
        Request::Confirm {
            order,
            reference,
            only_if_held,
        } => change(
            order,
            Action::Confirm(parse(
                json!({"reference": reference, "only_if_held": only_if_held}),
            )),
        ),
        Request::Cancel {
            order,
            restock,
            only_if_held,
        } => change(
            order,
            Action::Cancel(parse(
                json!({"restock": restock, "only_if_held": only_if_held}),
            )),
        ),
        Request::Extend { order, seconds } => {
            change(order, Action::Extend(parse(json!({"seconds": seconds}))))
        }
        Request::Adjust { item, delta } => Command::Adjust {
            adjustment: parse(json!({"sku": SKUS[item], "delta": delta})),
            key: None,
        },
        Request::Limit(limit) => Command::Edit(parse(json!({"limit_per_customer": limit}))),
        Request::Pause(paused) => Command::Edit(parse(json!({"paused": paused}))),
    }
}

async fn the_engine_agrees_with_a_simple_model(kind: Kind) {
    let database = Database::fresh(kind).await;
    let store = Store::open(&database.url(), Default::default())
        .await
        .unwrap();
    let options = firstcome_engine::Options {
        lock_wait: DEADLINE,
        ..Default::default()
    };
    let engine = Engine::start(store, options).await;
    for seed in 0..6 {
        run_sale(&engine, &database, seed).await;
    }
}

async fn run_sale(engine: &Engine, database: &Database, seed: u64) {
    let id: EventId = parse(json!(seed));
    let items = SKUS.map(|sku| json!({"sku": sku, "stock": 8}));
    let event = json!({"id": id, "items": items, "hold_seconds": HOLD_SECONDS, "max_hold_seconds": LONGEST_HOLD});
    engine.create(&parse(event)).await.unwrap();
    let mut model = Model {
        now: START_SECONDS,
        stock: [8; 2],
        ..Model::default()
    };
    let (mut random, mut orders) = (fastrand::Rng::with_seed(seed), Vec::new());

    for round in 0..30 {
        if round % 3 == 0 {
            model.now += random.i64(1..12);
            database
                .execute(&format!(
                    "UPDATE firstcome_events SET decided_at = {}000000 WHERE id = '{id}'",
                    model.now
                ))
                .await;
        }
        // Each is queued at its first poll, so they arrive in this order, in whatever batches.
        let requests: Vec<_> = (0..random.usize(1..12))
            .map(|_| random_request(&mut random, orders.len()))
            .collect();
        let outcomes = join_all(
            requests
                .iter()
                .map(|it| engine.submit(id.clone(), command(*it, &orders))),
        )
        .await;

        for (request, outcome) in requests.into_iter().zip(outcomes) {
            let expected = model
                .apply(request)
                .map(|order| order.map(|index| (index + 1, model.orders[index].status)));
            let found = outcome
                .as_ref()
                .map_err(Error::code)
                .map(|answer| match answer {
                    Answer::Order { order, .. } => {
                        Some((order.position as usize, order.status.as_str()))
                    }
                    _ => None,
                });
            assert_eq!(found, expected, "seed {seed}, round {round}: {request:?}");
            if let Ok(Answer::Order { order, .. }) = outcome
                && order.position as usize > orders.len()
            {
                orders.push(order);
            }
        }
    }

    let store = engine.store();
    let ledger = store.ledger(&id, 0, 1_000).await.unwrap().unwrap().rows;
    for (index, item) in store
        .event(&id)
        .await
        .unwrap()
        .unwrap()
        .items
        .into_iter()
        .enumerate()
    {
        let expected = firstcome_core::Counters::new(
            model.remaining(index),
            model.units(index, "HELD"),
            model.units(index, "CONFIRMED"),
        );
        let changes = ledger
            .iter()
            .flat_map(|entry| entry.changes.clone())
            .filter(|it| it.sku.as_ref() == Some(&item.sku));
        assert_eq!(item.counters, expected, "seed {seed}");
        assert_eq!(
            firstcome_core::Change::sum(&changes.collect::<Vec<_>>()),
            expected,
            "seed {seed}"
        );
    }
    assert_eq!(
        store.audit(&id).await.unwrap().unwrap().problems,
        [""; 0],
        "seed {seed}"
    );
}
