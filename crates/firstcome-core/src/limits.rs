//! The bounds on input. The manual's table of limits repeats them.

/// An event id has to fit a URL, a Redis key and an index entry.
pub const EVENT_ID_BYTES: usize = 64;
/// Every other text. Two of them and an event id fit MySQL's smallest index entry.
pub const TEXT_BYTES: usize = 255;
/// An event is answered with all its items.
pub const ITEMS_PER_EVENT: usize = 1_000;
/// Bounds what one order makes its batch load.
pub const LINES_PER_ORDER: usize = 100;
/// Units of one item in one order.
pub const QUANTITY: i64 = 1_000_000;
/// Units of one item. The sum over an event's items is still exact in JavaScript.
pub const STOCK: i64 = 1_000_000_000_000;
/// The longest hold: 30 days.
pub const HOLD_SECONDS: i64 = 30 * 24 * 60 * 60;
/// How long extensions can keep a hold when the event doesn't say.
pub const DEFAULT_MAX_HOLD_SECONDS: i64 = 3_600;
/// An audit lists this many problems; more would tell the operator nothing new.
pub const AUDIT_PROBLEMS: usize = 100;
