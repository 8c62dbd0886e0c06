//! Opaque text, compared byte for byte.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

use super::{Invalid, schema};
use crate::limits;

macro_rules! text {
    ($(#[doc = $doc:literal])* $name:ident, $check:ident) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = Invalid;

            fn from_str(text: &str) -> Result<Self, Invalid> {
                $check(text).map(|()| Self(text.into()))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.serialize_str(&self.0)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let json = Box::<RawValue>::deserialize(deserializer)?;
                from_json(json.get()).map_err(D::Error::custom)
            }
        }
    };
}

text! {
    /// Names an event.
    EventId, check_event_id
}
text! {
    /// Names an item within its event.
    Sku, check_text
}
text! {
    /// The shop's own name for a buyer. Never logged.
    Customer, check_text
}
text! {
    /// An idempotency key, unique within its event.
    Key, check_text
}
text! {
    /// An event's name, a payment's reference or an adjustment's reason.
    Text, check_text
}

schema!(EventId, String, .pattern(Some(format!("^[A-Za-z0-9_-]{{1,{}}}$", limits::EVENT_ID_BYTES))).examples(["drop"]));
schema!(Sku, String, .min_length(Some(1)).max_length(Some(limits::TEXT_BYTES)).examples(["270"]));
schema!(Customer, String, .min_length(Some(1)).max_length(Some(limits::TEXT_BYTES)).examples(["u-17"]));
schema!(Key, String, .min_length(Some(1)).max_length(Some(limits::TEXT_BYTES)).examples(["cart-881"]));
schema!(Text, String, .min_length(Some(1)).max_length(Some(limits::TEXT_BYTES)));

/// Works on the JSON as it was typed, so that an integer of any size keeps its digits.
fn from_json<T: FromStr<Err = Invalid>>(json: &str) -> Result<T, Invalid> {
    if json.bytes().all(|b| b.is_ascii_digit() || b == b'-') {
        return json.parse();
    }
    serde_json::from_str::<String>(json)
        .map_err(|_| Invalid::new("should be text or an integer"))?
        .parse()
}

fn check_event_id(text: &str) -> Result<(), Invalid> {
    let allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    if (1..=limits::EVENT_ID_BYTES).contains(&text.len()) && text.bytes().all(allowed) {
        return Ok(());
    }
    Err(Invalid(format!(
        "should be 1 to {} of the characters A-Z a-z 0-9 _ -",
        limits::EVENT_ID_BYTES
    )))
}

fn check_text(text: &str) -> Result<(), Invalid> {
    if text.is_empty() {
        Err(Invalid::new("should not be empty"))
    } else if text.len() > limits::TEXT_BYTES {
        Err(Invalid(format!(
            "should be at most {} bytes of UTF-8",
            limits::TEXT_BYTES
        )))
    } else if text.contains(char::is_control) {
        Err(Invalid::new("should have no control characters"))
    } else if text.trim() != text {
        Err(Invalid::new("should have no space at either end"))
    } else {
        Ok(())
    }
}
