//! An event: as stored, and as shown.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Change, Changes, Counters, CustomerLimit, Entry, EntryType, EventId, Invalid, NewEvent,
    Seconds, Sku, Text, Time, limits,
};

/// An event's row. Its items are loaded apart, as far as they are needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub id: EventId,
    pub settings: Settings,
    /// With items, their sums.
    pub counters: Counters,
    pub item_count: i64,
    pub rehearsal: bool,
    pub created_at: Time,
    /// See [`NewEvent::fingerprint`].
    pub fingerprint: String,
    /// The time of the last write, which keeps time from going back within the event.
    pub decided_at: Time,
    pub last_position: i64,
    pub last_seq: i64,
    /// No hold is due before this, so a batch needn't look for one. `None`: there are no holds.
    pub next_expiry: Option<Time>,
    /// The highest limit under which units were granted. The audit checks customers against it,
    /// since lowering a limit takes nothing back.
    pub loosest_limit: i64,
}

/// What an edit can change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub name: Option<Text>,
    pub paused: bool,
    pub opens_at: Option<Time>,
    pub closes_at: Option<Time>,
    pub limit_per_customer: Option<CustomerLimit>,
    pub hold_seconds: Option<Seconds>,
    pub max_hold_seconds: Option<Seconds>,
}

/// One size, colour or seat class of an event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Item {
    /// Its place in the list that the event was created with.
    #[serde(skip)]
    pub ordinal: i64,
    pub sku: Sku,
    #[serde(flatten)]
    #[schema(inline)]
    pub counters: Counters,
}

/// The first that holds, in this order. `ALL_HELD`: nothing remains, but held units may come back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum EventStatus {
    Closed,
    Paused,
    Scheduled,
    Active,
    AllHeld,
    SoldOut,
}

/// A sale. With items, its counters are their sums.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = Event)]
pub struct EventView {
    pub id: EventId,
    pub name: Option<Text>,
    pub status: EventStatus,
    #[serde(flatten)]
    #[schema(inline)]
    pub counters: Counters,
    pub items: Vec<Item>,
    pub limit_per_customer: Option<CustomerLimit>,
    pub opens_at: Option<Time>,
    pub closes_at: Option<Time>,
    pub hold_seconds: Option<Seconds>,
    pub max_hold_seconds: Option<Seconds>,
    pub paused: bool,
    pub rehearsal: bool,
    pub created_at: Time,
}

impl Settings {
    pub(crate) fn check(&self) -> Result<(), Invalid> {
        if let (Some(opens), Some(closes)) = (self.opens_at, self.closes_at)
            && closes <= opens
        {
            return Err(Invalid::new("closes_at: should be after `opens_at`"));
        }
        if let (Some(hold), Some(max_hold)) = (self.hold_seconds, self.max_hold_seconds)
            && max_hold < hold
        {
            return Err(Invalid::new(
                "max_hold_seconds: should be at least `hold_seconds`",
            ));
        }
        Ok(())
    }

    pub(crate) fn longest_hold(&self) -> Seconds {
        let default = Seconds(limits::DEFAULT_MAX_HOLD_SECONDS);
        self.max_hold_seconds
            .unwrap_or(self.hold_seconds.map_or(default, |hold| hold.max(default)))
    }
}

impl Event {
    /// The rows that a new event begins with.
    pub fn create(new: &NewEvent, now: Time) -> Changes {
        let items: Vec<Item> = (0..)
            .zip(&new.items)
            .map(|(ordinal, item)| Item {
                ordinal,
                sku: item.sku.clone(),
                counters: Counters::on_sale(item.stock.get()),
            })
            .collect();
        let changes: Vec<Change> = match new.stock {
            Some(stock) => vec![Change::new(None, Counters::on_sale(stock.get()))],
            None => items
                .iter()
                .map(|item| Change::new(Some(&item.sku), item.counters))
                .collect(),
        };
        let counters = Change::sum(&changes);
        let first_entry = Entry {
            seq: 1,
            at: now,
            kind: EntryType::EventCreated,
            order: None,
            changes,
            reason: None,
            totals: counters,
        };
        let event = Self {
            id: new.id.clone(),
            settings: new.settings(),
            counters,
            item_count: items.len() as i64,
            rehearsal: new.rehearsal,
            created_at: now,
            fingerprint: new.fingerprint(),
            decided_at: now,
            last_position: 0,
            last_seq: first_entry.seq,
            next_expiry: None,
            loosest_limit: 0,
        };
        Changes {
            event,
            items,
            placed: Vec::new(),
            updated: Vec::new(),
            adjustments: Vec::new(),
            ledger: vec![first_entry],
        }
    }

    /// The event's time when the database's clock reads `clock`.
    pub fn now(&self, clock: Time) -> Time {
        clock.max(self.decided_at)
    }

    pub fn may_have_due_holds(&self, clock: Time) -> bool {
        self.next_expiry.is_some_and(|at| at <= self.now(clock))
    }

    pub fn status(&self, clock: Time) -> EventStatus {
        let now = self.now(clock);
        if self.settings.closes_at.is_some_and(|at| now >= at) {
            EventStatus::Closed
        } else if self.settings.paused {
            EventStatus::Paused
        } else if self.settings.opens_at.is_some_and(|at| now < at) {
            EventStatus::Scheduled
        } else if self.counters.remaining > 0 {
            EventStatus::Active
        } else if self.counters.held > 0 {
            EventStatus::AllHeld
        } else {
            EventStatus::SoldOut
        }
    }

    pub fn view(&self, mut items: Vec<Item>, clock: Time) -> EventView {
        let settings = &self.settings;
        items.sort_unstable_by_key(|item| item.ordinal);
        EventView {
            id: self.id.clone(),
            name: settings.name.clone(),
            status: self.status(clock),
            counters: self.counters,
            items,
            limit_per_customer: settings.limit_per_customer,
            opens_at: settings.opens_at,
            closes_at: settings.closes_at,
            hold_seconds: settings.hold_seconds,
            max_hold_seconds: (settings.hold_seconds.or(settings.max_hold_seconds))
                .map(|_| settings.longest_hold()),
            paused: settings.paused,
            rehearsal: self.rehearsal,
            created_at: self.created_at,
        }
    }
}
