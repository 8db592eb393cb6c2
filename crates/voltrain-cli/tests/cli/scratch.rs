//! A folder to run commands in, and small systems whose kernels are known.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use voltrain_io::{ReadOptions, read_bytes};

pub const BINARY: &str = env!("CARGO_BIN_EXE_voltrain");

/// Settings that represent [`response`] exactly, and fit in milliseconds.
pub const EXACT: &str =
    "--method map --order 2 --memory 4 --rank 5 --prior tikhonov --precision 1e-3 --noise-variance 1e-6";

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// White and uniform in (−1, 1).
pub fn noise(rows: usize, seed: u64) -> Vec<f64> {
    let mut state = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let next = |_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 52) as f64 - 1.0
    };
    (0..rows).map(next).collect()
}

/// y\[n\] = 2·u\[n\] + u\[n − 3\]², from rest.
pub fn response(u: &[f64]) -> Vec<f64> {
    (0..u.len()).map(|n| 2.0 * u[n] + n.checked_sub(3).map_or(0.0, |k| u[k] * u[k])).collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (row, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= tolerance, "row {row}: {found} is not {expected}");
    }
}

pub fn column(csv: &str, name: &str) -> Vec<f64> {
    let table = read_bytes(csv.as_bytes(), &ReadOptions::default()).unwrap();
    table.columns().iter().find(|column| column.name() == name).expect(name).values().to_vec()
}

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    /// Holds `a.csv` and `b.csv`: 200 rows each of `u` and its response `y`, from the seeds 1 and 2.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        for (name, seed) in [("a.csv", 1), ("b.csv", 2)] {
            let u = noise(200, seed);
            scratch.csv(name, "u,y", &[&u, &response(&u)]);
        }
        scratch
    }

    /// Also holds `m.vtm`, fitted to `a.csv`.
    pub fn with_model() -> Self {
        let scratch = Self::new();
        scratch.ok(&format!("fit a.csv --input u --output y --model m.vtm {EXACT}"));
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// An empty `header` writes none.
    pub fn csv(&self, name: &str, header: &str, columns: &[&[f64]]) {
        let row = |n: usize| columns.iter().map(|column| format!("{:?}", column[n])).collect::<Vec<_>>().join(",");
        let header = (!header.is_empty()).then(|| header.to_owned());
        self.write(name, header.into_iter().chain((0..columns[0].len()).map(row)).collect::<Vec<_>>().join("\n"));
    }

    /// 64-bit float samples.
    pub fn wav(&self, name: &str, rate: u32, channels: &[&[f64]]) {
        let frames = (0..channels[0].len()).flat_map(|n| channels.iter().flat_map(move |c| c[n].to_le_bytes()));
        let (data, count): (Vec<u8>, u32) = (frames.collect(), channels.len() as u32);
        let size = data.len() as u32;
        let format =
            [16, 3 | count << 16, rate, rate * 8 * count, (8 * count) | 64 << 16].map(u32::to_le_bytes).concat();
        let parts: [&[u8]; 7] =
            [b"RIFF", &(36 + size).to_le_bytes(), b"WAVEfmt ", &format, b"data", &size.to_le_bytes(), &data];
        self.write(name, parts.concat());
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(line.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Printed {
        finish(&mut self.command(line), 0)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(line).stdout).unwrap()
    }

    /// Expects `status`, no result, and a message with all of `words`.
    #[track_caller]
    pub fn fails(&self, line: &str, status: i32, words: &[&str]) {
        let Printed { stdout, stderr } = finish(&mut self.command(line), status);
        assert_eq!(stdout, "", "{line}");
        assert!(words.iter().all(|word| stderr.contains(word)), "{line}\nshould say {words:?} but says: {stderr}");
    }
}

#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> Printed {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{stderr}");
    Printed { stdout, stderr }
}
