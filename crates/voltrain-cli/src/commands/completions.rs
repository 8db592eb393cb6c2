//! `voltrain completions`

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::{Cli, Result, console};

#[derive(Args)]
#[command(after_help = "Example:\n  voltrain completions bash > voltrain.bash")]
pub struct Completions {
    /// The shell
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result {
        // The generator panics if its writer fails, as a closed pipe would.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "voltrain", &mut script);
        console::write_stdout(|out| out.write_all(&script))
    }
}
