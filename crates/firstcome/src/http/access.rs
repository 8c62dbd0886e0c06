//! Who may call what: keys, and the guard on a node that has none.

use std::net::IpAddr;

use axum::extract::FromRequestParts;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use super::{Problem, Shared};

/// Digests, so that comparing takes the same time whatever a key's length.
#[derive(Default)]
pub struct Keys {
    admin: Vec<[u8; 32]>,
    shop: Vec<[u8; 32]>,
}

impl Keys {
    pub fn new(admin: &[String], shop: &[String]) -> Self {
        let digests = |keys: &[String]| keys.iter().map(|key| Sha256::digest(key).into()).collect();
        Self {
            admin: digests(admin),
            shop: digests(shop),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.admin.is_empty() && self.shop.is_empty()
    }

    fn is_admin(&self, headers: &HeaderMap) -> Result<bool, Problem> {
        if self.is_empty() {
            return Ok(true);
        }
        let key = headers.get(AUTHORIZATION).and_then(bearer);
        let given = Sha256::digest(key.ok_or_else(Problem::unauthorized)?);
        let is_among = |keys: &[[u8; 32]]| -> bool {
            let matches = keys.iter().map(|key| key.as_slice().ct_eq(&given));
            matches.fold(Choice::from(0), |any, this| any | this).into()
        };
        match (is_among(&self.admin), is_among(&self.shop)) {
            (false, false) => Err(Problem::unauthorized()),
            (is_admin, _) => Ok(is_admin),
        }
    }
}

fn bearer(header: &HeaderValue) -> Option<&str> {
    let (scheme, key) = header.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("Bearer").then_some(key.trim())
}

/// A handler that takes this needs an admin key.
pub struct Admin;

/// A handler that takes this needs a shop key or an admin key.
pub struct Shop;

impl FromRequestParts<Shared> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, Problem> {
        match app.keys.is_admin(&parts.headers)? {
            true => Ok(Self),
            false => Err(Problem::forbidden("This route needs an admin key.")),
        }
    }
}

impl FromRequestParts<Shared> for Shop {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &Shared) -> Result<Self, Problem> {
        app.keys.is_admin(&parts.headers).map(|_| Self)
    }
}

/// Keeps web pages from using an open node through their visitor's browser, whether by a request
/// across sites or by a name that they point at loopback.
pub fn check_local(headers: &HeaderMap) -> Result<(), Problem> {
    let text = |name| {
        headers
            .get(name)
            .map(|value| value.to_str().unwrap_or_default())
    };
    let host = text(HOST).unwrap_or_default();
    if !is_loopback(host) {
        return Err(Problem::forbidden(
            "A node without keys answers only at localhost or a loopback address. Start it with --admin-key.",
        ));
    }
    let is_ours = |origin: &str| {
        origin
            .split_once("://")
            .is_some_and(|(_, at)| at.eq_ignore_ascii_case(host))
    };
    match text(ORIGIN).is_none_or(is_ours) {
        true => Ok(()),
        false => Err(Problem::forbidden(
            "A node without keys doesn't answer another site's pages.",
        )),
    }
}

fn is_loopback(host_and_port: &str) -> bool {
    let host = match host_and_port.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => host,
        _ => host_and_port,
    };
    let address = host.trim_start_matches('[').trim_end_matches(']').parse();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|it: IpAddr| it.is_loopback())
}
