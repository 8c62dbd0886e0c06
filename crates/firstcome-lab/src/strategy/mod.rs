//! The designs, one to a file. Each differs from its neighbour only in its point.

mod atomic_update;
mod facade;
pub(crate) mod firstcome;
mod local_lock;
mod no_commit;
mod no_lock;
mod optimistic;
mod pessimistic;
mod redis_counter;
mod unlock_before_commit;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use firstcome_lock::{Facade, Locks, Options};
use serde::{Serialize, Serializer};
use tokio::sync::Mutex;

use self::redis_counter::Counter;
use crate::attempt::Attempt;
use crate::shop::Tables;
use crate::sql::Dialect;
use crate::{Error, Sale, Scratch};

macro_rules! strategies {
    ($($variant:ident = $name:literal, $summary:literal;)+) => {
        /// A way to keep simultaneous orders apart.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Strategy {
            $(#[doc = $summary] $variant,)+
        }

        impl Strategy {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }

            pub fn summary(self) -> &'static str {
                match self {
                    $(Self::$variant => $summary,)+
                }
            }
        }
    };
}

strategies! {
    NoLock = "no-lock", "Read, subtract, write back";
    LocalLock = "local-lock", "The same under a mutex on each node";
    NoCommit = "no-commit", "A Redis lock around work that is never committed";
    UnlockBeforeCommit = "unlock-before-commit", "A Redis lock inside the transaction";
    Pessimistic = "pessimistic", "SELECT … FOR UPDATE";
    Optimistic = "optimistic", "A version column, and retries with backoff";
    AtomicUpdate = "atomic-update", "One guarded UPDATE";
    RedisCounter = "redis-counter", "A Redis script takes the unit, and the order is stored later";
    Facade = "facade", "Lock, begin, work, commit, unlock: one order at a time";
    Firstcome = "firstcome", "The facade, once for a whole batch of orders";
    FirstcomeNoRedis = "firstcome-no-redis", "The same batches under the row lock alone";
}

impl Strategy {
    /// Whether the design is known to be wrong. A run's verdict comes from its counts.
    pub fn is_faulty(self) -> bool {
        use Strategy::{LocalLock, NoCommit, NoLock, UnlockBeforeCommit};
        matches!(self, NoLock | LocalLock | NoCommit | UnlockBeforeCommit)
    }

    /// These bring their own tables, pools and statements.
    pub(crate) fn uses_the_engine(self) -> bool {
        matches!(self, Self::Firstcome | Self::FirstcomeNoRedis)
    }
}

impl FromStr for Strategy {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let mut all = Self::ALL.iter().copied();
        all.find(|known| known.name().eq_ignore_ascii_case(name))
            .ok_or_else(|| {
                let names: Vec<_> = Self::ALL.iter().map(|known| known.name()).collect();
                Error::Other(format!("the strategies are {}", names.join(", ")))
            })
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Strategy {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// A strategy, with what it keeps on one node.
pub(crate) enum Design<DB: Dialect> {
    NoLock,
    LocalLock(Mutex<()>),
    NoCommit(Locks),
    UnlockBeforeCommit(Locks),
    Pessimistic,
    Optimistic,
    AtomicUpdate,
    RedisCounter(Counter),
    Facade(Facade<DB>),
}

impl<DB: Dialect> Design<DB> {
    pub async fn open(
        scratch: &Scratch,
        tables: &Arc<Tables<DB>>,
        wait: Duration,
    ) -> Result<Self, Error> {
        let servers = &scratch.servers;
        Ok(match scratch.strategy {
            Strategy::NoLock => Self::NoLock,
            Strategy::LocalLock => Self::LocalLock(Mutex::default()),
            Strategy::NoCommit => Self::NoCommit(servers.locks()?),
            Strategy::UnlockBeforeCommit => Self::UnlockBeforeCommit(servers.locks()?),
            Strategy::Pessimistic => Self::Pessimistic,
            Strategy::Optimistic => Self::Optimistic,
            Strategy::AtomicUpdate => Self::AtomicUpdate,
            Strategy::RedisCounter => {
                Self::RedisCounter(Counter::start(servers.redis().await?, Arc::clone(tables)))
            }
            Strategy::Facade => {
                let facade = Facade::new(servers.locks()?, tables.pool.clone());
                Self::Facade(facade.with_options(Options::new().wait(wait)))
            }
            Strategy::Firstcome | Strategy::FirstcomeNoRedis => {
                unreachable!("the engine is no shop")
            }
        })
    }

    pub async fn place(&self, attempt: &Attempt<'_, DB>) -> Result<Sale, Error> {
        match self {
            Self::NoLock => no_lock::place(attempt).await,
            Self::LocalLock(mutex) => local_lock::place(attempt, mutex).await,
            Self::NoCommit(locks) => no_commit::place(attempt, locks).await,
            Self::UnlockBeforeCommit(locks) => unlock_before_commit::place(attempt, locks).await,
            Self::Pessimistic => pessimistic::place(attempt).await,
            Self::Optimistic => optimistic::place(attempt).await,
            Self::AtomicUpdate => atomic_update::place(attempt).await,
            Self::RedisCounter(counter) => counter.place(&attempt.order).await,
            Self::Facade(facade) => facade::place(attempt, facade).await,
        }
    }

    pub fn counter(&self) -> Option<&Counter> {
        match self {
            Self::RedisCounter(counter) => Some(counter),
            _ => None,
        }
    }
}
