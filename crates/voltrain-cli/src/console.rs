//! The terminal: results go to standard output, everything else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use voltrain::{Excursion, Progress};

use crate::{Failure, Result};

/// Where whatever `--quiet` silences is said.
#[derive(Clone, Copy)]
pub struct Console {
    pub quiet: bool,
}

impl Console {
    pub fn note(self, text: impl Display) {
        if !self.quiet {
            say("note", text);
        }
    }

    pub fn warn(self, text: impl Display) {
        if !self.quiet {
            say("warning", text);
        }
    }

    pub fn excursion(self, excursion: &Excursion) {
        if excursion.slight { self.note(excursion) } else { self.warn(excursion) }
    }

    pub fn summary(self, text: impl Display) {
        if !self.quiet {
            after_saving(print(text));
        }
    }

    pub fn progress(self) -> Bar {
        Bar { start: (!self.quiet && io::stderr().is_terminal()).then(Instant::now), bar: OnceLock::new() }
    }
}

/// Once its file is saved the command has succeeded, and running an update again would count the data twice.
pub fn after_saving(printed: Result) {
    if let Err(failure) = printed {
        say("warning", format_args!("the file is saved, but {failure}"));
    }
}

pub fn error(failure: &Failure) {
    say("error", failure);
}

fn say(label: &str, text: impl Display) {
    // If standard error is closed, there is nobody left to tell.
    let _ = io::stderr().write_all(format!("{label}: {text}\n").as_bytes());
}

pub fn print(text: impl Display) -> Result {
    write_stdout(|out| out.write_all(format!("{text}\n").as_bytes()))
}

pub fn print_json(value: &serde_json::Value) -> Result {
    print(format_args!("{value:#}"))
}

/// A reader that leaves early, as `head` does, is no failure.
pub fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    let mut out = io::stdout().lock();
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::data(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A progress bar that appears once a fit has proved long, and is wiped when dropped.
pub struct Bar {
    /// `None` where no bar is wanted.
    start: Option<Instant>,
    bar: OnceLock<ProgressBar>,
}

impl Bar {
    const PATIENCE: Duration = Duration::from_millis(700);
    const STEPS: u64 = 1000;

    pub fn show(&self, progress: Progress) {
        let Some(elapsed) = self.start.map(|start| start.elapsed()).filter(|&time| time > Self::PATIENCE) else {
            return;
        };
        let bar = self.bar.get_or_init(|| {
            let style = ProgressStyle::with_template("{bar:32} {percent:>3}% {elapsed:>4}  {wide_msg}");
            let bar = ProgressBar::new(Self::STEPS)
                .with_style(style.expect("the template is valid"))
                .with_elapsed(elapsed)
                .with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        // Threads report out of order.
        bar.set_position(bar.position().max((progress.fraction * Self::STEPS as f64) as u64));
        bar.set_message(progress.stage);
    }
}
