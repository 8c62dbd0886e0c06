//! Turns messages from Redis into a ring for the one task that waits on that lock.
//!
//! A release by Redisson is one message, which wakes every process. One of ours first names the
//! process whose turn it is, so the others sleep through the message that follows for Java's sake.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use redis::cmd;
use tokio::sync::Notify;

use crate::Error;
use crate::limits::REPLY_TIMEOUT;
use crate::link::{Connection, Link};
use crate::name::Name;
use crate::table::{self, locked};

#[derive(Default)]
pub struct Bell {
    /// Wakes the task, for a ring or for a change among its waiters.
    pub changed: Notify,
    rung: AtomicBool,
    turn_was_named: AtomicBool,
}

impl Bell {
    pub fn ring(&self) {
        self.rung.store(true, Ordering::Release);
        self.changed.notify_one();
    }

    pub fn take_ring(&self) -> bool {
        self.rung.swap(false, Ordering::Acquire)
    }
}

enum Channel {
    Turn(Arc<Bell>),
    Released(Arc<Bell>),
}

pub struct Wakeups {
    process: String,
    channels: Mutex<HashMap<String, Channel>>,
}

impl Wakeups {
    pub fn new(process: &str) -> Self {
        Self {
            process: process.into(),
            channels: Mutex::default(),
        }
    }

    pub fn hear(&self, channel: &[u8], message: &[u8]) {
        let channels = locked(&self.channels);
        match str::from_utf8(channel)
            .ok()
            .and_then(|channel| channels.get(channel))
        {
            Some(Channel::Turn(bell)) => {
                bell.turn_was_named.store(true, Ordering::Relaxed);
                if message == self.process.as_bytes() {
                    bell.ring();
                }
            }
            Some(Channel::Released(bell))
                if !bell.turn_was_named.swap(false, Ordering::Relaxed) =>
            {
                bell.ring()
            }
            _ => {}
        }
    }
}

/// The two channels of one lock, on one connection. If it fails, the waiter's poll remains.
pub struct Subscription {
    pub connection: Connection,
    wakeups: Arc<Wakeups>,
    name: Arc<Name>,
    sharded: bool,
}

impl Subscription {
    /// Gives none if a later try may do better, as on a node that doesn't own the slot yet.
    pub async fn start(
        link: &Link,
        connection: Connection,
        name: Arc<Name>,
        bell: &Arc<Bell>,
    ) -> Option<Self> {
        let wakeups = link.wakeups().clone();
        locked(&wakeups.channels).extend([
            (name.queue.clone(), Channel::Turn(bell.clone())),
            (name.released.clone(), Channel::Released(bell.clone())),
        ]);
        let subscription = Self {
            connection,
            wakeups,
            name,
            sharded: link.is_cluster(),
        };
        let command = if subscription.sharded {
            "SSUBSCRIBE"
        } else {
            "SUBSCRIBE"
        };
        if let Err(error) = subscription.for_both(command).await {
            tracing::debug!(%error, "{command} failed; waiters poll instead");
            if matches!(error, Error::Unreachable { .. }) {
                subscription.end().await;
                return None;
            }
        }
        Some(subscription)
    }

    pub async fn end(self) {
        if self.connection.is_retired() {
            return;
        }
        if !self.sharded {
            let _ = self.for_both("UNSUBSCRIBE").await;
            return;
        }
        // The `redis` crate swallows the replies to SUNSUBSCRIBE, so a PING provides the one it waits for.
        let mut commands = redis::pipe();
        commands
            .cmd("SUNSUBSCRIBE")
            .arg(&self.name.queue)
            .arg(&self.name.released)
            .cmd("PING");
        let _ = self
            .connection
            .send_together(&commands, 0, REPLY_TIMEOUT)
            .await;
    }

    /// A command for each channel, since then each has exactly one reply, accepted or not.
    async fn for_both(&self, command: &str) -> Result<(), Error> {
        let send =
            async |channel: &String| self.connection.query::<()>(cmd(command).arg(channel)).await;
        let (turn, released) = tokio::join!(send(&self.name.queue), send(&self.name.released));
        turn.and(released)
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut channels = locked(&self.wakeups.channels);
        table::remove(&mut channels, &self.name.queue);
        table::remove(&mut channels, &self.name.released);
    }
}
