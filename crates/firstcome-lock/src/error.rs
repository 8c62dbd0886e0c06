/// Why a lock was not granted, or not kept. No message holds a password.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Someone else held the lock, or was ahead in its queue, for the whole wait.
    #[error("the lock {name:?} is busy")]
    #[non_exhaustive]
    Busy {
        /// The lock's name.
        name: String,
    },

    /// Redis gave no answer in about a second, or can't take writes now.
    #[error("Redis is unreachable: {reason}")]
    #[non_exhaustive]
    Unreachable {
        /// What was tried last, and how it failed.
        reason: String,
    },

    /// The user or password is wrong or missing, or the user lacks a permission.
    #[error("Redis refused the login: {reason}")]
    #[non_exhaustive]
    LoginRefused {
        /// The server's words.
        reason: String,
    },

    /// A key that the lock needs holds something else. It is left as it is.
    #[error("the Redis key {key:?} holds something that is not part of a lock")]
    #[non_exhaustive]
    ForeignValue {
        /// The key in the way.
        key: String,
    },

    /// The lease ran out or the key was removed, so someone else may have entered.
    #[error("the lease on the lock {name:?} was lost")]
    #[non_exhaustive]
    LeaseLost {
        /// The lock's name.
        name: String,
    },

    /// Too few replicas confirmed the grant in time, so it was given back.
    #[error("{confirmed} of {wanted} replicas confirmed the lock {name:?}")]
    #[non_exhaustive]
    NotReplicated {
        /// The lock's name.
        name: String,
        /// What [`Options::replicas`](crate::Options::replicas) asked for.
        wanted: u32,
        /// How many answered.
        confirmed: u32,
    },

    /// Redis answered with an error that waiting won't cure, such as a disabled command.
    #[error("Redis rejected the request: {reason}")]
    #[non_exhaustive]
    Rejected {
        /// The server's words.
        reason: String,
    },

    /// The URL has none of the forms that [`Locks::open`](crate::Locks::open) lists.
    #[error("invalid Redis URL: {reason}")]
    #[non_exhaustive]
    InvalidUrl {
        /// What it should be.
        reason: String,
    },

    /// No lock can have this name or lease.
    #[error("invalid lock request: {reason}")]
    #[non_exhaustive]
    InvalidRequest {
        /// What it should be.
        reason: String,
    },
}

impl Error {
    pub(crate) fn busy(name: &str) -> Self {
        Self::Busy { name: name.into() }
    }

    pub(crate) fn lease_lost(name: &str) -> Self {
        Self::LeaseLost { name: name.into() }
    }

    pub(crate) fn unreachable(reason: impl Into<String>) -> Self {
        Self::Unreachable {
            reason: reason.into(),
        }
    }

    pub(crate) fn invalid_url(reason: impl Into<String>) -> Self {
        Self::InvalidUrl {
            reason: reason.into(),
        }
    }

    pub(crate) fn invalid_request(reason: impl Into<String>) -> Self {
        Self::InvalidRequest {
            reason: reason.into(),
        }
    }

    /// For a task of ours that ended early.
    pub(crate) fn runtime_stopped() -> Self {
        Self::unreachable("the Tokio runtime that served the request has stopped")
    }
}
