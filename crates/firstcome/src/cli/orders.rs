//! `firstcome orders`.

use std::io::{BufRead, BufReader, Seek, Write};

use anyhow::{Context, Result};
use clap::Subcommand;
use firstcome_core::{Customer, EventId, Key, OrderId, OrderStatus, Text};
use reqwest::Method;
use serde_json::json;

use super::client::{Client, Common};
use super::output::{self, Reader};
use super::printer::{Limit, Printer};
use super::view::Order;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  firstcome orders list drop --status held
  firstcome orders list --customer u-17
  firstcome orders export drop > drop.csv")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    /// List an event's orders by position, or a customer's over all events
    #[command(after_help = "Examples:
  firstcome orders list drop --status held
  firstcome orders list drop --idempotency-key cart-881
  firstcome orders list --customer u-17")]
    List(List),
    /// Show an order
    #[command(after_help = "Example:\n  firstcome orders show \"$ORDER\"")]
    Show { order: OrderId },
    /// Confirm a held order, or an expired one whose units are still free
    #[command(after_help = "Example:\n  firstcome orders confirm \"$ORDER\" --reference pay-1")]
    Confirm {
        order: OrderId,
        /// The payment's id
        #[arg(long)]
        reference: Option<Text>,
        /// Refuse if the hold has expired
        #[arg(long)]
        only_if_held: bool,
    },
    /// Cancel an order, and put its units on sale again
    #[command(after_help = "Example:\n  firstcome orders cancel \"$ORDER\" --no-restock")]
    Cancel {
        order: OrderId,
        /// Take the units out of the stock instead
        #[arg(long)]
        no_restock: bool,
        /// Refuse if the order is confirmed
        #[arg(long)]
        only_if_held: bool,
    },
    /// Write every order of an event to standard output, as CSV
    #[command(after_help = "Example:\n  firstcome orders export drop > drop.csv")]
    Export { event: EventId },
}

#[derive(clap::Args)]
struct List {
    #[arg(required_unless_present = "customer")]
    event: Option<EventId>,
    /// Only this customer's
    #[arg(long)]
    customer: Option<Customer>,
    /// Only those that are held, confirmed, expired or cancelled
    #[arg(long, requires = "event")]
    status: Option<OrderStatus>,
    /// Only the one that was placed with this key
    #[arg(long, value_name = "KEY", requires = "event")]
    idempotency_key: Option<Key>,
    #[command(flatten)]
    limit: Limit,
}

pub async fn run(args: Args) -> Result<()> {
    let printer = Printer::new(&args.common)?;
    let client = &printer.client;
    let post = |order, action| client.request(Method::POST, &format!("orders/{order}/{action}"));
    let request = match args.command {
        Command::Show { order } => client.request(Method::GET, &format!("orders/{order}")),
        Command::Confirm {
            order,
            reference,
            only_if_held,
        } => post(order, "confirm")
            .json(&json!({"reference": reference, "only_if_held": only_if_held})),
        Command::Cancel {
            order,
            no_restock,
            only_if_held,
        } => post(order, "cancel")
            .json(&json!({"restock": !no_restock, "only_if_held": only_if_held})),
        Command::List(filters) => return list(&printer, filters).await,
        Command::Export { event } if printer.json => {
            let path = format!("events/{event}/orders");
            return printer.list::<Order>(&path, &[], Limit::default()).await;
        }
        Command::Export { event } => return export(client, &event).await,
    };
    printer.one::<Order>(request).await
}

async fn list(printer: &Printer, list: List) -> Result<()> {
    let path = match list.event {
        Some(event) => format!("events/{event}/orders"),
        None => "orders".into(),
    };
    let filters = [
        ("customer", list.customer.as_ref().map(Customer::as_str)),
        ("status", list.status.map(OrderStatus::as_str)),
        ("key", list.idempotency_key.as_ref().map(Key::as_str)),
    ];
    printer.list::<Order>(&path, &filters, list.limit).await
}

/// Half a CSV file looks like a whole one, so nothing is written until all of it has arrived.
async fn export(client: &Client, event: &EventId) -> Result<()> {
    const NO_ROOM: &str = "can't keep the export in a temporary file; set TMPDIR to another folder";
    let request = client.request(Method::GET, &format!("events/{event}/orders.csv"));
    let mut response = client.send(request).await?;
    let mut file = tempfile::tempfile().context(NO_ROOM)?;
    while let Some(chunk) = (response.chunk().await)
        .map_err(|error| client.lost(error))
        .context("the export broke off, and none of it was written")?
    {
        file.write_all(&chunk).context(NO_ROOM)?;
    }

    file.rewind()?;
    let mut file = BufReader::new(file);
    loop {
        let chunk = file.fill_buf()?;
        let length = chunk.len();
        if length == 0 || output::write(chunk)? == Reader::Gone {
            return Ok(());
        }
        file.consume(length);
    }
}
