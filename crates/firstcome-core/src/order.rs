//! An order and its id.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::SchemaFormat;
use uuid::Uuid;

use crate::input::schema;
use crate::{Customer, EventId, Invalid, Key, Quantity, Sku, Text, Time};

/// Units granted to a customer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Order {
    pub id: OrderId,
    pub event: EventId,
    /// May one day be null, for a customer who was erased.
    #[schema(value_type = Option<Customer>)]
    pub customer: Customer,
    /// Counts the event's orders from 1, with no gap, as they were decided.
    pub position: i64,
    pub status: OrderStatus,
    /// Units over all lines.
    pub quantity: i64,
    /// Empty when the event has no items.
    pub lines: Vec<Line>,
    pub key: Option<Key>,
    pub reference: Option<Text>,
    pub created_at: Time,
    /// Null once the order is confirmed or cancelled.
    pub expires_at: Option<Time>,
}

/// Units of one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, ToSchema)]
pub struct Line {
    pub sku: Sku,
    pub quantity: Quantity,
}

impl Order {
    /// Units per item, where `None` is the one item of an event that has no `items`.
    pub fn units_by_item(&self) -> impl Iterator<Item = (Option<&Sku>, i64)> {
        units_by_item(&self.lines, self.quantity)
    }

    pub(crate) fn is_due(&self, now: Time) -> bool {
        self.status == OrderStatus::Held && self.expires_at.is_some_and(|at| at <= now)
    }
}

pub(crate) fn units_by_item(
    lines: &[Line],
    quantity: i64,
) -> impl Iterator<Item = (Option<&Sku>, i64)> {
    let whole = lines.is_empty().then_some((None, quantity));
    lines
        .iter()
        .map(|line| (Some(&line.sku), line.quantity.get()))
        .chain(whole)
}

/// Where an order is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum OrderStatus {
    Held,
    Confirmed,
    Expired,
    Cancelled,
}

impl OrderStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Held => "HELD",
            Self::Confirmed => "CONFIRMED",
            Self::Expired => "EXPIRED",
            Self::Cancelled => "CANCELLED",
        }
    }
}

impl FromStr for OrderStatus {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        [Self::Held, Self::Confirmed, Self::Expired, Self::Cancelled]
            .into_iter()
            .find(|status| status.as_str().eq_ignore_ascii_case(text))
            .ok_or_else(|| Invalid::new("should be HELD, CONFIRMED, EXPIRED or CANCELLED"))
    }
}

/// A version 7 UUID that sorts as the orders were decided, whatever the nodes' clocks say.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct OrderId(pub Uuid);

impl OrderId {
    const POSITION_BITS: u32 = 22;
    const RANDOM_BITS: u32 = 40;

    /// 48 bits of milliseconds, 12 of microseconds, the position's low bits, then random ones.
    pub(crate) fn new(at: Time, position: i64, random: u64) -> Self {
        let low = |value: u64, bits: u32| value & ((1 << bits) - 1);
        let (millis, micros) = (at.micros() as u64 / 1_000, at.micros() as u64 % 1_000);
        let (version, variant) = (7 << 12, 0b10 << 62);
        Self(Uuid::from_u64_pair(
            millis << 16 | version | micros,
            variant
                | low(position as u64, Self::POSITION_BITS) << Self::RANDOM_BITS
                | low(random, Self::RANDOM_BITS),
        ))
    }
}

impl FromStr for OrderId {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        text.parse()
            .map(Self)
            .map_err(|_| Invalid::new("should be an order's id"))
    }
}

impl fmt::Display for OrderId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

schema!(OrderId, String, .format(Some(SchemaFormat::Custom("uuid".into()))));
