//! The append-only record of every move of stock. It names orders, never customers.

use std::str::FromStr;

use serde::{Serialize, Serializer};
use utoipa::ToSchema;

use crate::{Counters, Invalid, OrderId, Sku, Text, Time};

/// One step of the sale. An event's entries sum to its counters.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[schema(as = LedgerEntry)]
pub struct Entry {
    /// From 1, with no gap.
    pub seq: i64,
    pub at: Time,
    /// `event.created`, `stock.adjusted`, `order.held`, `order.confirmed`, `order.extended`,
    /// `order.expired` or `order.cancelled`. Expect more.
    #[serde(rename = "type")]
    #[schema(value_type = String)]
    pub kind: EntryType,
    pub order: Option<OrderId>,
    pub changes: Vec<Change>,
    /// An adjustment's reason.
    pub reason: Option<Text>,
    /// The event's counters after this entry, so that a chart can sample instead of summing.
    #[serde(skip)]
    pub totals: Counters,
}

/// The signed moves of one item. `sku` is null in an event without items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Change {
    pub sku: Option<Sku>,
    #[serde(flatten)]
    #[schema(inline)]
    pub moved: Counters,
}

/// The event's counters just after one ledger entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Point {
    pub seq: i64,
    pub at: Time,
    #[serde(flatten)]
    #[schema(inline)]
    pub counters: Counters,
}

impl Change {
    pub fn new(sku: Option<&Sku>, moved: Counters) -> Self {
        let sku = sku.cloned();
        Self { sku, moved }
    }

    pub fn sum(changes: &[Self]) -> Counters {
        let mut sum = Counters::default();
        for change in changes {
            sum += change.moved;
        }
        sum
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryType {
    EventCreated,
    StockAdjusted,
    OrderHeld,
    OrderConfirmed,
    OrderExtended,
    OrderExpired,
    OrderCancelled,
}

impl EntryType {
    const ALL: [Self; 7] = [
        Self::EventCreated,
        Self::StockAdjusted,
        Self::OrderHeld,
        Self::OrderConfirmed,
        Self::OrderExtended,
        Self::OrderExpired,
        Self::OrderCancelled,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::EventCreated => "event.created",
            Self::StockAdjusted => "stock.adjusted",
            Self::OrderHeld => "order.held",
            Self::OrderConfirmed => "order.confirmed",
            Self::OrderExtended => "order.extended",
            Self::OrderExpired => "order.expired",
            Self::OrderCancelled => "order.cancelled",
        }
    }
}

impl FromStr for EntryType {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        Self::ALL
            .into_iter()
            .find(|kind| kind.as_str() == text)
            .ok_or_else(|| Invalid::new("should be a ledger entry's type"))
    }
}

impl Serialize for EntryType {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}
