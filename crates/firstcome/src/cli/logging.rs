//! The service's log.

use std::io::{IsTerminal, stderr};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
#[command(next_help_heading = "Logs")]
pub struct LogArgs {
    /// How each line is written
    #[arg(
        long,
        env = "FIRSTCOME_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text"
    )]
    log_format: Format,
    /// error, warn, info, or debug for a line per request
    #[arg(
        long,
        env = "FIRSTCOME_LOG_LEVEL",
        value_name = "LEVEL",
        default_value = "info"
    )]
    log_level: Level,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogArgs {
    pub fn start(&self) {
        // Only our own crates: the drivers' lines can quote a URL's parameters or a row.
        let ours = Targets::new().with_target("firstcome", self.log_level);
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(stderr)
            .with_target(false);
        let lines = match self.log_format {
            Format::Text => lines.with_ansi(stderr().is_terminal()).boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        tracing_subscriber::registry().with(lines).with(ours).init();
    }
}
