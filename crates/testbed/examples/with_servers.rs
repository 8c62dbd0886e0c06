//! The program behind `scripts/with-servers`, which checks the arguments.

use std::env;
use std::process::{Command, ExitCode};

use testbed::{DatabaseServer, Kind, Redis};

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [database, program, arguments @ ..] = &arguments[..] else {
        panic!("expected a database and a command");
    };
    let kind = match database.to_str() {
        Some("postgres") => Kind::Postgres,
        _ => Kind::MySql,
    };
    let (server, redis) = tokio::join!(DatabaseServer::start(kind), Redis::start());
    let status = Command::new(program)
        .args(arguments)
        .env("FIRSTCOME_DATABASE", server.database().await.url())
        .env("FIRSTCOME_REDIS", redis.url())
        .status();
    match status {
        Ok(status) => ExitCode::from(status.code().unwrap_or(1) as u8),
        Err(error) => {
            eprintln!("error: can't run {}: {error}", program.display());
            ExitCode::FAILURE
        }
    }
}
