//! The command line. Results go to standard output, logs and progress to standard error.

mod keys;
mod lab;
mod lock;
mod logging;
mod serve;
mod usage;

use std::process::ExitCode;

use clap::Parser;

use usage::WrongUsage;

/// First-come-first-served ordering that never oversells.
#[derive(Parser)]
#[command(name = "firstcome", version, max_term_width = 100)]
enum Command {
    /// Run the service
    Serve(Box<serve::Args>),
    /// Compare locking designs on your own database and Redis
    Lab(lab::Args),
    /// Run a command while holding a Redis lock
    Lock(lock::Args),
}

pub fn main() -> ExitCode {
    let result = match Command::try_parse() {
        Ok(command) => run(command),
        Err(error) => Err(WrongUsage::from_clap(error).into()),
    };
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(if error.is::<WrongUsage>() { 2 } else { 1 })
    })
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // It fails only when a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring is what sqlx uses, and needs no CMake to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Runtime::new()?;
    let result = runtime.block_on(async {
        match command {
            Command::Serve(args) => serve::run(*args).await,
            Command::Lab(args) => lab::run(args).await,
            Command::Lock(args) => lock::run(args).await,
        }
    });
    // A name lookup that hangs must not keep the process from ending.
    runtime.shutdown_background();
    result
}
