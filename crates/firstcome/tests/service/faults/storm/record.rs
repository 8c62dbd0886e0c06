//! Every answer that buyers heard, and whether the database agrees with them.

use std::collections::HashMap;

use testbed::{Database, Kind};

use super::crowd::FRAGILE;
use crate::harness::Reply;

/// What one attempt told its buyer.
#[derive(Clone, Debug)]
pub enum Heard {
    Done(Order),
    /// A 409, which settles the request.
    Refused,
    /// This attempt did nothing: a 503 that says so, or no connection.
    TurnedAway,
    /// It may have been done.
    Doubt,
    /// A 500, which leaves the same doubt.
    Internal,
}

#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub position: String,
    pub status: String,
}

/// One customer's one order.
#[derive(Clone, Debug)]
pub struct Purchase {
    pub event: String,
    /// Also the order's key.
    pub customer: String,
    pub placing: Vec<Heard>,
    /// The status that each confirm or cancel asked for, and its attempts.
    pub changes: Vec<(&'static str, Vec<Heard>)>,
}

pub struct Record(pub Vec<Purchase>);

impl Heard {
    pub fn of(reply: reqwest::Result<Reply>) -> Self {
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) if error.is_connect() => return Self::TurnedAway,
            Err(_) => return Self::Doubt,
        };
        match (reply.status, reply.code()) {
            (200 | 201, _) => Self::Done(Order {
                id: reply["id"].as_str().unwrap().into(),
                position: reply["position"].to_string(),
                status: reply["status"].as_str().unwrap().into(),
            }),
            (409, _) => Self::Refused,
            (503, "overloaded" | "lock_timeout" | "unavailable") => Self::TurnedAway,
            (503, "outcome_unknown") => Self::Doubt,
            (500, "internal") => Self::Internal,
            _ => panic!("an answer outside the contract: {}", reply.text),
        }
    }

    pub fn order(&self) -> Option<&Order> {
        match self {
            Self::Done(order) => Some(order),
            _ => None,
        }
    }

    pub fn is_doubt(&self) -> bool {
        matches!(self, Self::Doubt | Self::Internal)
    }
}

impl Purchase {
    /// The order as its buyer last saw it.
    pub fn order(&self) -> Option<&Order> {
        self.attempts().filter_map(Heard::order).last()
    }

    fn attempts(&self) -> impl Iterator<Item = &Heard> {
        let changing = self.changes.iter().flat_map(|(_, attempts)| attempts);
        self.placing.iter().chain(changing)
    }

    /// `stored` are the customer's orders in the database.
    fn problem(&self, stored: &[Order]) -> Option<&'static str> {
        if self.event != FRAGILE && self.attempts().any(|it| matches!(it, Heard::Internal)) {
            return Some("a 500 with no cause");
        }
        let mut repeats = self.placing.iter().skip_while(|it| it.order().is_none());
        if repeats.any(|heard| matches!(heard, Heard::Refused)) {
            return Some("a repeat was refused");
        }
        match (self.order(), stored) {
            (_, [_, _, ..]) => Some("doubled"),
            (Some(_), []) => Some("lost"),
            (Some(seen), [stored]) => self.difference(seen, stored),
            // A refusal speaks for its own attempt, not for an earlier one still under way.
            (None, [_]) if !self.placing.iter().any(Heard::is_doubt) => {
                Some("a refusal left a trace")
            }
            (None, _) => None,
        }
    }

    fn difference(&self, seen: &Order, stored: &Order) -> Option<&'static str> {
        let mut answered = self.attempts().filter_map(Heard::order);
        if answered.any(|order| {
            !order.id.replace('-', "").eq_ignore_ascii_case(&stored.id)
                || order.position != stored.position
        }) {
            return Some("another order was answered");
        }
        let may_have_landed = |(status, attempts): &(&str, Vec<Heard>)| {
            *status == stored.status
                && attempts.iter().any(Heard::is_doubt)
                && attempts.iter().all(|heard| heard.order().is_none())
        };
        let is_explained = seen.status == stored.status
            || (seen.status == "HELD" && stored.status == "EXPIRED")
            || (seen.status != "CANCELLED" && self.changes.iter().any(may_have_landed));
        (!is_explained).then_some("its status is not the one answered")
    }
}

impl Record {
    pub fn orders(&self) -> usize {
        self.0.iter().filter_map(Purchase::order).count()
    }

    pub fn doubts(&self) -> usize {
        let attempts = self.0.iter().flat_map(Purchase::attempts);
        attempts.filter(|heard| heard.is_doubt()).count()
    }

    /// Reads the tables themselves, so that no code of the service vouches for itself.
    pub async fn problems(&self, database: &Database) -> Vec<String> {
        let mut stored = stored_orders(database).await;
        let mut problems = Vec::new();
        for purchase in &self.0 {
            let stored = stored.remove(&purchase.customer).unwrap_or_default();
            if let Some(problem) = purchase.problem(&stored) {
                problems.push(format!("{problem}: {purchase:?}, stored as {stored:?}"));
            }
        }
        problems.extend((stored.keys()).map(|customer| format!("never ordered: {customer}")));
        let miscounted = database.rows(
            "SELECT id FROM firstcome_events AS event WHERE remaining < 0 OR stock - remaining <> ( \
                 SELECT COALESCE(SUM(quantity), 0) FROM firstcome_orders \
                 WHERE event_id = event.id AND quantity > 0 AND status IN ('HELD', 'CONFIRMED'))",
        );
        let miscounted = miscounted.await.into_iter();
        problems.extend(miscounted.map(|[event]| format!("oversold or undersold: {event}")));
        problems
    }
}

/// By customer.
async fn stored_orders(database: &Database) -> HashMap<String, Vec<Order>> {
    let id = match database.kind() {
        Kind::Postgres => "replace(id::text, '-', '')",
        _ => "hex(id)",
    };
    let select = format!("SELECT customer, {id}, position, status FROM firstcome_orders");
    let mut stored: HashMap<String, Vec<Order>> = HashMap::new();
    for [customer, id, position, status] in database.rows(&select).await {
        stored.entry(customer).or_default().push(Order {
            id,
            position,
            status,
        });
    }
    stored
}
