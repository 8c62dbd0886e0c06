//! One process of contenders on a Rust lock.
//!
//! For each line "LOCK CONTENDERS MILLISECONDS", every contender takes and releases the lock until the
//! time is up. The answer is one line, with the microseconds that each grant was waited for.

use std::io;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use firstcome_lock::{Locks, Options};
use redis::IntoConnectionInfo;
use redis::io::tcp::TcpSettings;
use redisson::{AsyncRLock, AsyncRedissonClient, RedissonConfig};
use rslock::LockManager;
use tokio::task::JoinSet;

const LEASE: Duration = Duration::from_secs(30);
const SHORT_RETRY_DELAY: Duration = Duration::from_millis(10);

enum Lock {
    Firstcome(Locks),
    Rslock(LockManager),
    Redisson(AsyncRLock),
}

impl Lock {
    /// Answers with the moment of the grant.
    async fn take_and_release(&self, name: &str) -> Result<Instant> {
        let granted_at;
        match self {
            Self::Firstcome(locks) => {
                let guard = locks
                    .acquire(name, &Options::new().wait(Duration::MAX))
                    .await?;
                granted_at = Instant::now();
                guard.release().await?;
            }
            Self::Rslock(manager) => {
                let lock = manager.acquire_no_guard(name, LEASE).await?;
                granted_at = Instant::now();
                manager.unlock(&lock).await;
            }
            Self::Redisson(lock) => {
                lock.lock().await?;
                granted_at = Instant::now();
                // Its answer is `false` even after a release.
                lock.unlock().await?;
            }
        }
        Ok(granted_at)
    }

    async fn contend(self, name: String, end: Instant) -> Result<Vec<String>> {
        let mut waits = Vec::new();
        while let start = Instant::now()
            && start < end
        {
            waits.push(self.take_and_release(&name).await? - start);
        }
        Ok(waits
            .iter()
            .map(|wait| wait.as_micros().to_string())
            .collect())
    }
}

#[tokio::main]
pub async fn run(url: &str) -> Result<()> {
    let locks = Locks::open(url)?;
    let redisson =
        AsyncRedissonClient::new(RedissonConfig::single_server(url).with_pool_size(50)).await?;
    let no_delay = url
        .into_connection_info()?
        .set_tcp_settings(TcpSettings::default().set_nodelay(true));
    let rslock = LockManager::new(vec![no_delay]);
    let mut eager_rslock = rslock.clone();
    eager_rslock.set_retry(u32::MAX, SHORT_RETRY_DELAY);

    for line in io::stdin().lines() {
        let line = line?;
        let [name, contenders, milliseconds] = line.split(' ').collect::<Vec<_>>()[..] else {
            bail!("not a round: {line}");
        };
        let end = Instant::now() + Duration::from_millis(milliseconds.parse()?);
        let mut tasks = JoinSet::new();
        for _ in 0..contenders.parse()? {
            let lock = match name {
                "firstcome-lock" => Lock::Firstcome(locks.clone()),
                "rslock" => Lock::Rslock(rslock.clone()),
                "rslock-eager" => Lock::Rslock(eager_rslock.clone()),
                "redisson" => Lock::Redisson(redisson.get_lock(name)),
                _ => bail!("no such lock: {name}"),
            };
            tasks.spawn(lock.contend(name.into(), end));
        }
        let waits: Vec<_> = tasks.join_all().await.into_iter().collect::<Result<_>>()?;
        println!("{}", waits.concat().join(" "));
    }
    Ok(())
}
