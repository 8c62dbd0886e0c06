use firstcome_lock::FacadeError;

/// Why an order, or the lab itself, got no further. Each message is one line, with no password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("nothing remains")]
    SoldOut,
    #[error("there is no event with this id")]
    EventNotFound,
    #[error("the wait for a lock, a connection or a retry ran out")]
    TimedOut,
    #[error("the lab was interrupted")]
    Interrupted,
    #[error("{0}")]
    InvalidUrl(String),
    /// A server can't be used at all.
    #[error("{0}")]
    Setup(String),
    #[error("the database failed: {}", cause(.0))]
    Database(sqlx::Error),
    #[error("Redis failed: {0}")]
    Redis(String),
    #[error("{0}")]
    Other(String),
    #[error("{cause}; tables or Redis keys with `{prefix}` in their names may be left")]
    LeftBehind { prefix: String, cause: Box<Error> },
}

impl Error {
    pub(crate) fn is_duplicate(&self) -> bool {
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.is_unique_violation())
    }
}

/// Without sqlx's preamble, or the line of PostgreSQL's own source that it adds.
pub(crate) fn cause(error: &sqlx::Error) -> String {
    match error {
        sqlx::Error::Database(error) => error.message().to_owned(),
        sqlx::Error::Io(error) => error.to_string(),
        error => error.to_string(),
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match error {
            sqlx::Error::PoolTimedOut => Self::TimedOut,
            error => Self::Database(error),
        }
    }
}

impl From<redis::RedisError> for Error {
    fn from(error: redis::RedisError) -> Self {
        Self::Redis(error.to_string())
    }
}

impl From<firstcome_lock::Error> for Error {
    fn from(error: firstcome_lock::Error) -> Self {
        use firstcome_lock::Error::{Busy, InvalidUrl, LeaseLost};
        match error {
            Busy { .. } | LeaseLost { .. } => Self::TimedOut,
            InvalidUrl { .. } => Self::InvalidUrl(error.to_string()),
            error => Self::Other(error.to_string()),
        }
    }
}

impl From<FacadeError> for Error {
    fn from(error: FacadeError) -> Self {
        match error {
            FacadeError::Lock(error) => error.into(),
            FacadeError::Database(error) => error.into(),
            error => Self::Other(error.to_string()),
        }
    }
}
