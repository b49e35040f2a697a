//! Instants and durations, as the store keeps them and as people write them.

use std::ops::{Add, Sub};
use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};
use serde::{Serialize, Serializer};

pub const fn minutes(count: u64) -> Duration {
    Duration::from_secs(count * 60)
}

/// Milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    pub fn now() -> Self {
        let now = Timestamp::now().as_millisecond();
        #[cfg(debug_assertions)]
        let now = now.saturating_add(skew_seconds().saturating_mul(1000));
        Self(now)
    }

    /// Zero when the clock has jumped back past `earlier`.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    pub fn clock(self) -> String {
        self.timestamp()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
            .strftime("%H:%M:%S")
            .to_string()
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

/// Lets tests cross a timeout without sleeping through it. In a release, it would let anyone expire every zone.
#[cfg(debug_assertions)]
fn skew_seconds() -> i64 {
    std::env::var("SIGNALBOX_CLOCK_SKEW").ok().and_then(|text| text.parse().ok()).unwrap_or(0)
}

pub fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Time {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Time {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:.3}", self.timestamp()))
    }
}

/// Reads `90s`, `1h30m`, `2 days` or a bare number of seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    if let Ok(seconds) = text.parse::<u32>() {
        return Ok(Duration::from_secs(seconds.into()));
    }
    text.to_lowercase()
        .parse::<Span>()
        .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
        .and_then(|signed: SignedDuration| Duration::try_from(signed))
        .map_err(|_| format!("`{text}` is not a duration; write it like 30s, 10m or 1h"))
}

/// A duration in its largest unit: `45s`, `12m`, `3h`, `2d`.
pub fn brief(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_people_write_them() {
        for (text, seconds) in [("30", 30), ("30s", 30), ("1H30m", 5400), ("2 days", 172_800)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "soon", "-5m", "1y"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
