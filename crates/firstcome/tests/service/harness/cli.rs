//! The program as a client of a node.

use std::process::Stdio;

use serde_json::Value;
use testbed::DEADLINE;
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::program;

/// `line` is split at its spaces.
pub fn client(url: &str, line: &str) -> Command {
    let mut command = program();
    command.args(line.split(' ')).env("FIRSTCOME_URL", url);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub async fn client(url: &str, line: &str) -> Self {
        Self::command(&mut client(url, line)).await
    }

    pub async fn command(command: &mut Command) -> Self {
        Self::process(command.spawn().unwrap()).await
    }

    pub async fn process(process: Child) -> Self {
        let ended = timeout(DEADLINE, process.wait_with_output()).await;
        let output = ended.expect("the command ends").unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The output of a command that succeeded and complained of nothing.
    #[track_caller]
    pub fn text(self) -> String {
        assert_eq!((self.code, &*self.stderr), (Some(0), ""), "{self:?}");
        self.stdout
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Returns what it printed before it failed.
    #[track_caller]
    pub fn fails(self, code: i32, saying: &str) -> String {
        assert_eq!(self.code, Some(code), "{self:?}");
        assert!(self.stderr.contains(saying), "no {saying:?} in {self:?}");
        self.stdout
    }
}
