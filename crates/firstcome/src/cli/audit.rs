//! `firstcome audit`.

use anyhow::{Result, ensure};
use firstcome_core::EventId;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::client::Common;
use super::output;
use super::printer::Printer;

#[derive(clap::Args)]
#[command(after_help = "Exits 1 if the books don't add up.

Example:
  firstcome audit drop")]
pub struct Args {
    event: EventId,
    #[command(flatten)]
    common: Common,
}

#[derive(Deserialize)]
pub struct Report {
    pub ok: bool,
    pub problems: Vec<String>,
}

pub async fn run(Args { event, common }: Args) -> Result<()> {
    let printer = Printer::new(&common)?;
    let answer: Box<RawValue> = printer.client.get(&format!("events/{event}/audit")).await?;
    let report: Report = printer.parse(&answer)?;
    if printer.json {
        output::line(answer)?;
    } else if report.ok {
        output::line(format_args!(
            "The counters, orders and ledger of {event} agree."
        ))?;
    } else {
        output::line(report.problems.join("\n"))?;
    }
    ensure!(
        report.ok,
        "the books of {event} don't add up\n\
         Stop the sale with `firstcome events pause {event}`, and look for other writers to its tables."
    );
    Ok(())
}
