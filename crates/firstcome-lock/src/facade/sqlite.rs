//! SQLite: the file's write lock, which is one for all names. The connection's busy timeout is its wait.

use std::time::Duration;

use sqlx::{Executor, SqlSafeStr, Sqlite, SqliteConnection};

use super::dialect::{self, Dialect};

const SQLITE_BUSY: i32 = 5;

impl Dialect for Sqlite {
    const SURVIVES_INTERRUPTION: bool = true;

    async fn begin(
        connection: &mut SqliteConnection,
        _: &[String],
        _: Duration,
    ) -> sqlx::Result<bool> {
        let statements = "BEGIN IMMEDIATE; SAVEPOINT firstcome".into_sql_str();
        match dialect::begin::<Self>(connection, statements).await {
            Err(error) if is_busy(&error) => return Ok(false),
            begun => begun?,
        }
        // Some errors roll the whole transaction back, and the statements after them would commit one by one.
        connection.lock_handle().await?.set_commit_hook(|| false);
        Ok(true)
    }

    async fn verify(connection: &mut SqliteConnection) -> sqlx::Result<()> {
        connection.execute("RELEASE SAVEPOINT firstcome").await?;
        allow_commits(connection).await
    }

    async fn clean_up(connection: &mut SqliteConnection, _: &[String]) -> sqlx::Result<()> {
        allow_commits(connection).await
    }
}

async fn allow_commits(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    connection.lock_handle().await?.remove_commit_hook();
    Ok(())
}

/// The low byte of an extended code is the plain one.
fn is_busy(error: &sqlx::Error) -> bool {
    let code = error
        .as_database_error()
        .and_then(|error| error.code()?.parse::<i32>().ok());
    code.is_some_and(|code| code & 0xff == SQLITE_BUSY)
}
