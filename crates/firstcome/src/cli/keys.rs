//! A node's keys, from flags, variables and files. No message shows one.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::WrongUsage;
use crate::http::Keys;

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
pub struct KeyArgs {
    /// Keys that may call every route; several, with commas between, allow rotation
    #[arg(
        long,
        env = "FIRSTCOME_ADMIN_KEY",
        value_name = "KEYS",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    admin_key: Option<String>,
    /// Keys that may order and read; they need an admin key beside them
    #[arg(
        long,
        env = "FIRSTCOME_SHOP_KEY",
        value_name = "KEYS",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    shop_key: Option<String>,
    /// A file of admin keys, one per line
    #[arg(long, env = "FIRSTCOME_ADMIN_KEY_FILE", value_name = "FILE")]
    admin_key_file: Option<PathBuf>,
    /// A file of shop keys, one per line
    #[arg(long, env = "FIRSTCOME_SHOP_KEY_FILE", value_name = "FILE")]
    shop_key_file: Option<PathBuf>,
}

impl KeyArgs {
    pub fn read(&self) -> anyhow::Result<Keys> {
        let admin = gather(
            "--admin-key",
            self.admin_key.as_deref(),
            self.admin_key_file.as_deref(),
        )?;
        let shop = gather(
            "--shop-key",
            self.shop_key.as_deref(),
            self.shop_key_file.as_deref(),
        )?;
        ensure!(
            shop.is_empty() || !admin.is_empty(),
            WrongUsage("--shop-key needs --admin-key".into())
        );
        ensure!(
            !shop.iter().any(|key| admin.contains(key)),
            WrongUsage("--shop-key and --admin-key should have no key in common".into())
        );
        Ok(Keys::new(&admin, &shop))
    }
}

fn gather(flag: &str, given: Option<&str>, file: Option<&Path>) -> anyhow::Result<Vec<String>> {
    let mut keys = given.map_or(Ok(Vec::new()), |text| split(flag, text))?;
    if let Some(file) = file {
        let flag = format!("{flag}-file");
        let bytes = std::fs::read(file).with_context(|| format!("can't read {flag}"))?;
        keys.extend(split(&flag, &encoding_rs::UTF_8.decode(&bytes).0)?);
    }
    Ok(keys)
}

/// An empty key is refused, since it is most often a secret that failed to arrive.
fn split(flag: &str, text: &str) -> Result<Vec<String>, WrongUsage> {
    let keys = text
        .split([',', '\n'])
        .map(str::trim)
        .filter(|key| !key.is_empty());
    let keys: Vec<String> = keys.map(String::from).collect();
    if keys.is_empty() {
        return Err(WrongUsage(format!("{flag} has no key in it")));
    }
    if !keys
        .iter()
        .all(|key| key.bytes().all(|byte| byte.is_ascii_graphic()))
    {
        return Err(WrongUsage(format!(
            "{flag}: a key is ASCII, with no spaces"
        )));
    }
    Ok(keys)
}
