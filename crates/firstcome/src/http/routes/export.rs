//! An event's orders as CSV. Each page is read only when the client is ready for it.

use std::borrow::Cow;

use axum::body::Body;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use firstcome_core::{EventId, Key, Order, Refusal, Sku, Text};
use firstcome_engine::{Engine, Error};
use firstcome_store::Export;
use futures_util::{StreamExt, stream};

use super::Reply;
use crate::http::access::Admin;
use crate::http::params::NoQuery;
use crate::http::{EventPath, Shared};

/// Without the byte-order mark, Excel reads the file in the system's code page.
const HEADER: &str =
    "\u{feff}id,position,customer,status,sku,quantity,key,reference,created_at,expires_at\r\n";

/// Export an event's orders
///
/// Needs an admin key. One row per order line. A cell that a spreadsheet would run as a formula
/// begins with `'`. After a failure the connection is cut, so the download fails too.
#[utoipa::path(get, path = "/v1/events/{id}/orders.csv", tag = "books", params(("id" = EventId, Path)), responses(
    (status = 200, description = "UTF-8 with a byte-order mark.", body = String, content_type = "text/csv"),
    (status = 404, description = "`event_not_found`"),
))]
pub async fn export_orders(
    _: Admin,
    _: NoQuery,
    app: State<Shared>,
    EventPath(id): EventPath,
) -> Reply {
    let export = app.engine.explain(app.engine.store().export(&id).await)?;
    let export = export.ok_or(Refusal::EventNotFound)?;
    let pages = stream::try_unfold((app.engine.clone(), export), next_page);
    let file = stream::iter([Ok(HEADER.into())]).chain(pages);
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8".to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("attachment; filename=\"{id}-orders.csv\""),
        ),
    ];
    Ok((headers, Body::from_stream(file)).into_response())
}

type Source = (Engine, Export);

async fn next_page((engine, mut export): Source) -> Result<Option<(Vec<u8>, Source)>, Error> {
    let orders = engine.explain(export.next_page().await)?;
    if orders.is_empty() {
        return Ok(None);
    }
    let rows = rows(&orders).expect("writing to memory can't fail");
    Ok(Some((rows, (engine, export))))
}

fn rows(orders: &[Order]) -> csv::Result<Vec<u8>> {
    let mut csv =
        (csv::WriterBuilder::new().terminator(csv::Terminator::CRLF)).from_writer(Vec::new());
    for order in orders {
        for (sku, quantity) in order.units_by_item() {
            csv.serialize((
                order.id,
                order.position,
                as_text(order.customer.as_str()),
                order.status,
                sku.map(Sku::as_str).map(as_text),
                quantity,
                order.key.as_ref().map(Key::as_str).map(as_text),
                order.reference.as_ref().map(Text::as_str).map(as_text),
                order.created_at,
                order.expires_at,
            ))?;
        }
    }
    csv.into_inner().map_err(|error| error.into_error().into())
}

/// East Asian editions of Excel begin a formula at the full-width signs too.
fn as_text(cell: &str) -> Cow<'_, str> {
    match cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
        true => format!("'{cell}").into(),
        false => cell.into(),
    }
}
