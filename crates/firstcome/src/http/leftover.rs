//! What a route leaves unread of a request's body, as when it refuses by the head alone.
//!
//! hyper would close that connection without saying so, and the client's next request on it would
//! fail. The reset can even overtake the refusal. So the rest is read, or the closing is announced.

use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard};
use std::task::{Context, Poll};

use futures_util::StreamExt;
use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};
use tokio::time::timeout;

use super::limits;

/// A body that outlives the route that it was lent to.
#[derive(Clone)]
pub struct Leftover(Arc<Mutex<Incoming>>);

impl Leftover {
    pub fn new(body: Incoming) -> Self {
        Self(Arc::new(body.into()))
    }

    /// Returns whether the connection can take another request.
    pub async fn discard(self) -> bool {
        if self.is_end_stream() {
            return true;
        }
        let is_short = self.size_hint().lower() <= limits::LEFTOVER_BYTES as u64;
        is_short && Box::pin(timeout(limits::LEFTOVER_TIMEOUT, self.ends_soon())).await == Ok(true)
    }

    async fn ends_soon(self) -> bool {
        let (mut chunks, mut bytes) = (axum::body::Body::new(self).into_data_stream(), 0);
        while let Some(chunk) = chunks.next().await {
            match chunk {
                Ok(chunk) if bytes + chunk.len() <= limits::LEFTOVER_BYTES => bytes += chunk.len(),
                _ => return false,
            }
        }
        true
    }

    fn body(&self) -> MutexGuard<'_, Incoming> {
        self.0.lock().expect("no panic under this lock")
    }
}

impl Body for Leftover {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        Pin::new(&mut *self.body()).poll_frame(context)
    }

    fn is_end_stream(&self) -> bool {
        self.body().is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body().size_hint()
    }
}
