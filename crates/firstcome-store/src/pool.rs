//! Connections, lent in the order they were asked for.
//!
//! sqlx's pool pings a connection each time it comes back, and can take back one with a
//! transaction open. This one never pings, and keeps only a connection known to be at rest.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::task::Poll;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout};

use crate::connection::{Connection, Results};
use crate::dialect::{Dialect, Fault};
use crate::plans::{Namer, Plans};
use crate::script::Script;
use crate::{Error, limits};

pub struct Pool {
    name: &'static str,
    dialect: Arc<dyn Dialect>,
    size: usize,
    permits: Arc<Semaphore>,
    idle: Mutex<Vec<Idle>>,
    prepares: AtomicBool,
}

struct Idle {
    connection: Connection,
    plans: Plans,
    since: Instant,
}

pub struct PoolUse {
    pub name: &'static str,
    pub busy: usize,
    pub size: usize,
}

/// The right to one connection. Dropping it in mid-script or mid-transaction hangs up, which
/// makes the server roll back.
pub struct Loan {
    pool: Arc<Pool>,
    connection: Option<Connection>,
    plans: Plans,
    /// The server may have closed the connection while it was idle.
    untried: bool,
    in_transaction: bool,
    _permit: OwnedSemaphorePermit,
}

struct Failure {
    fault: Fault,
    cause: String,
    timed_out: bool,
}

impl Pool {
    pub fn new(name: &'static str, dialect: &Arc<dyn Dialect>, size: usize) -> Arc<Self> {
        Arc::new(Self {
            name,
            dialect: dialect.clone(),
            size,
            permits: Arc::new(Semaphore::new(size)),
            idle: Mutex::default(),
            prepares: dialect.prepares().into(),
        })
    }

    pub async fn lend(self: &Arc<Self>) -> Loan {
        let permit = self.permits.clone().acquire_owned().await;
        let mut idle = self.idle.lock().expect("no panic under this lock");
        idle.retain(|idle| idle.since.elapsed() < limits::LONGEST_IDLE);
        let (connection, plans) = idle.pop().map(|idle| (idle.connection, idle.plans)).unzip();
        Loan {
            pool: self.clone(),
            untried: connection.is_some(),
            connection,
            plans: plans.unwrap_or_default(),
            in_transaction: false,
            _permit: permit.expect("the semaphore is never closed"),
        }
    }

    pub async fn lend_within(self: &Arc<Self>, wait: Duration) -> Result<Loan, Error> {
        let loan = timeout(wait, self.lend()).await;
        loan.map_err(|_| Error::Overloaded)
    }

    pub fn usage(&self) -> PoolUse {
        PoolUse {
            name: self.name,
            busy: self.size - self.permits.available_permits(),
            size: self.size,
        }
    }

    pub async fn close_idle(&self) {
        for Idle { connection, .. } in self.take_idle() {
            // A connection that can't be closed politely is closed all the same.
            let _ = timeout(limits::CONNECT_TIMEOUT, connection.close()).await;
        }
    }

    fn take_idle(&self) -> Vec<Idle> {
        std::mem::take(&mut *self.idle.lock().expect("no panic under this lock"))
    }

    async fn connect(&self) -> Result<Connection, Error> {
        let mut login = self.dialect.connect();
        let login = poll_fn(|context| {
            let mut polls = (0..limits::LOGIN_POLLS_PER_TURN).map(|_| login.as_mut().poll(context));
            polls.find(Poll::is_ready).unwrap_or(Poll::Pending)
        });
        let connected = timeout(limits::CONNECT_TIMEOUT, login).await;
        self.explain(connected)
            .map_err(|failure| match failure.fault {
                Fault::Locked => Error::Locked,
                _ => Error::Unavailable(failure.cause),
            })
    }

    fn explain<T, Late>(&self, result: Result<sqlx::Result<T>, Late>) -> Result<T, Failure> {
        let timed_out = result.is_err();
        let (fault, cause) = match result {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(sqlx::Error::Database(error))) => {
                let code = error.code().unwrap_or_default();
                // These classes quote the row, and so a customer.
                let cause = match code.len() == 5 && ["22", "23"].contains(&&code[..2]) {
                    true => format!("the database refused a row (SQLSTATE {code})"),
                    false => error.message().to_owned(),
                };
                (self.dialect.classify(&*error), cause)
            }
            Ok(Err(sqlx::Error::Io(error))) => (Fault::Other, error.to_string()),
            Ok(Err(error)) => (Fault::Other, error.to_string()),
            Err(_) => (Fault::Other, "the database didn't answer in time".into()),
        };
        Err(Failure {
            fault,
            cause,
            timed_out,
        })
    }
}

impl Loan {
    /// Runs the script. After a failure no transaction is left open.
    ///
    /// A loan's first script may be sent twice, so it must not commit.
    pub async fn run(&mut self, script: &Script<'_>) -> Result<Results, Error> {
        loop {
            let may_be_stale = std::mem::take(&mut self.untried);
            let mut connection = match self.connection.take() {
                Some(connection) => connection,
                None if self.in_transaction => {
                    return Err(Error::Unavailable("the transaction has ended".into()));
                }
                None => {
                    self.plans.forget();
                    Box::pin(self.pool.connect()).await?
                }
            };
            let preparing = self.plans.prepare(&script.plans);
            let mut results = Results::default();
            let sent = timeout(script.timeout, async {
                if let Some(sql) = preparing {
                    connection.run(&sql, &mut Results::default()).await?;
                }
                for piece in &script.pieces {
                    connection.run(piece, &mut results).await?;
                }
                Ok(())
            });
            let Err(failure) = self.pool.explain(sent.await) else {
                self.in_transaction = script.leaves_open.unwrap_or(self.in_transaction);
                self.connection = Some(connection);
                return Ok(results);
            };
            if failure.fault == Fault::OtherSession {
                self.pool.prepares.store(false, Ordering::Relaxed);
            }
            if failure.fault != Fault::Other {
                self.roll_back(connection, failure.fault).await;
            } else if failure.timed_out {
                // They may all lead to a server that is gone, and each would take as long to tell.
                drop(self.pool.take_idle());
            } else if may_be_stale {
                continue;
            }
            return failure.verdict(script, results);
        }
    }

    /// `None` where nothing is prepared.
    pub fn namer(&self) -> Option<Namer> {
        let prepares = self.pool.prepares.load(Ordering::Relaxed);
        prepares.then(|| self.plans.namer.clone())
    }

    /// Hangs up instead of returning the connection, which ends whatever its session holds.
    pub async fn close(mut self) {
        if let Some(connection) = self.connection.take() {
            let _ = timeout(limits::CONNECT_TIMEOUT, connection.close()).await;
        }
    }

    /// Frees the row lock before the caller frees the Redis lock. Only a wait for a lock leaves
    /// the connection in use: after other faults a new one may reach a healthier server.
    async fn roll_back(&mut self, mut connection: Connection, fault: Fault) {
        let mut script = Script::new(&*self.pool.dialect, None);
        script.roll_back();
        let mut ignored = Results::default();
        let done = timeout(
            script.timeout,
            connection.run(&script.pieces[0], &mut ignored),
        )
        .await;
        if matches!(done, Ok(Ok(()))) && fault == Fault::Locked && !self.in_transaction {
            self.connection = Some(connection);
        }
    }
}

impl Failure {
    fn verdict(self, script: &Script, results: Results) -> Result<Results, Error> {
        match (script.commit, self.fault) {
            (Some(commit), _) if results.finished() > commit.0 => Ok(results),
            (Some(commit), fault) if results.finished() == commit.0 || fault == Fault::Other => {
                Err(Error::OutcomeUnknown(self.cause))
            }
            (_, Fault::Locked) => Err(Error::Locked),
            (_, Fault::OtherSession) => Err(Error::OtherSession),
            (_, Fault::Duplicate) => Err(Error::Duplicate),
            (_, Fault::Refused | Fault::Other) => Err(Error::Unavailable(self.cause)),
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take().filter(|_| !self.in_transaction)
            && let Ok(mut idle) = self.pool.idle.lock()
        {
            let (plans, since) = (std::mem::take(&mut self.plans), Instant::now());
            idle.push(Idle {
                connection,
                plans,
                since,
            });
        }
    }
}
