//! A Redis for this run alone, on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result};

const END_OF_COUNT: &str = "end-of-count";

pub struct Server {
    process: Child,
    port: u16,
}

#[derive(Default)]
pub struct Commands {
    pub from_clients: u32,
    pub from_scripts: u32,
}

impl Server {
    pub fn start() -> Result<Self> {
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?
            .local_addr()?
            .port();
        let process = Command::new("redis-server")
            .args([
                "--bind",
                "127.0.0.1",
                "--save",
                "",
                "--port",
                &port.to_string(),
            ])
            .stdout(Stdio::piped())
            .spawn()?;
        let mut server = Self { process, port };
        let log = BufReader::new(server.process.stdout.take().context("no log")?);
        let ready = log
            .lines()
            .map_while(Result::ok)
            .find(|line| line.contains("Ready to accept"));
        ready.context("Redis did not start")?;
        Ok(server)
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    /// Counts with `MONITOR`, which slows Redis: time nothing meanwhile.
    pub fn count_commands<T>(&self, during: impl FnOnce() -> Result<T>) -> Result<(T, Commands)> {
        let mut feed = BufReader::new(self.send("MONITOR")?).lines();
        feed.next().transpose()?;
        let counting = thread::spawn(|| {
            let mut commands = Commands::default();
            for line in feed
                .map_while(Result::ok)
                .take_while(|line| !line.contains(END_OF_COUNT))
            {
                match line.contains(" lua] ") {
                    true => commands.from_scripts += 1,
                    false => commands.from_clients += 1,
                }
            }
            commands
        });
        let outcome = during()?;
        let _open_until_counted = self.send(&format!("ECHO {END_OF_COUNT}"))?;
        Ok((outcome, counting.join().expect("counting can't panic")))
    }

    fn send(&self, command: &str) -> Result<TcpStream> {
        let mut connection = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port))?;
        write!(connection, "{command}\r\n")?;
        Ok(connection)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
