//! A user's own table of stock, behind a facade.

use firstcome_lock::{Database as Backend, Facade, FacadeError, Locks};
use sqlx::pool::PoolOptions;
use sqlx::{AssertSqlSafe, Executor, MySql, Pool, Postgres, Row, Sqlite};
use testbed::{DEADLINE, Database, Kind};

use crate::bed::{Bed, Topology, patient};

pub const STOCK: i64 = 100;

/// Makes a test for each listed database from each `async fn name<DB: Sql>(shop: Shop<DB>)`.
macro_rules! on_databases {
    ($databases:tt: $($test:ident),+ $(,)?) => {
        $(on_databases!(@each $test $databases);)+
    };
    (@each $test:ident [$($name:ident = $database:ident),+]) => {
        mod $test {
            $(
                #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
                async fn $name() {
                    super::$test(crate::shop::Shop::<sqlx::$database>::open().await).await;
                }
            )+
        }
    };
}

#[derive(Debug, thiserror::Error)]
pub enum ShopError {
    #[error("sold out")]
    SoldOut,
    #[error(transparent)]
    Sql(#[from] sqlx::Error),
    #[error(transparent)]
    Facade(#[from] FacadeError),
}

/// Spares every test the bounds that sqlx wants of code for any database.
pub trait Sql: Backend {
    const KIND: Kind;

    /// The first value of the first row, if there is one.
    fn query(
        db: &mut Self::Connection,
        sql: &str,
    ) -> impl Future<Output = sqlx::Result<Option<i64>>> + Send;
}

macro_rules! impl_sql {
    ($($database:ident),+) => {$(
        impl Sql for $database {
            const KIND: Kind = Kind::$database;

            async fn query(db: &mut Self::Connection, sql: &str) -> sqlx::Result<Option<i64>> {
                let rows = db.fetch_all(AssertSqlSafe(sql)).await?;
                Ok(rows.first().and_then(|row| row.try_get(0).ok()))
            }
        }
    )+};
}

impl_sql!(MySql, Postgres, Sqlite);

pub async fn read<DB: Sql>(db: &mut DB::Connection) -> Result<i64, ShopError> {
    Ok(DB::query(db, "SELECT units FROM stock").await?.unwrap())
}

pub async fn write<DB: Sql>(db: &mut DB::Connection, units: i64) -> Result<i64, ShopError> {
    DB::query(db, &format!("UPDATE stock SET units = {units}")).await?;
    Ok(units)
}

/// Reads, subtracts and writes back, which loses updates without a lock.
pub async fn sell<DB: Sql>(db: &mut DB::Connection) -> Result<i64, ShopError> {
    match read::<DB>(db).await? {
        0 => Err(ShopError::SoldOut),
        units => write::<DB>(db, units - 1).await,
    }
}

/// Of one connection, so that each run meets whatever the one before left on it.
pub fn pool<DB: Sql>(url: &str) -> Pool<DB> {
    PoolOptions::new()
        .max_connections(1)
        .acquire_timeout(DEADLINE)
        .connect_lazy(url)
        .unwrap()
}

pub fn facade<DB: Sql>(redis_url: &str, pool: Pool<DB>) -> Facade<DB> {
    Facade::new(Locks::open(redis_url).unwrap(), pool).with_options(patient())
}

pub struct Shop<DB: Sql> {
    pub bed: Bed<'static>,
    pub database: Database,
    pub pool: Pool<DB>,
    pub facade: Facade<DB>,
}

impl<DB: Sql> Shop<DB> {
    pub async fn open() -> Self {
        let (bed, database) =
            tokio::join!(Bed::shared(Topology::Single), Database::fresh(DB::KIND));
        let table = format!(
            "CREATE TABLE stock (id INT PRIMARY KEY, units BIGINT); INSERT INTO stock VALUES (1, {STOCK})"
        );
        database.execute(&table).await;
        let pool = pool(&database.url());
        Self {
            facade: facade(&bed.url, pool.clone()),
            bed,
            database,
            pool,
        }
    }

    pub fn another_process(&self) -> Facade<DB> {
        facade(&self.bed.url, pool(&self.database.url()))
    }

    pub async fn sell_through(&self, facade: &Facade<DB>) -> Result<i64, ShopError> {
        facade
            .run(&self.bed.name, async |tx| sell::<DB>(tx).await)
            .await
    }

    /// As committed.
    pub async fn units(&self) -> i64 {
        self.database.integer("SELECT units FROM stock").await
    }

    /// No lock and no transaction is left: another process sells, and so does this one, whose
    /// connection then commits a plain statement by itself.
    pub async fn assert_open_with(&self, units: i64) {
        assert_eq!(
            self.sell_through(&self.another_process()).await.unwrap(),
            units - 1
        );
        assert_eq!(self.sell_through(&self.facade).await.unwrap(), units - 2);
        sell::<DB>(&mut *self.pool.acquire().await.unwrap())
            .await
            .unwrap();
        assert_eq!(self.units().await, units - 3);
    }
}
