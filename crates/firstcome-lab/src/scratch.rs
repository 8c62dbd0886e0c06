//! Tables and keys that belong to one run, so that it is safe beside a user's own.

use std::sync::Arc;

use firstcome_core::EventId;
use sqlx::{MySql, Postgres};

use crate::servers::Kind;
use crate::sql::{self, Dialect};
use crate::strategy::firstcome::open_store;
use crate::{Error, Node, NodeOptions, Servers, Strategy};

/// The tables and Redis keys of one strategy. Every name has the prefix in it.
#[derive(Clone)]
pub struct Scratch {
    pub(crate) servers: Servers,
    pub(crate) strategy: Strategy,
    pub(crate) names: Names,
}

impl Scratch {
    /// Under a random prefix. Nothing exists before [`Self::create`].
    pub fn new(servers: &Servers, strategy: Strategy) -> Self {
        Self::numbered(servers, strategy, uuid::Uuid::new_v4().as_fields().0)
    }

    /// For nodes in several processes: the same number gives the same tables and keys.
    pub fn numbered(servers: &Servers, strategy: Strategy, number: u32) -> Self {
        Self {
            servers: servers.clone(),
            strategy,
            names: Names(format!("firstcome_lab_{number:08x}_").into()),
        }
    }

    pub fn prefix(&self) -> &str {
        &self.names.0
    }

    /// Creates the tables. Call [`Self::remove`] even if this fails.
    pub async fn create(&self) -> Result<(), Error> {
        match self.servers.kind {
            _ if self.strategy.uses_the_engine() => {
                open_store(self, 1).await?.close().await;
                Ok(())
            }
            Kind::Postgres => self.create_tables::<Postgres>().await,
            Kind::MySql => self.create_tables::<MySql>().await,
        }
    }

    async fn create_tables<DB: Dialect>(&self) -> Result<(), Error> {
        // Two orders that read the same stock get the same position. A unique index would turn
        // the lost update into an error, and the shops that lose updates have none.
        let unique = if self.strategy.is_faulty() {
            ""
        } else {
            "UNIQUE"
        };
        self.run::<DB>(&DB::CREATE_TABLES.replace("{unique}", unique))
            .await
    }

    pub async fn node(&self, options: &NodeOptions) -> Result<Node, Error> {
        Node::open(self, options).await
    }

    /// Drops the tables and deletes the keys of these events. Close the nodes first.
    pub async fn remove(&self, events: &[EventId]) -> Result<(), Error> {
        let (tables, keys) = tokio::join!(self.drop_tables(), self.delete_keys(events));
        tables.and(keys).map_err(|cause| Error::LeftBehind {
            prefix: self.prefix().to_owned(),
            cause: cause.into(),
        })
    }

    async fn drop_tables(&self) -> Result<(), Error> {
        match self.servers.kind {
            _ if self.strategy.uses_the_engine() => {
                let store = open_store(self, 1).await?;
                let dropped = store.drop_scratch_tables().await;
                store.close().await;
                Ok(dropped?)
            }
            Kind::Postgres => self.run::<Postgres>(sql::DROP_TABLES).await,
            Kind::MySql => self.run::<MySql>(sql::DROP_TABLES).await,
        }
    }

    async fn delete_keys(&self, events: &[EventId]) -> Result<(), Error> {
        let keys: Vec<_> = events.iter().flat_map(|id| self.names.keys(id)).collect();
        if !keys.is_empty() {
            let mut redis = self.servers.redis().await?;
            redis::cmd("UNLINK")
                .arg(keys)
                .exec_async(&mut redis)
                .await?;
        }
        Ok(())
    }

    async fn run<DB: Dialect>(&self, template: &str) -> Result<(), Error> {
        let statements = sql::statement::<DB>(template, self.prefix());
        self.servers.script::<DB>(statements).await
    }
}

/// The names that one prefix gives.
#[derive(Clone)]
pub(crate) struct Names(Arc<str>);

impl Names {
    pub fn prefix(&self) -> &str {
        &self.0
    }

    pub fn lock_prefix(&self) -> String {
        format!("{}lock:event:", self.0)
    }

    pub fn lock(&self, event: &EventId) -> String {
        self.lock_prefix() + event.as_str()
    }

    pub fn counter(&self, event: &EventId) -> String {
        format!("{}counter:{event}", self.0)
    }

    /// Every key that an event can have. Scanning for them would walk all of the user's keys.
    fn keys(&self, event: &EventId) -> [String; 4] {
        let lock = self.lock(event);
        [
            format!("redisson_lock_token:{{{lock}}}"),
            format!("firstcome_lock_queue:{{{lock}}}"),
            lock,
            self.counter(event),
        ]
    }
}
