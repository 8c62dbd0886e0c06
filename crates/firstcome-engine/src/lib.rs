//! Queues, batch workers and expiry: joins the rules, the store and the Redis lock.
//!
//! Each busy event has one queue and one worker on a node. The worker takes whatever has queued
//! through lock, begin, load, decide, write, commit and unlock, and then answers it all.

mod error;
mod finder;
mod gate;
mod limits;
mod metrics;
mod queues;
mod sweeper;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use firstcome_core::{
    Action, Answer, Command, EventId, EventView, Key, NewEvent, NewOrder, OrderId, Refusal,
};
use firstcome_lock::Locks;
use firstcome_store::{Creation, Store};
use prometheus_client::registry::Registry;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;

pub use error::Error;
pub use metrics::seconds_histogram;

use error::FailureLog;
use finder::Finder;
use gate::Gate;
use metrics::Metrics;
use queues::Queues;

#[derive(Clone)]
pub struct Options {
    /// Without Redis, the row lock alone serves.
    pub locks: Option<Locks>,
    pub lock_prefix: String,
    pub lock_wait: Duration,
    pub lock_lease: Duration,
    /// Orders that may wait for one event. Each line of an order counts as one.
    pub queue_per_event: usize,
    /// Orders that may wait for all events together.
    pub queue_total: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            locks: None,
            lock_prefix: "lock:event:".into(),
            lock_wait: Duration::from_secs(5),
            lock_lease: Duration::from_secs(3),
            queue_per_event: 10_000,
            queue_total: 40_000,
        }
    }
}

/// One node's way to write. Its background tasks end with its last clone.
#[derive(Clone)]
pub struct Engine(Arc<Handle>);

struct Handle {
    node: Arc<Node>,
    finder: Finder,
    _stop_on_drop: DropGuard,
}

/// What a node's tasks share.
struct Node {
    store: Store,
    gate: Option<Gate>,
    queues: Queues,
    lock_wait: Duration,
    metrics: Metrics,
    failures: FailureLog,
    workers: TaskTracker,
    /// Where the engine was started, and where its connections for writes do their I/O.
    runtime: tokio::runtime::Handle,
    /// Ends every wait for a lock or a connection.
    stopping: CancellationToken,
    /// Ends the batches that a hung database keeps from finishing.
    abandoned: CancellationToken,
}

pub struct Created {
    pub event: EventView,
    /// False when the same content had created it before.
    pub is_new: bool,
}

impl Engine {
    /// Batches will run on the current runtime, whichever one their requests come from.
    /// A Redis that can't be reached only causes a warning, since selling doesn't need it.
    pub async fn start(store: Store, options: Options) -> Self {
        let metrics = Metrics::default();
        let node = Arc::new(Node {
            store,
            gate: Gate::new(&options, &metrics),
            queues: Queues::new(&options),
            lock_wait: options.lock_wait,
            metrics,
            failures: FailureLog::default(),
            workers: TaskTracker::new(),
            runtime: tokio::runtime::Handle::current(),
            stopping: CancellationToken::new(),
            abandoned: CancellationToken::new(),
        });
        if let Some(gate) = &node.gate {
            gate.probe().await;
            tokio::spawn(
                node.stopping
                    .clone()
                    .run_until_cancelled_owned(gate::watch(node.clone())),
            );
        }
        tokio::spawn(
            node.stopping
                .clone()
                .run_until_cancelled_owned(sweeper::sweep(node.clone())),
        );
        Self(Arc::new(Handle {
            finder: Finder::start(node.clone(), options.queue_total),
            _stop_on_drop: node.stopping.clone().drop_guard(),
            node,
        }))
    }

    pub async fn create(&self, new: &NewEvent) -> Result<Created, Error> {
        new.check().map_err(Refusal::from)?;
        let (store, content) = (self.store().clone(), new.clone());
        let creating = self
            .0
            .node
            .runtime
            .spawn(async move { store.create(&content).await });
        let (event, is_new) = match self.explain(creating.await.map_err(|_| Error::Internal)?)? {
            Creation::Created(event) => (event, true),
            Creation::Found(event, fingerprint) if fingerprint == new.fingerprint() => {
                (event, false)
            }
            Creation::Found(..) => return Err(Refusal::EventExists.into()),
        };
        Ok(Created { event, is_new })
    }

    pub async fn place(
        &self,
        event: EventId,
        order: NewOrder,
        key: Option<Key>,
    ) -> Result<Answer, Error> {
        order.check().map_err(Refusal::from)?;
        let random = rand::random();
        self.submit(event, Command::Place { order, key, random })
            .await
    }

    /// Confirms, cancels or extends an order.
    pub async fn change(&self, id: OrderId, action: Action) -> Result<Answer, Error> {
        let order = self.0.finder.find(id).await?;
        let event = order.event.clone();
        match self
            .submit(event, Command::Change(order.into(), action))
            .await
        {
            Err(Error::Refused(Refusal::EventNotFound)) => Err(Refusal::OrderNotFound.into()),
            outcome => outcome,
        }
    }

    /// Queues the command and waits for its batch. Dropping the future withdraws a command that
    /// isn't decided yet, and never disturbs the batch.
    pub async fn submit(&self, event: EventId, command: Command) -> Result<Answer, Error> {
        let node = &self.0.node;
        let (answer, needs_worker) = node.queues.push(&event, command)?;
        if needs_worker {
            worker::spawn(node, event);
        }
        answer
            .await
            .unwrap_or_else(|_| match node.abandoned.is_cancelled() {
                true => Err(Error::OutcomeUnknown),
                // Its batch panicked.
                false => Err(Error::Internal),
            })
    }

    /// For reads, which need no queue. Pass their results through [`Self::explain`].
    pub fn store(&self) -> &Store {
        &self.0.node.store
    }

    /// Logs a store's failure, and says what it means to the client.
    pub fn explain<T>(&self, result: Result<T, firstcome_store::Error>) -> Result<T, Error> {
        result.map_err(|error| self.0.node.failures.explain(error))
    }

    pub async fn database_is_up(&self) -> bool {
        let ping = timeout(limits::PING_TIMEOUT, self.store().ping()).await;
        ping.is_ok_and(|result| self.explain(result).is_ok())
    }

    /// `None`: the node was given no Redis.
    pub fn redis_is_up(&self) -> Option<bool> {
        self.0.node.gate.as_ref().map(Gate::is_up)
    }

    pub fn register_metrics(&self, registry: &mut Registry) {
        metrics::register(&self.0.node, registry);
    }

    /// Refuses what still waits, lets the batches under way finish and unlock, and disconnects.
    pub async fn stop(&self) {
        let node = &self.0.node;
        node.stopping.cancel();
        node.workers.close();
        if timeout(limits::STOP_WAIT, node.workers.wait())
            .await
            .is_err()
        {
            node.abandoned.cancel();
            return node.workers.wait().await;
        }
        node.store.close().await;
    }
}
