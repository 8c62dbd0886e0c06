//! Two processes sell one stock from a table of your own.
//!
//! ```sh
//! cargo run -p firstcome-lock --features sqlite --example stock -- redis://127.0.0.1:6379
//! ```

use std::env;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use firstcome_lock::{Facade, Locks, Options};
use sqlx::{SqliteConnection, SqlitePool};
use tokio::process::Command;
use tokio::task::JoinSet;

const STOCK: i64 = 100;
const BUYERS_PER_PROCESS: usize = 75;

#[tokio::main]
async fn main() -> Result<()> {
    match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [redis] => hold_a_sale(redis).await,
        [redis, database] => serve_buyers(redis, database).await,
        _ => bail!("give the URL of a Redis, such as redis://127.0.0.1:6379"),
    }
}

/// Makes the table, and starts this program twice more to sell from it.
async fn hold_a_sale(redis: &str) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let database = format!("sqlite://{}/shop.db?mode=rwc", folder.path().display());
    let pool = SqlitePool::connect(&database).await?;
    sqlx::query("CREATE TABLE stock (id INTEGER PRIMARY KEY, units INTEGER); INSERT INTO stock VALUES (7, ?)")
        .bind(STOCK)
        .execute(&pool)
        .await?;

    let program = env::current_exe()?;
    let seller = || Command::new(&program).args([redis, &database]).status();
    let (first, second) = tokio::try_join!(seller(), seller())?;
    ensure!(first.success() && second.success(), "a seller failed");

    let left: i64 = sqlx::query_scalar("SELECT units FROM stock")
        .fetch_one(&pool)
        .await?;
    println!("{left} of {STOCK} left");
    Ok(())
}

async fn serve_buyers(redis: &str, database: &str) -> Result<()> {
    let facade = Facade::new(Locks::open(redis)?, SqlitePool::connect(database).await?)
        .with_options(Options::new().wait(Duration::from_secs(60)));
    let mut buyers = JoinSet::new();
    for _ in 0..BUYERS_PER_PROCESS {
        let facade = facade.clone();
        buyers.spawn(async move {
            facade
                .run("lock:stock:7", async |tx| sell_one(tx, 7).await)
                .await
        });
    }
    let mut sold = 0;
    for outcome in buyers.join_all().await {
        sold += usize::from(outcome?);
    }
    println!("process {} sold {sold}", std::process::id());
    Ok(())
}

/// Read, subtract, write back: right only because the facade lets in one buyer at a time.
async fn sell_one(db: &mut SqliteConnection, item: i64) -> Result<bool> {
    let units: i64 = sqlx::query_scalar("SELECT units FROM stock WHERE id = ?")
        .bind(item)
        .fetch_one(&mut *db)
        .await?;
    if units == 0 {
        return Ok(false);
    }
    sqlx::query("UPDATE stock SET units = ? WHERE id = ?")
        .bind(units - 1)
        .bind(item)
        .execute(db)
        .await?;
    Ok(true)
}
