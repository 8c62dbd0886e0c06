//! Brings the tables up to this version, also when several nodes start at once.

use tokio::time::{Instant, sleep};

use crate::pool::Loan;
use crate::rows::TABLES;
use crate::script::{Script, Value, values};
use crate::{Error, Store, limits};

impl Store {
    /// SQLite doesn't wait for every lock: when two processes turn on its log at once, or one has
    /// a transaction open, it says "locked" at once.
    pub(crate) async fn migrate(&self) -> Result<(), Error> {
        let deadline = Instant::now() + limits::START_WAIT;
        let mut result = self.try_to_migrate().await;
        if matches!(result, Err(Error::Locked)) {
            tracing::info!("waiting for another process to unlock the database");
        }
        while matches!(result, Err(Error::Locked)) && Instant::now() < deadline {
            sleep(limits::RETRY_PAUSE).await;
            result = self.try_to_migrate().await;
        }
        result
    }

    async fn try_to_migrate(&self) -> Result<(), Error> {
        let mut loan = self.0.writes.lend().await;
        self.check_server(&mut loan).await?;
        // Tables that are up to date need neither the lock nor the right to create any.
        let latest = self.sql().migrations.len();
        let version = match self.version(&mut loan, self.script()).await {
            Ok(version) if version >= latest => version,
            _ => self.upgrade(loan).await?,
        };
        if version > latest {
            return Err(Error::Setup(format!(
                "its tables are of format {version}, and this program knows {latest}; run a newer firstcome"
            )));
        }
        Ok(())
    }

    /// Removes the tables of a store that was opened with a scratch prefix, and of no other.
    pub async fn drop_scratch_tables(&self) -> Result<(), Error> {
        if self.0.scratch_prefix.is_none() {
            return Err(Error::Setup("these are not scratch tables".into()));
        }
        let mut script = self.long_script();
        for table in TABLES
            .iter()
            .map(|table| table.name)
            .chain(["firstcome_migrations"])
        {
            script.push("DROP TABLE IF EXISTS ?1", &[Value::Sql(table)]);
        }
        self.0.audits.lend().await.run(&script).await.map(drop)
    }

    async fn check_server(&self, loan: &mut Loan) -> Result<(), Error> {
        let mut script = self.script();
        let server = script.push(self.sql().server, &[]);
        let results = loan.run(&script).await?;
        for mut row in results.rows(server) {
            let (version, encoding): (String, String) = (row.text()?, row.text()?);
            (self.0.dialect.check_server(&version, &encoding)).map_err(Error::Setup)?;
        }
        Ok(())
    }

    /// Returns the version that it found under the lock.
    async fn upgrade(&self, mut loan: Loan) -> Result<usize, Error> {
        let mut script = self.long_script();
        let lock = script.begin(self.sql().begin_migration);
        if loan
            .run(&script)
            .await?
            .first(lock, |row| row.optional_int())?
            != Some(Some(1))
        {
            return Err(Error::Locked);
        }
        let mut script = self.script();
        script.push(self.sql().create_migrations_table, &[]);
        let found = self.version(&mut loan, script).await?;

        let mut script = self.long_script();
        for (version, migration) in (1_i64..).zip(self.sql().migrations).skip(found) {
            script.push(migration.trim_end().trim_end_matches(';'), &[]);
            script.push(
                "INSERT INTO firstcome_migrations VALUES (?1)",
                &values![version],
            );
        }
        // Not `Script::commit`, which counts on one statement per push.
        script.push("COMMIT", &[]);
        loan.run(&script).await?;
        loan.close().await;
        Ok(found)
    }

    async fn version(&self, loan: &mut Loan, mut script: Script<'_>) -> Result<usize, Error> {
        let version = script.push("SELECT MAX(version) FROM firstcome_migrations", &[]);
        let version = loan
            .run(&script)
            .await?
            .first(version, |row| row.optional_int())?;
        Ok(version.flatten().unwrap_or(0) as usize)
    }

    fn long_script(&self) -> Script<'_> {
        let mut script = self.script();
        script.timeout = limits::LONG_SCRIPT_TIMEOUT;
        script
    }
}
