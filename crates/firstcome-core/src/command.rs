//! The writes that an event takes, and their outcomes.

use crate::{
    Adjustment, Cancel, Confirm, Customer, Edit, EventView, Extend, Key, Line, NewOrder, Order,
    OrderId, Refusal,
};

#[derive(Clone, Debug)]
pub enum Command {
    Place {
        order: NewOrder,
        key: Option<Key>,
        /// For the order's id. It comes with the command so that `decide` stays pure.
        random: u64,
    },
    Change(OrderRef, Action),
    Adjust {
        adjustment: Adjustment,
        key: Option<Key>,
    },
    Edit(Edit),
    Delete,
}

impl Command {
    /// How much memory and work it takes, counted in plain orders.
    pub fn weight(&self) -> usize {
        match self {
            Self::Place { order, .. } => order.lines.len().max(1),
            Self::Change(order, _) => order.lines.len().max(1),
            // Each is answered with all the event's items.
            Self::Adjust { .. } | Self::Edit(_) | Self::Delete => 20,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Action {
    Confirm(Confirm),
    Cancel(Cancel),
    Extend(Extend),
}

/// What never changes about an order: enough to load it, its items and its customer in one go.
#[derive(Clone, Debug)]
pub struct OrderRef {
    pub(crate) id: OrderId,
    pub(crate) customer: Customer,
    pub(crate) quantity: i64,
    pub(crate) lines: Vec<Line>,
}

impl From<Order> for OrderRef {
    fn from(order: Order) -> Self {
        Self {
            id: order.id,
            customer: order.customer,
            quantity: order.quantity,
            lines: order.lines,
        }
    }
}

pub type Outcome = Result<Answer, Refusal>;

/// A command's success. `replayed`: its key had been used before, for the same content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Order { order: Order, replayed: bool },
    Event { event: EventView, replayed: bool },
    Done,
}
