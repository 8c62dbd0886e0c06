//! The Redis lock, and doing without it.
//!
//! Redis makes nodes take turns and keeps waiters out of the database. The row lock is what keeps
//! the books right, so when Redis fails a batch simply goes on.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use firstcome_core::EventId;
use firstcome_lock::{Error as LockError, Guard, Locks};
use prometheus_client::metrics::counter::Counter;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep};

use crate::metrics::Metrics;
use crate::{Node, Options, limits};

pub struct Gate {
    locks: Locks,
    prefix: String,
    lease: Duration,
    /// When Redis last failed. `None` while it is in use.
    failed_at: Mutex<Option<Instant>>,
    /// Ends the waits for locks, each of which could take several timeouts to fail by itself.
    failure: Notify,
    fallbacks: Counter,
    lost_leases: Counter,
}

/// The wait ended without the lock.
pub struct Busy;

impl Gate {
    pub fn new(options: &Options, metrics: &Metrics) -> Option<Self> {
        Some(Self {
            locks: options.locks.clone()?,
            prefix: options.lock_prefix.clone(),
            lease: options.lock_lease,
            failed_at: Mutex::default(),
            failure: Notify::new(),
            fallbacks: metrics.fallbacks.clone(),
            lost_leases: metrics.lost_leases.clone(),
        })
    }

    /// `None`: go on by the row lock alone.
    pub async fn enter(&self, event: &EventId) -> Result<Option<Guard>, Busy> {
        let failure = self.failure.notified();
        if self.is_up() {
            let name = format!("{}{event}", self.prefix);
            let options = firstcome_lock::Options::new()
                .wait(limits::PLACE_IN_LINE)
                .lease(self.lease);
            let acquired = tokio::select! {
                biased;
                acquired = self.locks.acquire(&name, &options) => Some(acquired),
                () = failure => None,
            };
            match acquired {
                Some(Ok(guard)) => return Ok(Some(guard)),
                Some(Err(LockError::Busy { .. })) => return Err(Busy),
                // One event's key is wrong, which is no reason to give up Redis for the others.
                Some(Err(error @ LockError::ForeignValue { .. })) => self.warn_rarely(&error),
                Some(Err(error)) => self.give_up(&error),
                None => {}
            }
        }
        self.fallbacks.inc();
        Ok(None)
    }

    /// The transaction has ended, so nothing that happens here changes an answer.
    pub async fn leave(&self, guard: Guard) {
        match guard.release().await {
            Ok(()) => {}
            Err(error @ LockError::LeaseLost { .. }) => {
                self.lost_leases.inc();
                tracing::warn!(cause = error.to_string(), "a batch had only the row lock");
            }
            Err(error) => self.give_up(&error),
        }
    }

    pub fn is_up(&self) -> bool {
        self.failed_at().is_none()
    }

    pub async fn probe(&self) {
        if let Err(error) = self.locks.ping().await {
            return self.give_up(&error);
        }
        let mut failed_at = self.failed_at();
        if failed_at
            .take_if(|at| at.elapsed() >= limits::REDIS_COOL_OFF)
            .is_some()
        {
            tracing::info!("Redis is back in use");
        }
    }

    fn warn_rarely(&self, error: &LockError) {
        if (self.fallbacks.get() + 1).is_power_of_two() {
            tracing::warn!(cause = error.to_string(), "selling by the row lock");
        }
    }

    fn give_up(&self, error: &LockError) {
        self.failed_at().get_or_insert_with(|| {
            tracing::warn!(
                cause = error.to_string(),
                "selling by the row lock until Redis is back"
            );
            Instant::now()
        });
        self.failure.notify_waiters();
    }

    fn failed_at(&self) -> std::sync::MutexGuard<'_, Option<Instant>> {
        self.failed_at.lock().expect("no panic under this lock")
    }
}

/// Finds out when Redis fails or returns, so that no order has to.
pub async fn watch(node: Arc<Node>) {
    while let Some(gate) = &node.gate {
        sleep(limits::REDIS_PROBE_INTERVAL).await;
        gate.probe().await;
    }
}
