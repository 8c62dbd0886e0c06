//! Finds the event of an order, so that its confirm or cancel can join that event's queue.
//! Payments come in rushes too, so the lookups are batched.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firstcome_core::{Order, OrderId, Refusal};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use crate::{Error, Node, limits};

type Lookup = (OrderId, oneshot::Sender<Result<Order, Error>>);

pub struct Finder {
    lookups: mpsc::Sender<Lookup>,
    patience: Duration,
}

impl Finder {
    pub fn start(node: Arc<Node>, capacity: usize) -> Self {
        let (lookups, queue) = mpsc::channel(capacity);
        let patience = node.lock_wait + limits::DATABASE_GRACE;
        tokio::spawn(serve(node, queue));
        Self { lookups, patience }
    }

    pub async fn find(&self, id: OrderId) -> Result<Order, Error> {
        let (reply, answer) = oneshot::channel();
        (self.lookups.try_send((id, reply))).map_err(|_| Error::Overloaded)?;
        match timeout(self.patience, answer).await {
            Ok(Ok(found)) => found,
            _ => Err(Error::Unavailable),
        }
    }
}

async fn serve(node: Arc<Node>, mut queue: mpsc::Receiver<Lookup>) {
    let mut lookups = Vec::new();
    while queue.recv_many(&mut lookups, limits::BATCH_WEIGHT).await > 0 {
        let ids: Vec<OrderId> = lookups.iter().map(|(id, _)| *id).collect();
        let found: Result<HashMap<OrderId, Order>, Error> = match node.store.find_orders(&ids).await
        {
            Ok(orders) => Ok(orders.into_iter().map(|order| (order.id, order)).collect()),
            Err(error) => Err(node.failures.explain(error)),
        };
        for (id, reply) in lookups.drain(..) {
            let _ = reply.send(match &found {
                Ok(orders) => orders
                    .get(&id)
                    .cloned()
                    .ok_or(Refusal::OrderNotFound.into()),
                Err(error) => Err(error.clone()),
            });
        }
    }
}
