//! Moments, to the microsecond.

use std::fmt;
use std::str::FromStr;

use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;
use utoipa::openapi::{KnownFormat, SchemaFormat};

use super::number::Seconds;
use super::{Invalid, schema};

const MICROS_PER_SECOND: i64 = 1_000_000;
/// The years 1 to 9999 in UTC, which RFC 3339 can write.
const WRITABLE_MICROS: std::ops::Range<i64> = -62_135_596_800_000_000..253_402_300_800_000_000;

/// Microseconds since 1970. Read with any offset, written in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    pub const fn from_micros(micros: i64) -> Self {
        Self(micros)
    }

    pub const fn micros(self) -> i64 {
        self.0
    }

    pub(crate) fn after(self, seconds: Seconds) -> Self {
        Self(self.0 + seconds.get() * MICROS_PER_SECOND)
    }
}

impl FromStr for Time {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        // Git, Ruby and SQL clients print a space before the offset.
        let text = text.trim().replace(" +", "+").replace(" -", "-");
        let micros = text.parse().map(Timestamp::as_microsecond).ok();
        micros
            .filter(|micros| WRITABLE_MICROS.contains(micros))
            .map(Self)
            .ok_or_else(|| {
                Invalid::new(
                    "should be a date and time with an offset, such as 2027-01-04T10:00:00+09:00",
                )
            })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Timestamp::from_microsecond(self.0)
            .unwrap_or(Timestamp::MAX)
            .fmt(f)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Value::deserialize(deserializer)?;
        let text = json.as_str().unwrap_or_default();
        text.parse().map_err(D::Error::custom)
    }
}

schema!(Time, String,
    .format(Some(SchemaFormat::KnownFormat(KnownFormat::DateTime)))
    .examples(["2027-01-04T01:00:00Z"]));
