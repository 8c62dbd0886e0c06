//! What a request says in its path, its query and its headers.

use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use firstcome_core::{EventId, Key, OrderId, Refusal};
use percent_encoding::percent_decode_str;
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use utoipa::openapi::{KnownFormat, ObjectBuilder, SchemaFormat, Type};

use super::{Problem, limits};

/// The event in the path. What can't be an id names no event.
pub struct EventPath(pub EventId);

pub struct OrderPath(pub OrderId);

async fn path_id<T: FromStr>(parts: &mut Parts, missing: Refusal) -> Result<T, Problem> {
    let id = Path::<String>::from_request_parts(parts, &()).await.ok();
    id.and_then(|id| id.parse().ok())
        .ok_or_else(|| missing.into())
}

impl<S: Sync> FromRequestParts<S> for EventPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        path_id(parts, Refusal::EventNotFound).await.map(Self)
    }
}

impl<S: Sync> FromRequestParts<S> for OrderPath {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        path_id(parts, Refusal::OrderNotFound).await.map(Self)
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let query = parts.uri.query().unwrap_or_default();
        // The parser would put a replacement character for such bytes, and so name someone else.
        if percent_decode_str(query).decode_utf8().is_err() {
            return Err(Problem::invalid("query", "should be UTF-8"));
        }
        let pairs = form_urlencoded::parse(query.as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs));
        parsed
            .map(Self)
            .map_err(|error| match error.path().iter().len() {
                0 => Problem::invalid("query", error.inner()),
                _ => Problem::invalid(error.path(), error.inner()),
            })
    }
}

/// Refuses any query parameter.
pub struct NoQuery;

impl<S: Sync> FromRequestParts<S> for NoQuery {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        match form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()).next() {
            Some((name, _)) => Err(Problem::invalid(
                name,
                "this route takes no query parameters",
            )),
            None => Ok(Self),
        }
    }
}

/// Reads a query parameter as its type reads text.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<T, D::Error> {
    String::deserialize(deserializer)?
        .parse()
        .map_err(D::Error::custom)
}

pub fn parsed_some<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    parsed(deserializer).map(Some)
}

/// The most rows in a page.
#[derive(Clone, Copy)]
pub struct Limit(pub usize);

impl Limit {
    pub fn schema() -> ObjectBuilder {
        ObjectBuilder::new()
            .schema_type(Type::Integer)
            .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int32)))
            .default(Some(limits::DEFAULT_PAGE.into()))
            .minimum(Some(1))
            .maximum(Some(limits::LARGEST_PAGE))
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self(limits::DEFAULT_PAGE)
    }
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let limit = text
            .parse()
            .ok()
            .filter(|limit| (1..=limits::LARGEST_PAGE).contains(limit));
        (limit.map(Self)).ok_or_else(|| {
            format!(
                "should be a whole number from 1 to {}",
                limits::LARGEST_PAGE
            )
        })
    }
}

/// A position or a `seq` after which a page begins.
#[derive(Clone, Copy, Default)]
pub struct After(pub i64);

impl FromStr for After {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, &'static str> {
        let after = text.parse().ok().filter(|after| *after >= 0);
        after
            .map(Self)
            .ok_or("should be a whole number from 0, such as the `next` of an earlier page")
    }
}

pub struct IdempotencyKey(pub Option<Key>);

impl<S: Sync> FromRequestParts<S> for IdempotencyKey {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        let invalid = |reason: &dyn Display| Problem::invalid("Idempotency-Key", reason);
        let mut headers = parts.headers.get_all("idempotency-key").iter();
        let Some(header) = headers.next() else {
            return Ok(Self(None));
        };
        if headers.any(|other| other != header) {
            return Err(invalid(&"should be given once"));
        }
        let text = str::from_utf8(header.as_bytes()).map_err(|_| invalid(&"should be UTF-8"))?;
        let key = match text
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
        {
            Some(quoted) => quoted.replace("\\\"", "\"").replace("\\\\", "\\").parse(),
            None => text.parse(),
        };
        key.map(|key| Self(Some(key)))
            .map_err(|reason| invalid(&reason))
    }
}
