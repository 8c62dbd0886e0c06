//! The result of a rush, for people and for scripts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::tally::Tally;
use crate::cli::output::{Columns, facts};
use crate::cli::view::Event;

const LONGEST_BAR: u64 = 40;

#[derive(Serialize)]
pub struct Report {
    succeeded: u64,
    refused: u64,
    failed: u64,
    remaining: u64,
    status: String,
    requests_per_second: f64,
    p50_ms: f64,
    p99_ms: f64,
}

impl Report {
    pub fn new(tally: &Tally, event: &Event, took: Duration) -> Self {
        let latency = &tally.latency_micros;
        let millis = |quantile| latency.value_at_quantile(quantile) as f64 / 1_000.0;
        Self {
            succeeded: tally.succeeded(),
            refused: tally.refused(),
            failed: tally.failed(),
            remaining: event.counters.remaining,
            status: event.status.clone(),
            requests_per_second: (latency.len() as f64 / took.as_secs_f64() * 10.0).round() / 10.0,
            p50_ms: millis(0.5),
            p99_ms: millis(0.99),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (rate, p50, p99) = (self.requests_per_second, self.p50_ms, self.p99_ms);
        f.write_str(&facts([
            ("Succeeded", self.succeeded.to_string()),
            ("Refused", self.refused.to_string()),
            ("Failed", self.failed.to_string()),
            ("Remaining", self.remaining.to_string()),
            ("Status", self.status.clone()),
            ("Rate", format!("{rate:.0} requests/s")),
            ("Latency", format!("p50 {p50:.1} ms, p99 {p99:.1} ms")),
        ]))
    }
}

/// One bar for each of 1, 2, 5, 10, 20… ms, from the fastest answer to the slowest.
pub fn histogram(tally: &Tally) -> String {
    let bound_ms = |bucket: u32| [1, 2, 5][bucket as usize % 3] * 10_u64.pow(bucket / 3);
    let mut counts = BTreeMap::<u32, u64>::new();
    for value in tally.latency_micros.iter_recorded() {
        let below = (0..).take_while(|&b| bound_ms(b) * 1_000 < value.value_iterated_to());
        *counts.entry(below.count() as u32).or_default() += value.count_at_value();
    }
    let most = counts.values().max().copied().unwrap_or(1);
    let (first, last) = (counts.keys().next(), counts.keys().next_back());
    let rows = (*first.unwrap_or(&0)..=*last.unwrap_or(&0)).map(|bucket| {
        let count = counts.get(&bucket).copied().unwrap_or(0);
        let bar = "█".repeat((count * LONGEST_BAR).div_ceil(most) as usize);
        [format!("{} ms", bound_ms(bucket)), count.to_string(), bar]
    });
    Columns::new(&[">UP TO", ">REQUESTS", ""]).render(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_histogram_counts_every_answer_and_keeps_empty_bars() {
        let mut tally = Tally::new().unwrap();
        for micros in [1_500; 40].into_iter().chain([15_000]) {
            tally.count(Ok(1), Duration::from_micros(micros)).unwrap();
        }
        let full = "█".repeat(40);
        assert_eq!(
            histogram(&tally).lines().collect::<Vec<_>>(),
            [
                "UP TO  REQUESTS",
                &format!(" 2 ms        40  {full}"),
                " 5 ms         0",
                "10 ms         0",
                "20 ms         1  █",
            ]
        );
    }
}
