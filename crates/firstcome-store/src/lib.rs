//! Loads, writes and queries on SQLite, PostgreSQL and MySQL.
//!
//! What is the same on all three is written once. Each database's module holds only its schema
//! and what its SQL says differently. Statements travel together as scripts, so that a batch makes
//! two round trips under its lock: one to begin, lock and load, and one to write and commit.

mod audit;
mod buyers;
mod connection;
mod dialect;
mod error;
mod limits;
mod load;
mod migrate;
mod mysql;
mod plans;
mod pool;
mod postgres;
mod queries;
mod rows;
mod script;
mod sqlite;
mod writer;

use std::sync::Arc;

pub use error::Error;
pub use pool::PoolUse;
pub use queries::{EventCursor, Export, OrderFilter, Page};
pub use writer::{Creation, Locked, Transaction, Writer};

use buyers::Crowds;
use dialect::Dialect;
use pool::Pool;
use script::Script;

/// How a [`Store`] uses its database.
#[derive(Clone, Debug)]
pub struct Options {
    /// The most connections that batches hold at once. SQLite has one writer whatever this says.
    pub write_connections: usize,
    pub read_connections: usize,
    /// Stands for `firstcome_` in the name of every table, to keep scratch tables apart.
    pub scratch_prefix: Option<String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            write_connections: 8,
            read_connections: 4,
            scratch_prefix: None,
        }
    }
}

/// One database. Clones share their connections.
#[derive(Clone)]
pub struct Store(Arc<Shared>);

/// Each kind of work has a pool of its own, so that none can starve another.
struct Shared {
    dialect: Arc<dyn Dialect>,
    scratch_prefix: Option<String>,
    writes: Arc<Pool>,
    reads: Arc<Pool>,
    lookups: Arc<Pool>,
    audits: Arc<Pool>,
    crowds: Crowds,
}

impl Store {
    /// Connects, checks the server's version, and creates or upgrades the tables.
    pub async fn open(url: &str, options: Options) -> Result<Self, Error> {
        let is_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
        if !(options.scratch_prefix.iter()).all(|prefix| prefix.chars().all(is_name)) {
            return Err(Error::Setup(
                "a table prefix has only a-z, 0-9 and _".into(),
            ));
        }
        let dialect = dialect::from_url(url)?;
        let writers = options.write_connections.min(dialect.most_writers());
        let store = Self(Arc::new(Shared {
            writes: Pool::new("write", &dialect, writers),
            reads: Pool::new("read", &dialect, options.read_connections),
            lookups: Pool::new("lookup", &dialect, 1),
            audits: Pool::new("audit", &dialect, 1),
            crowds: Crowds::default(),
            scratch_prefix: options.scratch_prefix,
            dialect,
        }));
        match store.migrate().await {
            Ok(()) => Ok(store),
            Err(error) => Err(Error::Setup(format!(
                "can't use {}: {error}",
                store.describe()
            ))),
        }
    }

    /// Which database this is, with no password.
    pub fn describe(&self) -> String {
        self.0.dialect.describe()
    }

    pub fn pool_use(&self) -> [PoolUse; 4] {
        self.pools().map(Pool::usage)
    }

    /// Says goodbye on the idle connections. SQLite folds its log into its file then.
    pub async fn close(&self) {
        for pool in self.pools() {
            pool.close_idle().await;
        }
    }

    fn pools(&self) -> [&Pool; 4] {
        let shared = &self.0;
        [
            &shared.writes,
            &shared.reads,
            &shared.lookups,
            &shared.audits,
        ]
    }

    fn script(&self) -> Script<'_> {
        Script::new(&*self.0.dialect, self.0.scratch_prefix.as_deref())
    }

    /// A script whose statements all see one state of the database.
    fn snapshot(&self) -> Script<'_> {
        let mut script = self.script();
        script.begin(self.sql().begin_snapshot);
        script
    }

    fn sql(&self) -> &'static dialect::Sql {
        self.0.dialect.sql()
    }
}
