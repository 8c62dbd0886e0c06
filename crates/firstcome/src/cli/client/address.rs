//! Where a node is.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use reqwest::Url;

/// A node's URL. It may have a path, for a node behind a proxy.
#[derive(Clone, Debug)]
pub struct Address(Url);

impl Address {
    /// Where `firstcome serve` listens unless told otherwise.
    pub const DEFAULT: &str = "http://127.0.0.1:8080";

    pub(super) fn route(&self, path: &str) -> String {
        format!("{self}/v1/{path}")
    }

    pub(super) fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    pub(super) fn is_on_this_machine(&self) -> bool {
        let host = self.0.host_str().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback() || ip.is_unspecified(),
            Err(_) => host.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
        }
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let scheme = if text.contains("://") { "" } else { "http://" };
        let url = Url::parse(&format!("{scheme}{text}"))
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .filter(|url| url.query().is_none() && url.fragment().is_none())
            .ok_or_else(|| format!("should be a node's URL, such as {}", Self::DEFAULT))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("should have no user or password; give the key with --key".into());
        }
        Ok(Self(url))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_urls_as_people_type_them() {
        for (typed, route, local) in [
            ("localhost:8080", "http://localhost:8080/v1/events", true),
            (" http://127.0.0.2/\r", "http://127.0.0.2/v1/events", true),
            ("[::1]:81", "http://[::1]:81/v1/events", true),
            ("0.0.0.0:81", "http://0.0.0.0:81/v1/events", true),
            ("HTTPS://a.test/fc/", "https://a.test/fc/v1/events", false),
            ("localhost.test", "http://localhost.test/v1/events", false),
        ] {
            let address: Address = typed.parse().unwrap();
            assert_eq!(address.route("events"), route);
            assert_eq!(address.is_on_this_machine(), local, "{typed}");
        }
        for typed in ["", "postgres://db", "http://a.test/#/x", "u:p@a.test"] {
            assert!(typed.parse::<Address>().is_err(), "{typed}");
        }
    }
}
