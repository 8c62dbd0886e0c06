//! What can go wrong. No message holds a password or a customer's id.

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid database URL: {0}")]
    InvalidUrl(String),
    /// The server or its tables aren't ones that this program can use.
    #[error("{0}")]
    Setup(String),
    /// Nothing was done, and trying again is safe.
    #[error("another transaction holds the lock")]
    Locked,
    /// Nothing was done.
    #[error("no connection came free in time")]
    Overloaded,
    /// Nothing was done.
    #[error("a unique constraint refused a row")]
    Duplicate,
    /// Nothing was done, and the next try won't depend on the session.
    #[error("a pooler switched the connection to another session")]
    OtherSession,
    /// Nothing was done.
    #[error("{0}")]
    Unavailable(String),
    /// COMMIT was sent, and its answer didn't come.
    #[error("the outcome of a commit is unknown: {0}")]
    OutcomeUnknown(String),
    /// A row that this program could not have written.
    #[error("column {column} of a stored row is damaged: {cause}")]
    Damaged { column: usize, cause: String },
}
