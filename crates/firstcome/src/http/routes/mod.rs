//! Every route, declared once for both the router and the OpenAPI document.

mod books;
mod events;
mod export;
mod node;
mod orders;

use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use firstcome_core::Answer;
use firstcome_store::Page;
use serde::Serialize;
use utoipa::{OpenApi, ToSchema};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::body::json;
use super::{Problem, Shared, openapi};

type Reply = Result<Response, Problem>;

pub fn all() -> OpenApiRouter<Shared> {
    OpenApiRouter::with_openapi(openapi::Document::openapi())
        .routes(routes!(events::create_event, events::list_events))
        .routes(routes!(
            events::get_event,
            events::edit_event,
            events::delete_event
        ))
        .routes(routes!(events::adjust_stock))
        .routes(routes!(orders::place_order, orders::list_orders))
        .routes(routes!(orders::list_customer_orders))
        .routes(routes!(orders::get_order))
        .routes(routes!(orders::confirm_order))
        .routes(routes!(orders::cancel_order))
        .routes(routes!(orders::extend_order))
        .routes(routes!(books::list_ledger))
        .routes(routes!(books::get_history))
        .routes(routes!(books::audit_event))
        .routes(routes!(export::export_orders))
        .routes(routes!(node::healthz))
        .routes(routes!(node::readyz))
        .routes(routes!(node::metrics))
}

/// One page of a list.
#[derive(Serialize, ToSchema)]
struct List<T> {
    data: Vec<T>,
    /// Pass it back as `after`. Null on the last page.
    #[schema(required)]
    next: Option<String>,
}

fn list<T: Serialize, C: ToString>(page: Page<T>, cursor: impl FnOnce(&T) -> C) -> Reply {
    let last = page.rows.last().filter(|_| page.has_more);
    let next = last.map(|row| cursor(row).to_string());
    ok(&List {
        data: page.rows,
        next,
    })
}

fn ok(value: &impl Serialize) -> Reply {
    Ok(json(StatusCode::OK, value))
}

/// Renders a command's success.
fn answered(status: StatusCode, answer: &Answer) -> Reply {
    let (mut response, replayed) = match answer {
        Answer::Order { order, replayed } => (json(status, order), *replayed),
        Answer::Event { event, replayed } => (json(status, event), *replayed),
        Answer::Done => (status.into_response(), false),
    };
    if replayed {
        (response.headers_mut()).insert("idempotent-replayed", HeaderValue::from_static("true"));
    }
    Ok(response)
}
