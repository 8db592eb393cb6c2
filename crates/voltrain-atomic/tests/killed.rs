//! A process that dies in the middle of a save. Only Linux has files without a name.
#![cfg(target_os = "linux")]

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::{env, fs, io};

const TARGET: &str = "VOLTRAIN_KILLED_SAVE";
const HALF_DONE: &str = "half done";

#[test]
fn a_killed_save_leaves_the_old_file_and_no_other() {
    // The test runs itself as the saver, which reports when it is part way and then waits for input that never comes.
    if let Some(target) = env::var_os(TARGET) {
        let saved = voltrain_atomic::write(target.as_ref(), |out| {
            out.write_all(&[7; 100_000])?;
            out.flush()?;
            println!("{HALF_DONE}");
            io::stdin().read_exact(&mut [0])
        });
        return assert!(saved.is_err());
    }
    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old");
    fs::write(&old, "old").unwrap();
    for name in ["old", "new"] {
        let mut command = Command::new(env::current_exe().unwrap());
        command.arg("--nocapture").env(TARGET, folder.path().join(name));
        let mut saver = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(saver.stdout.take().unwrap()).lines();
        let was_saving = lines.any(|line| line.unwrap().ends_with(HALF_DONE));
        saver.kill().unwrap();
        assert!(!saver.wait().unwrap().success() && was_saving);
        let left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert!(left == ["old"] && fs::read(&old).unwrap() == b"old", "{left:?}");
    }
}
