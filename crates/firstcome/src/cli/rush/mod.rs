//! `firstcome rush`: a rehearsal of a sale against running nodes.

mod report;
mod tally;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::value_parser;
use firstcome_core::limits;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::audit;
use super::client::{Access, Address, Client, Failure};
use super::output;
use super::view::Event;
use report::Report;
use tally::Tally;

/// A buyer who has waited this long counts as failed.
const ORDER_TIMEOUT: Duration = Duration::from_secs(60);
/// Creating the event can't be interrupted, so a silent node must not hold it up for long.
const CREATE_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(after_help = "Exits 1 if a request failed or the result is wrong. \
The rehearsal event is deleted either way. A --key must be an admin key.

Examples:
  firstcome rush
  firstcome rush --stock 10000 --buyers 50000 --connections 512
  firstcome rush --url http://127.0.0.1:8081 --url http://127.0.0.1:8082 --json")]
pub struct Args {
    /// A node to call. Repeat it to spread the buyers over several
    #[arg(long = "url", value_name = "URL", value_delimiter = ',')]
    #[arg(env = "FIRSTCOME_URL", default_value = Address::DEFAULT)]
    urls: Vec<Address>,
    #[command(flatten)]
    access: Access,
    /// Units on sale
    #[arg(long, value_name = "N", default_value_t = 100)]
    #[arg(value_parser = value_parser!(u64).range(0..=limits::STOCK.cast_unsigned()))]
    stock: u64,
    /// Buyers, who each order one unit
    #[arg(long, value_name = "N", default_value_t = 1_000, value_parser = value_parser!(u32).range(1..))]
    buyers: u32,
    /// Orders in flight at once
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    connections: u16,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
}

struct Rehearsal<'a> {
    args: &'a Args,
    nodes: Vec<Client>,
    event: String,
}

pub async fn run(args: Args) -> Result<()> {
    // The soft limit on open files is often 1,024. If it stays, the failed requests say so.
    let _ = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard, hard));
    let nodes = args.urls.iter().map(|url| Client::new(url, &args.access));
    let rehearsal = Rehearsal {
        args: &args,
        nodes: nodes.collect::<Result<_>>()?,
        event: format!("rush-{:012x}", rand::random::<u64>() >> 16),
    };

    // A signal doesn't cut the creation short, or the deletion could overtake it.
    let mut interrupts = Interrupts::listen()?;
    let sale = match rehearsal.create().await {
        Ok(()) => interrupts.or(rehearsal.sell_and_check()).await,
        Err(failure) if failure.may_have_been_done() => Err(failure.into()),
        Err(failure) => return Err(failure.into()),
    };
    match (sale, interrupts.or(rehearsal.delete()).await) {
        (sale, Ok(())) => sale,
        (Ok(()), Err(error)) => Err(error.context(rehearsal.left_behind())),
        (Err(error), Err(_)) => bail!("{error:#}\nAlso, {}", rehearsal.left_behind()),
    }
}

impl Rehearsal<'_> {
    fn path(&self) -> String {
        format!("events/{}", self.event)
    }

    async fn create(&self) -> Result<(), Failure> {
        let (node, stock) = (&self.nodes[0], self.args.stock);
        let event = json!({"id": self.event, "name": "Rush", "stock": stock, "rehearsal": true});
        let request = node.request(Method::POST, "events").json(&event);
        node.call::<Event>(request.timeout(CREATE_TIMEOUT))
            .await
            .map(drop)
    }

    async fn sell_and_check(&self) -> Result<()> {
        self.check_that_nodes_share_the_event().await?;
        let started = Instant::now();
        let mut tally = self.sell().await?;
        let took = started.elapsed();

        let first = &self.nodes[0];
        let event: Event = first.get(&self.path()).await?;
        let report = Report::new(&tally, &event, took);
        if self.args.json {
            output::line(serde_json::to_string(&report)?)?;
        } else {
            output::line(format_args!("{report}\n\n{}", report::histogram(&tally)))?;
        }

        let mut problems = tally.problems(self.args.stock, &event);
        let audit: audit::Report = first.get(&format!("{}/audit", self.path())).await?;
        problems.extend(audit.problems.iter().map(|found| format!("audit: {found}")));
        ensure!(
            problems.is_empty() && audit.ok,
            "the rush went wrong\n{}",
            problems.join("\n")
        );
        if !self.args.json {
            output::line("\nCounts, positions, counters and the audit are right.")?;
        }
        Ok(())
    }

    async fn check_that_nodes_share_the_event(&self) -> Result<()> {
        for other in &self.nodes[1..] {
            match other.get::<Event>(&self.path()).await {
                Err(failure) if failure.code() == Some("event_not_found") => bail!(
                    "{} doesn't see the event made on {}\nStart the nodes with the same --database.",
                    other.node(),
                    self.nodes[0].node()
                ),
                answer => answer?,
            };
        }
        Ok(())
    }

    async fn sell(&self) -> Result<Tally> {
        let style = "{bar:40.cyan/dim} {human_pos} of {human_len} buyers";
        let progress = ProgressBar::new(self.args.buyers.into())
            .with_style(ProgressStyle::with_template(style)?)
            .with_finish(ProgressFinish::AndClear);
        let mut answers = stream::iter((1..=self.args.buyers).zip(self.nodes.iter().cycle()))
            .map(|(buyer, node)| self.order(node, buyer))
            .buffer_unordered(self.args.connections.into());
        let mut tally = Tally::new()?;
        while let Some((position, latency)) = answers.next().await {
            tally.count(position, latency)?;
            progress.inc(1);
        }
        Ok(tally)
    }

    async fn order(&self, node: &Client, buyer: u32) -> (Result<u64, Failure>, Duration) {
        #[derive(Deserialize)]
        struct Placed {
            position: u64,
        }

        let request = (node.request(Method::POST, &format!("{}/orders", self.path())))
            .timeout(ORDER_TIMEOUT)
            .header("Idempotency-Key", buyer)
            .json(&json!({"customer": format!("rush-buyer-{buyer}")}));
        let sent = Instant::now();
        let placed = node.call::<Placed>(request).await;
        (placed.map(|order| order.position), sent.elapsed())
    }

    /// Any node can do it, and the first may be the one that failed.
    async fn delete(&self) -> Result<()> {
        let mut deleted = Ok(());
        for node in &self.nodes {
            deleted = match node.send(node.request(Method::DELETE, &self.path())).await {
                Err(failure) if failure.code() != Some("event_not_found") => Err(failure),
                _ => return Ok(()),
            };
        }
        Ok(deleted?)
    }

    fn left_behind(&self) -> String {
        let event = &self.event;
        format!("the rehearsal may be left; remove it with `firstcome events delete {event}`")
    }
}

struct Interrupts {
    ctrl_c: Signal,
    terminate: Signal,
}

impl Interrupts {
    fn listen() -> Result<Self> {
        let listen = |kind| signal(kind).context("can't listen for signals");
        Ok(Self {
            ctrl_c: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
        })
    }

    async fn next(&mut self) -> anyhow::Error {
        tokio::select! {
            _ = self.ctrl_c.recv() => anyhow!("interrupted"),
            _ = self.terminate.recv() => anyhow!("terminated"),
        }
    }

    /// Does the work unless a signal comes first.
    async fn or(&mut self, work: impl Future<Output = Result<()>>) -> Result<()> {
        tokio::select! {
            biased;
            stop = self.next() => Err(stop),
            result = work => result,
        }
    }
}
