//! The steps of the lock in Redis. Each is one script, and safe to send twice.

use std::sync::LazyLock;
use std::time::Duration;

use redis::cmd;
use uuid::Uuid;

use crate::limits::{
    MIN_REPLY_TIMEOUT, QUEUE_LIFETIME, REPLICA_TIMEOUT, REPLY_TIMEOUT, WAITER_SILENCE,
};
use crate::link::{Failure, Lane, Link, Reply, Request, Script};
use crate::name::Name;
use crate::{Error, Options};

static ACQUIRE: LazyLock<Script> = LazyLock::new(|| with_queue(include_str!("acquire.lua")));
static RELEASE: LazyLock<Script> = LazyLock::new(|| with_queue(include_str!("release.lua")));
static RENEW: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("renew.lua").into()));

fn with_queue(body: &str) -> Script {
    Script::new(format!(
        "local WAITER_SILENCE_MS, QUEUE_LIFETIME_MS = {}, '{}'\n{}{body}",
        WAITER_SILENCE.as_millis(),
        QUEUE_LIFETIME.as_millis(),
        include_str!("queue.lua"),
    ))
}

/// One process, as Redis sees it.
pub struct Client {
    pub link: Link,
    process: String,
}

/// Whether the process wants a place in the queue after each outcome of an attempt.
#[derive(Clone, Copy)]
pub struct Stay {
    pub if_granted: bool,
    pub if_refused: bool,
}

pub enum Attempt {
    Granted {
        token: u64,
        /// The predecessor still had the lock.
        took_over: bool,
    },
    /// With what is left of the holder's lease, or nothing if it is another process's turn.
    Refused { lease_left: Option<Duration> },
}

impl Client {
    pub fn open(url: &str) -> Result<Self, Error> {
        let process = Uuid::new_v4().simple().to_string();
        Ok(Self {
            link: Link::open(url, &process)?,
            process,
        })
    }

    /// The hash field of one request for a lock, unique among all processes.
    pub fn owner(&self, ticket: u64) -> String {
        format!("{}:{ticket}", self.process)
    }

    /// If `predecessor` has the lock, `owner` takes its place ahead of the queue.
    pub async fn acquire(
        &self,
        name: &Name,
        owner: &str,
        predecessor: Option<&str>,
        options: &Options,
        stay: Stay,
    ) -> Result<Reply<Attempt>, Failure> {
        let keys = [&name.key, &name.queue, &name.counter];
        let lease = milliseconds(options.lease);
        let arguments = (
            &self.process,
            owner,
            lease,
            stay.if_granted,
            stay.if_refused,
            predecessor,
        );
        let request = Request::script(name.slot, &ACQUIRE, &keys, arguments).on(lane(options));
        let reply = self.link.send::<(String, i64)>(&request).await?;
        let (outcome, number) = &reply.value;
        let attempt = match outcome.as_str() {
            "granted" | "taken over" => Attempt::Granted {
                token: number.unsigned_abs(),
                took_over: outcome != "granted",
            },
            "refused" => Attempt::Refused {
                lease_left: u64::try_from(*number).ok().map(Duration::from_millis),
            },
            _ => {
                let key = (1..).zip(keys).find(|(index, _)| index == number);
                let key = key.map_or(&name.key, |(_, key)| key).clone();
                return Err(Error::ForeignValue { key }.into());
            }
        };
        Ok(reply.with(attempt))
    }

    /// Answers whether the owner still had the lock.
    pub async fn renew(
        &self,
        name: &Name,
        owner: &str,
        options: &Options,
    ) -> Result<Reply<bool>, Failure> {
        let arguments = (owner, milliseconds(options.lease));
        // Two thirds of the lease are left, which must be enough to lose one reply and ask again.
        let patience = (options.lease / 4).clamp(MIN_REPLY_TIMEOUT, REPLY_TIMEOUT);
        let request = Request::script(name.slot, &RENEW, &[&name.key], arguments);
        self.link
            .send(&request.on(lane(options)).reply_within(patience))
            .await
    }

    /// Answers whether the owner still had the lock.
    pub async fn release(&self, name: &Name, owner: &str) -> Result<Reply<bool>, Failure> {
        // Redisson listens on sharded channels on a Cluster, and on plain ones elsewhere.
        let publish = if self.link.is_cluster() {
            "spublish"
        } else {
            "publish"
        };
        let arguments = (&self.process, owner, publish, &name.released);
        let keys = [&name.key, &name.queue];
        self.link
            .send(&Request::script(name.slot, &RELEASE, &keys, arguments))
            .await
    }

    /// Gives up the process's place. If Redis doesn't hear of it, the place lapses by itself.
    pub async fn leave_queue(&self, name: &Name) {
        let _ = self.release(name, "").await;
    }

    /// Waits until the replicas that the options ask for have the write that `reply` answered.
    pub async fn replicate<T>(
        &self,
        name: &Name,
        reply: &Reply<T>,
        options: &Options,
    ) -> Result<(), Error> {
        let wanted = options.replicas;
        if wanted == 0 {
            return Ok(());
        }
        let mut wait = cmd("WAIT");
        wait.arg(wanted).arg(milliseconds(REPLICA_TIMEOUT));
        let patience = REPLICA_TIMEOUT + REPLY_TIMEOUT;
        let confirmed = reply.connection.query_within(&wait, patience).await?;
        if confirmed < wanted {
            return Err(Error::NotReplicated {
                name: name.key.clone(),
                wanted,
                confirmed,
            });
        }
        Ok(())
    }

    /// Sends each master a write that changes nothing. A replica or a full server would answer `PING`.
    pub async fn ping(&self) -> Result<(), Error> {
        let probes = self
            .link
            .name_on_each_master()
            .await?
            .into_iter()
            .map(async |name| {
                let mut probe = cmd("SET");
                probe.arg(&name.queue).arg("").arg("XX").arg("PX").arg(1);
                self.link
                    .send::<()>(&Request::command(name.slot, probe))
                    .await
            });
        futures_util::future::try_join_all(probes).await?;
        Ok(())
    }
}

fn lane(options: &Options) -> Lane {
    if options.replicas == 0 {
        Lane::Commands
    } else {
        Lane::Replicated
    }
}

fn milliseconds(duration: Duration) -> u64 {
    u64::try_from(duration.as_millis()).unwrap_or(u64::MAX)
}
