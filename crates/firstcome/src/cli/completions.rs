//! `firstcome completions`.

use anyhow::Result;
use clap_complete::Shell;

use super::output;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(firstcome completions bash)
  firstcome completions fish > ~/.config/fish/completions/firstcome.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, mut program: clap::Command) -> Result<()> {
    // Written to memory first, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "firstcome", &mut script);
    output::write(script).map(drop)
}
