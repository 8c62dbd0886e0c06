//! Who may have an order in a crowded event, so that a batch looks up only those.
//!
//! Nearly every key and customer in a rush is new, and finding that out in the indexes is a third
//! of the database's work for a sale, and all of it for a refusal. Orders are only ever appended,
//! and never get another key or customer. So a filter of those is exact about who has no order,
//! provided that it has the event's last one. Every load checks that, in its own snapshot.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use fastbloom::BloomFilter;
use firstcome_core::{Changes, Event, EventId, Key, Needs, OrderId};
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::connection::Fields;
use crate::script::{Script, Slot, values};
use crate::{Error, limits};

/// The [`Buyers`] of the few events that have had a crowd lately.
#[derive(Default)]
pub struct Crowds(Mutex<HashMap<EventId, Crowd>>);

struct Crowd {
    buyers: Arc<tokio::sync::Mutex<Buyers>>,
    used_at: Instant,
}

pub struct Buyers {
    /// The keys and customers of all orders up to `last`.
    filter: BloomFilter,
    last: Option<Mark>,
    /// The latest load found that `last` was the event's last order.
    is_current: bool,
    /// The event's last position, when it was last seen.
    latest: i64,
    /// Reading the orders that others place would cost more than the lookups that it spares.
    is_outpaced: bool,
}

/// The id tells an order from another at its position, in a restored database or a new event.
#[derive(Clone, Copy, PartialEq)]
struct Mark {
    position: i64,
    id: OrderId,
}

/// What the filter needs of a stored order. Unchecked, so that a damaged one stops no sale.
pub struct Buyer {
    mark: Mark,
    customer: Option<String>,
    key: Option<String>,
}

impl Crowds {
    /// `None` for a small batch, and while other events have all the places.
    pub fn buyers(&self, id: &EventId, needs: &Needs) -> Option<OwnedMutexGuard<Buyers>> {
        if needs.customers.len() < limits::CROWD {
            return None;
        }
        let mut crowds = self.0.lock().expect("no panic under this lock");
        if crowds.len() == limits::CROWDED_EVENTS && !crowds.contains_key(id) {
            let (oldest, crowd) = crowds.iter().min_by_key(|(_, crowd)| crowd.used_at)?;
            let idle = (crowd.used_at.elapsed() >= limits::CROWD_LINGER).then(|| oldest.clone())?;
            crowds.remove(&idle);
        }
        let crowd = crowds.entry(id.clone()).or_insert_with(|| Crowd {
            buyers: Arc::new(Buyers::new().into()),
            used_at: Instant::now(),
        });
        crowd.used_at = Instant::now();
        crowd.buyers.clone().try_lock_owned().ok()
    }
}

impl Buyers {
    fn new() -> Self {
        Self {
            filter: BloomFilter::with_num_bits(limits::FILTER_BITS).hashes(limits::FILTER_HASHES),
            last: None,
            is_current: true,
            latest: 0,
            is_outpaced: false,
        }
    }

    /// Whether the next load should read the news.
    pub fn keeps_up(&self) -> bool {
        !self.is_outpaced && self.latest <= limits::FILTER_ORDERS
    }

    /// The needs without the keys and customers that have no order, unless the filter is behind.
    pub fn narrow(&self, needs: &Needs) -> Option<Needs> {
        (self.is_current).then(|| needs.only(|name| self.filter.contains(name)))
    }

    /// The position at which the news begin: that of the last order that the filter has.
    pub fn position(&self) -> i64 {
        self.last.map_or(0, |last| last.position)
    }

    /// Takes in the event and the news that one load found. A load that read no news gives none.
    pub fn catch_up(&mut self, event: &Event, needs: &Needs, news: Option<Vec<Buyer>>) {
        let affordable = (needs.customers.len() * limits::NEWS_PER_BUYER) as i64;
        self.is_outpaced = event.last_position - self.latest > affordable;
        self.latest = event.last_position;
        self.is_current = false;
        let Some(news) = news else { return };
        if self.last.is_some() && self.last != news.first().map(|buyer| buyer.mark) {
            self.filter.clear();
            self.last = None;
            return;
        }
        for buyer in &news {
            self.add(buyer.mark, buyer.customer.as_deref(), buyer.key.as_deref());
        }
        self.is_current = self.position() == event.last_position;
    }

    /// Spares the next load from reading back what the same transaction has committed.
    pub fn record(&mut self, changes: &Changes) {
        self.latest = changes.event.last_position;
        if self.is_current {
            for order in &changes.placed {
                let (position, id) = (order.position, order.id);
                let key = order.key.as_ref().map(Key::as_str);
                self.add(Mark { position, id }, Some(order.customer.as_str()), key);
            }
        }
    }

    fn add(&mut self, mark: Mark, customer: Option<&str>, key: Option<&str>) {
        for name in customer.into_iter().chain(key) {
            self.filter.insert(name);
        }
        self.last = Some(mark);
    }
}

/// The orders from `position` on.
pub fn select_news(script: &mut Script, id: &EventId, position: i64) -> Slot {
    script.push(
        "SELECT position, id, customer, idempotency_key FROM firstcome_orders \
         WHERE event_id = ?1 AND position >= ?2 AND quantity > 0 ORDER BY position LIMIT ?3",
        &values![id, position, limits::NEWS_PER_LOAD],
    )
}

impl Buyer {
    pub fn read(row: &mut Fields) -> Result<Self, Error> {
        Ok(Self {
            mark: Mark {
                position: row.int()?,
                id: row.id()?,
            },
            customer: row.optional_text()?,
            key: row.optional_text()?,
        })
    }
}
