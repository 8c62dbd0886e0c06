//! The HTTP service. Handlers parse, call the engine and render; no rule of a sale lives here.

mod access;
mod body;
mod front;
mod leftover;
mod limits;
mod openapi;
mod params;
mod problem;
mod routes;
mod server;

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use firstcome_engine::Engine;
use prometheus_client::registry::Registry;
use tokio_util::sync::CancellationToken;

pub use access::Keys;
pub use body::Body;
pub use front::Front;
pub use params::{EventPath, IdempotencyKey};
pub use problem::Problem;
pub use server::{listen, serve};

/// What every handler can reach.
struct App {
    engine: Engine,
    keys: Keys,
    metrics: Registry,
    stopping: CancellationToken,
}

type Shared = Arc<App>;

/// The whole service. Once `stopping` is cancelled, `/readyz` says that the node isn't ready.
pub fn service(engine: Engine, keys: Keys, stopping: CancellationToken) -> Front {
    let (router, document) = routes::all().split_for_parts();
    let document = axum::body::Bytes::from(openapi::complete(document));
    let json = [(axum::http::header::CONTENT_TYPE, "application/json")];
    let router: Router<Shared> = router
        .route("/openapi.json", get(async move || (json, document)))
        .merge(crate::console::router())
        .fallback(async || Problem::not_found())
        .method_not_allowed_fallback(async || Problem::method_not_allowed());

    let mut metrics = Registry::with_prefix("firstcome");
    let answers = front::Answers::register(&mut metrics);
    engine.register_metrics(&mut metrics);
    let is_open = keys.is_empty();
    let app = App {
        engine,
        keys,
        metrics,
        stopping,
    };
    Front::with(router.with_state(Arc::new(app)), is_open, answers)
}
