//! What every request passes before and after its route: the guard, an id, metrics and the log.

use std::time::Instant;

use axum::Router;
use axum::http::header::CONNECTION;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use firstcome_engine::seconds_histogram;
use hyper::body::Incoming;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use tower_service::Service;

use super::leftover::Leftover;
use super::problem::Code;
use super::{access, limits};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub struct Front {
    router: Router,
    /// The node has no keys.
    is_open: bool,
    answers: Answers,
}

type Label = (&'static str, &'static str);

pub struct Answers {
    count: Family<[Label; 2], Counter>,
    seconds: Family<[Label; 1], Histogram>,
}

/// Few enough to label metrics by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Order,
    Change,
    Admin,
    Read,
}

impl Front {
    /// Serves other routes than ours, as a node without keys would.
    pub fn new(router: Router) -> Self {
        Self::with(router, true, Answers::register(&mut Registry::default()))
    }

    pub(super) fn with(router: Router, is_open: bool, answers: Answers) -> Self {
        Self {
            router,
            is_open,
            answers,
        }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let began = Instant::now();
        // Copies, since a part of the request would keep its whole read buffer while it waits.
        let (method, path) = (request.method().clone(), request.uri().path().to_owned());
        let kind = Kind::of(&method, &path);
        let id = request_id(request.headers());
        let guard = match self.is_open && !["/healthz", "/readyz"].contains(&path.as_str()) {
            true => access::check_local(request.headers()),
            false => Ok(()),
        };
        let request = request.map(Leftover::new);
        let leftover = request.body().clone();
        let mut response = match guard {
            Ok(()) => self.router.clone().call(request).await.into_response(),
            Err(problem) => problem.into_response(),
        };
        if !leftover.discard().await {
            (response.headers_mut()).insert(CONNECTION, HeaderValue::from_static("close"));
        }

        let status = response.status();
        let code = match response.extensions().get() {
            Some(Code(code)) => code,
            None if status.is_server_error() => "unavailable",
            None => "ok",
        };
        self.answers.record(kind, code, began);
        macro_rules! log {
            ($level:ident) => {
                // The query can name a customer, so only the path is logged.
                tracing::$level!(
                    request_id = id.to_str().ok(),
                    method = method.as_str(),
                    path,
                    status = status.as_u16(),
                    code,
                    ms = began.elapsed().as_millis() as u64,
                    "answered"
                )
            };
        }
        if status == StatusCode::INTERNAL_SERVER_ERROR {
            log!(error);
        } else if kind == Kind::Admin && status.is_success() {
            log!(info);
        } else {
            log!(debug);
        }
        response.headers_mut().insert(REQUEST_ID, id);
        response
    }
}

fn request_id(headers: &HeaderMap) -> HeaderValue {
    let given = headers.get(REQUEST_ID).filter(|id| {
        (1..=limits::REQUEST_ID_BYTES).contains(&id.len())
            && id.as_bytes().iter().all(u8::is_ascii_graphic)
    });
    let id = match given {
        Some(id) => HeaderValue::from_bytes(id.as_bytes()),
        None => HeaderValue::try_from(format!("{:016x}", rand::random::<u64>())),
    };
    id.expect("visible ASCII fits a header")
}

impl Kind {
    fn of(method: &Method, path: &str) -> Self {
        if method.is_safe() {
            Self::Read
        } else if path.starts_with("/v1/orders/") {
            Self::Change
        } else if method == Method::POST && path.ends_with("/orders") {
            Self::Order
        } else {
            Self::Admin
        }
    }

    fn label(self) -> Label {
        let name = match self {
            Self::Order => "order",
            Self::Change => "change",
            Self::Admin => "admin",
            Self::Read => "read",
        };
        ("kind", name)
    }
}

impl Answers {
    pub(super) fn register(registry: &mut Registry) -> Self {
        let answers = Self {
            count: Family::default(),
            seconds: Family::new_with_constructor(seconds_histogram),
        };
        registry.register(
            "answers",
            "Answers, by the kind of request and the code",
            answers.count.clone(),
        );
        registry.register(
            "answer_seconds",
            "From a request's head to its answer",
            answers.seconds.clone(),
        );
        answers
    }

    fn record(&self, kind: Kind, code: &'static str, began: Instant) {
        self.count
            .get_or_create(&[kind.label(), ("code", code)])
            .inc();
        (self.seconds.get_or_create(&[kind.label()])).observe(began.elapsed().as_secs_f64());
    }
}
