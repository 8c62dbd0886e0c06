//! Has each lock taken and released as fast as it goes, with nothing done in between.

mod server;
mod team;
mod worker;

use std::env;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, bail};

use crate::server::Server;
use crate::team::{Round, Team};

const CONTENDERS: u32 = 100;

#[derive(Clone, Copy)]
enum Language {
    Rust,
    Java,
}

/// What the workers call it, its title, and who runs it. The first two are compared at the end.
const LOCKS: [(&str, &str, Language); 6] = [
    ("firstcome-lock", "firstcome-lock", Language::Rust),
    ("RLock", "Redisson `RLock`", Language::Java),
    ("RFairLock", "Redisson `RFairLock`", Language::Java),
    ("rslock", "`rslock` crate", Language::Rust),
    (
        "rslock-eager",
        "`rslock` crate, retrying within 10 ms",
        Language::Rust,
    ),
    ("redisson", "`redisson` crate", Language::Rust),
];

#[derive(Default)]
struct Results {
    contended: Vec<Round>,
    alone: Vec<Round>,
    /// Per contended grant.
    requests: f64,
    commands: f64,
}

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => compare(5, Duration::from_secs(2), Duration::from_secs(30)),
        ["--quick"] => compare(1, Duration::from_secs(1), Duration::from_secs(2)),
        ["--worker", url] => worker::run(url),
        _ => bail!("usage: bench/lock/run [--quick]"),
    }
}

fn compare(rounds: u32, length: Duration, java_warm_up: Duration) -> Result<()> {
    let server = Server::start()?;
    let mut teams = [
        Team::start(Command::new(env::current_exe()?).args(["--worker", &server.url()]))?,
        Team::start(Command::new("java").args(["Worker.java", &server.url()]))?,
    ];
    for (lock, title, language) in LOCKS {
        eprintln!("Warming up {title}");
        let warm_up = [length / 2, java_warm_up][language as usize];
        teams[language as usize].play(lock, CONTENDERS, warm_up)?;
    }

    // The locks take turns, so that a slow minute on the machine slows them all.
    let mut results = LOCKS.map(|_| Results::default());
    for round in 1..=rounds {
        eprintln!("Round {round} of {rounds}");
        for ((lock, _, language), results) in LOCKS.into_iter().zip(&mut results) {
            let team = &mut teams[language as usize];
            results.contended.push(team.play(lock, CONTENDERS, length)?);
            results.alone.push(team.play(lock, 1, length / 2)?);
        }
    }
    for ((lock, _, language), results) in LOCKS.into_iter().zip(&mut results) {
        let (round, commands) =
            server.count_commands(|| teams[language as usize].play(lock, CONTENDERS, length))?;
        results.requests = f64::from(commands.from_clients) / round.grants();
        results.commands =
            f64::from(commands.from_clients + commands.from_scripts) / round.grants();
    }

    println!(
        "{CONTENDERS} contenders in two processes take and release one lock, with nothing in between. \
         Medians of {rounds} × {length:?}, after a warm-up of {java_warm_up:?} for each Java lock. \
         Requests and commands (those in scripts too) are counted in a further round.\n"
    );
    print_table(&results);
    Ok(())
}

fn print_table(results: &[Results]) {
    println!(
        "| Lock | Grants/s | p50 wait, ms | p99 wait, ms | Longest wait, ms | Requests a grant \
         | Commands a grant | Grants/s with one contender |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    let rate = |results: &Results| median(&results.contended, Round::grants_per_second);
    let wait =
        |results: &Results, quantile| median(&results.contended, |round| round.wait_ms(quantile));
    for ((_, title, _), results) in LOCKS.iter().zip(results) {
        let [p50, p99, longest] = [0.5, 0.99, 1.0].map(|quantile| wait(results, quantile));
        println!(
            "| {title} | {:.0} | {p50:.1} | {p99:.1} | {longest:.0} | {:.1} | {:.1} | {:.0} |",
            rate(results),
            results.requests,
            results.commands,
            median(&results.alone, Round::grants_per_second),
        );
    }
    let (ours, rlock) = (&results[0], &results[1]);
    println!(
        "\nAgainst `RLock`: {:.1} times the grants a second, at {:.2} of its p99 wait.",
        rate(ours) / rate(rlock),
        wait(ours, 0.99) / wait(rlock, 0.99),
    );
}

fn median(rounds: &[Round], figure: impl Fn(&Round) -> f64) -> f64 {
    let mut figures: Vec<_> = rounds.iter().map(figure).collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}
