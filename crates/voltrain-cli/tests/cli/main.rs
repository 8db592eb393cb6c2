//! Drives the real executable on small files. Tests on public records need their folder in `VOLTRAIN_DATA`.

mod bad_input;
mod columns;
mod commands;
#[cfg(unix)]
mod control;
mod docs;
mod files;
mod layering;
mod records;
mod scratch;
