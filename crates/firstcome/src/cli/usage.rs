//! Wrong usage: one line, exit code 2, and no secret.

use clap::error::{ContextKind, ContextValue, ErrorKind};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct WrongUsage(pub String);

impl WrongUsage {
    /// Help and the version aren't errors: they are printed, and the process ends.
    pub fn from_clap(mut error: clap::Error) -> Self {
        if !error.use_stderr()
            || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        {
            error.exit();
        }
        // A stray argument is often a key or a URL whose flag was left out.
        for kind in [
            ContextKind::InvalidArg,
            ContextKind::InvalidValue,
            ContextKind::InvalidSubcommand,
        ] {
            if let Some(ContextValue::String(typed)) = error.get(kind) {
                let is_stray =
                    error.kind() == ErrorKind::UnknownArgument && !typed.starts_with('-');
                if is_stray || typed.contains("://") && typed.contains('@') {
                    error.insert(kind, ContextValue::String("(hidden)".into()));
                }
            }
        }
        error.remove(ContextKind::Usage);
        let message = error.to_string();
        let lines = message.trim_start_matches("error: ").split("\n\n");
        let lines =
            lines.map(|paragraph| paragraph.split_whitespace().collect::<Vec<_>>().join(" "));
        let advice = lines.filter(|line| !line.starts_with("For more information"));
        Self(advice.collect::<Vec<_>>().join("; ") + "; see --help")
    }
}
