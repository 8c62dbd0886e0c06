//! The rules of a sale, with no I/O, no async and no SQL.
//!
//! Every write is a [`Command`]. For a batch of them, [`Needs`] says what to read, a store fills
//! in [`Loaded`], and [`decide`] returns what to write and one [`Outcome`] per command.

mod audit;
mod batch;
mod command;
mod counters;
mod decide;
mod event;
mod input;
mod ledger;
pub mod limits;
mod order;
mod refusal;

pub use audit::{Audit, Report};
pub use batch::{Changes, Decision, Loaded, Needs, Write};
pub use command::{Action, Answer, Command, OrderRef, Outcome};
pub use counters::Counters;
pub use decide::decide;
pub use event::{Event, EventStatus, EventView, Item, Settings};
pub use input::event::{Adjustment, Edit, NewEvent, NewItem};
pub use input::number::{CustomerLimit, Delta, Quantity, Seconds, Stock};
pub use input::order::{Cancel, Confirm, Extend, NewOrder};
pub use input::text::{Customer, EventId, Key, Sku, Text};
pub use input::time::Time;
pub use input::{Invalid, Object};
pub use ledger::{Change, Entry, EntryType, Point};
pub use order::{Line, Order, OrderId, OrderStatus};
pub use refusal::{Refusal, Shortage};
