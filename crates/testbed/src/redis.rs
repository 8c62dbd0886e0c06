//! A Redis server of one test's own.

use nix::sys::signal::Signal;
use redis::{AsyncConnectionConfig, FromRedisValue};

use crate::supervisor::{Program, Supervisor, find};
use crate::{DEADLINE, Proxy};

const READY: &str = "Ready to accept connections";

/// A Redis that saves nothing, and stops when dropped.
pub struct Redis {
    port: u16,
    program: Program,
    supervisor: Supervisor,
}

impl Redis {
    pub async fn start() -> Self {
        Self::start_with(&[]).await
    }

    /// With further arguments for `redis-server`, such as `["--maxmemory", "1mb"]`.
    pub async fn start_with(args: &[&str]) -> Self {
        let server = find("redis-server", &[], "Redis (`redis-server`)");
        let on_port = |port: u16| {
            Program::at(&server)
                .args(["--port", &port.to_string()])
                .args(["--bind", "127.0.0.1", "--save", ""])
                .args(args)
        };
        let supervisor = Supervisor::new("redis", Signal::SIGKILL);
        let port = supervisor.start(on_port, READY).await;
        Self {
            port,
            program: on_port(port),
            supervisor,
        }
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        url(self.port)
    }

    /// The URL through a proxy for [`Self::port`].
    pub fn url_via(&self, proxy: &Proxy) -> String {
        url(proxy.port())
    }

    /// Runs one command on a connection of its own: `redis.query::<i64>(&["EXISTS", "a"])`.
    pub async fn query<T: FromRedisValue>(&self, command: &[&str]) -> T {
        let patient = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(DEADLINE))
            .set_response_timeout(Some(DEADLINE));
        let mut connection = redis::Client::open(self.url())
            .expect("a valid URL")
            .get_multiplexed_async_connection_with_config(&patient)
            .await
            .expect("connect to the test's Redis");
        redis::Cmd::new()
            .arg(command)
            .query_async(&mut connection)
            .await
            .unwrap_or_else(|error| panic!("{command:?}: {error}"))
    }

    pub fn kill(&self) {
        self.supervisor.kill();
    }

    /// Starts an empty server on the same port, killing the old one first if it still runs.
    pub async fn restart(&self) {
        self.supervisor.restart(&self.program, READY).await;
    }

    /// Stops the process: connections stay open and nothing is answered.
    pub fn freeze(&self) {
        self.supervisor.signal(Signal::SIGSTOP);
    }

    pub fn thaw(&self) {
        self.supervisor.signal(Signal::SIGCONT);
    }
}

fn url(port: u16) -> String {
    format!("redis://127.0.0.1:{port}")
}
