//! Accepting connections, within bounds, until told to stop.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::{Front, limits};

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = match address {
        SocketAddr::V4(_) => TcpSocket::new_v4()?,
        SocketAddr::V6(_) => TcpSocket::new_v6()?,
    };
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(limits::BACKLOG)
}

/// Serves until `stop` is cancelled, and returns once every request under way is answered.
pub async fn serve(listener: TcpListener, front: Front, stop: CancellationToken) {
    let front = Arc::new(front);
    let limit = connection_limit();
    let seats = Arc::new(Semaphore::new(limit));
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits::HEAD_TIMEOUT)
        .max_buf_size(limits::HEAD_BYTES)
        // Otherwise each connection keeps a copy of its largest answer, such as a script of /docs.
        .writev(true);

    let mut warned_at: Option<Instant> = None;
    while let Some((stream, seat)) = stop.run_until_cancelled(accept(&listener, &seats)).await {
        if seats.available_permits() == 0
            && warned_at.is_none_or(|at| at.elapsed() >= limits::FULL_WARNING_INTERVAL)
        {
            warned_at = Some(Instant::now());
            tracing::warn!(limit, "new connections must wait until others close");
        }
        let front = front.clone();
        let service = service_fn(move |request| {
            let front = front.clone();
            async move { Ok::<_, Infallible>(front.answer(request).await) }
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move {
            // A connection's failure is its client's to notice.
            let _ = connection.await;
            drop(seat);
        });
    }
    drop(listener);
    connections.shutdown().await;
}

async fn accept(
    listener: &TcpListener,
    seats: &Arc<Semaphore>,
) -> (TcpStream, OwnedSemaphorePermit) {
    let seat = seats.clone().acquire_owned().await;
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // It fails only on a connection that is already gone.
                let _ = stream.set_nodelay(true);
                return (stream, seat.expect("the semaphore is never closed"));
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                tracing::warn!(cause = error.to_string(), "can't accept a connection");
                sleep(limits::ACCEPT_PAUSE).await;
            }
        }
    }
}

/// Raises the soft limit on open files, often just 1,024, as far as is useful and allowed.
fn connection_limit() -> usize {
    let wanted = limits::CONNECTIONS + limits::RESERVED_FILES;
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE).unwrap_or((wanted, wanted));
    let raised = soft.max(wanted.min(hard));
    let files = setrlimit(Resource::RLIMIT_NOFILE, raised, hard).map_or(soft, |()| raised);
    let for_clients = files.saturating_sub(limits::RESERVED_FILES).max(files / 2);
    for_clients.min(limits::CONNECTIONS) as usize
}
