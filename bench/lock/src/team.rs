//! Two worker processes, and what they report of a round.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

/// The workers end when their input does.
pub struct Team([Child; 2]);

pub struct Round {
    /// In microseconds, shortest first.
    waits: Vec<u32>,
    /// Until the last contender was served, so that a starved one counts too.
    elapsed: Duration,
}

impl Team {
    pub fn start(worker: &mut Command) -> Result<Self> {
        worker.stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self([worker.spawn()?, worker.spawn()?]))
    }

    pub fn play(&mut self, lock: &str, contenders: u32, length: Duration) -> Result<Round> {
        let start = Instant::now();
        for (worker, share) in self
            .0
            .iter_mut()
            .zip([contenders.div_ceil(2), contenders / 2])
        {
            let order = format!("{lock} {share} {}\n", length.as_millis());
            worker
                .stdin
                .as_mut()
                .context("no input")?
                .write_all(order.as_bytes())?;
        }
        let mut answers = String::new();
        for worker in &mut self.0 {
            let read = BufReader::new(worker.stdout.as_mut().context("no output")?)
                .read_line(&mut answers)?;
            ensure!(read > 0, "a worker failed on {lock}");
        }
        let elapsed = start.elapsed();
        let mut waits = answers
            .split_whitespace()
            .map(str::parse)
            .collect::<Result<Vec<_>, _>>()?;
        waits.sort_unstable();
        Ok(Round { waits, elapsed })
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        for worker in &mut self.0 {
            let _ = worker.wait();
        }
    }
}

impl Round {
    pub fn grants(&self) -> f64 {
        self.waits.len() as f64
    }

    pub fn grants_per_second(&self) -> f64 {
        self.grants() / self.elapsed.as_secs_f64()
    }

    pub fn wait_ms(&self, quantile: f64) -> f64 {
        let rank = (self.grants() * quantile).ceil() as usize;
        f64::from(self.waits[rank - 1]) / 1000.0
    }
}
