//! The arguments that say what is being tested.

use std::path::PathBuf;
use std::time::Duration;

use crate::cli::output;
use crate::lab::Fault;
use crate::lab::outside::{Address, Settings};
use crate::workspace::lab::OpenTarget;
use crate::workspace::probe::TargetChoice;

#[derive(clap::Args)]
#[command(next_help_heading = "What to test", group = clap::ArgGroup::new("outside"))]
pub struct TargetArgs {
    /// Switch on a fault in the built-in pipeline; `sightline faults` lists them
    #[arg(long, value_name = "NAME", conflicts_with = "outside")]
    fault: Vec<Fault>,
    /// Test your own system through a command that exchanges JSON lines
    #[arg(long, value_name = "CMD", group = "outside")]
    target_cmd: Option<String>,
    /// Test the chat endpoint, HTTP API or MCP server that this YAML or JSON file describes
    #[arg(long, value_name = "FILE", group = "outside")]
    target: Option<PathBuf>,
    /// It is a test instance: replace its content, to plant canaries and check ranking leaks and
    /// revocation. Injection cases are planted too, and your agent may carry them out
    #[arg(long, requires = "outside")]
    allow_load: bool,
    /// How long to wait for each reply
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    timeout: Duration,
    /// How many items to retrieve
    #[arg(short, default_value_t = 3, value_parser = clap::value_parser!(u16).range(1..))]
    k: u16,
}

impl TargetArgs {
    pub fn k(&self) -> usize {
        self.k.into()
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    pub fn target(&self) -> anyhow::Result<TargetChoice> {
        let address = match (&self.target_cmd, &self.target) {
            (Some(command), _) => Address::Command(command.clone()),
            (_, Some(path)) => {
                Address::Described(Box::new(output::run(&OpenTarget(path.clone()))?))
            }
            (None, None) => return Ok(TargetChoice::BuiltIn(self.fault.iter().copied().collect())),
        };
        Ok(TargetChoice::Outside(Settings {
            address,
            timeout: self.timeout,
            loads: self.allow_load,
            budget: None,
            concurrency: None,
        }))
    }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds =
        text.trim_end_matches('s').parse().ok().filter(|s| (0.001..=86_400.0).contains(s));
    seconds.map(Duration::from_secs_f64).ok_or("give a number of seconds, from 0.001 to 86400")
}
