//! A timed job, and the least time that this machine could do it in.

use std::hint::black_box;
use std::time::Instant;

use anyhow::Result;
use faer::{Accum, Mat};
use rayon::{ThreadPool, ThreadPoolBuilder};
use voltrain::tt::linalg;

use crate::table::{Table, short};

/// A named job whose inputs are made only if it is run.
pub struct Workload {
    /// Its parts are separated by `/`.
    pub name: String,
    /// Makes the inputs. This is not timed.
    pub prepare: Box<dyn Fn() -> Result<Job> + Send + Sync>,
}

impl Workload {
    pub(super) fn new(name: String, prepare: impl Fn() -> Result<Job> + Send + Sync + 'static) -> Self {
        Self { name, prepare: Box::new(prepare) }
    }
}

/// Work that can be repeated, and the arithmetic and bytes that it cannot do without.
pub struct Job {
    flops: f64,
    bytes: f64,
    run: Box<dyn FnMut() -> Result<()> + Send>,
}

impl Job {
    pub(super) fn of_flops<T>(flops: f64, mut run: impl FnMut() -> Result<T> + Send + 'static) -> Self {
        Self { flops, bytes: 0.0, run: Box::new(move || run().map(|result| drop(black_box(result)))) }
    }

    pub(super) fn of_bytes<T>(bytes: usize, run: impl FnMut() -> Result<T> + Send + 'static) -> Self {
        Self { bytes: bytes as f64, ..Self::of_flops(0.0, run) }
    }

    /// Does the work once.
    pub fn run(&mut self) -> Result<()> {
        (self.run)()
    }

    /// The shortest time of as many runs as start within a second.
    fn seconds(&mut self) -> Result<f64> {
        let begun = Instant::now();
        let mut best = f64::INFINITY;
        while best.is_infinite() || begun.elapsed().as_secs() < 1 {
            let start = Instant::now();
            self.run()?;
            best = best.min(start.elapsed().as_secs_f64());
        }
        Ok(best)
    }
}

/// A pool of threads, and how fast it multiplies matrices and reads a cached file.
pub struct Machine {
    /// The threads.
    pub pool: ThreadPool,
    flops_per_second: f64,
    bytes_per_second: f64,
}

impl Machine {
    /// Measures `threads` threads; 0 means one per core.
    pub fn measure(threads: usize) -> Result<Self> {
        const SIDE: usize = 1024;
        const BYTES: usize = 16 << 20;
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        let factor = Mat::from_fn(SIDE, SIDE, |i, j| ((i * j) as f64).sin());
        let mut out = Mat::zeros(SIDE, SIDE);
        let mut product = Job::of_flops(2.0 * (SIDE as f64).powi(3), move || {
            linalg::matmul(out.as_mut(), Accum::Replace, factor.as_ref(), factor.as_ref(), 1.0, linalg::threads());
            Ok(out[(1, 1)])
        });
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, vec![1; BYTES])?;
        let mut read = Job::of_bytes(BYTES, move || Ok(std::fs::read(&file)?));
        let flops_per_second = product.flops / pool.install(|| product.seconds())?;
        Ok(Self { pool, flops_per_second, bytes_per_second: read.bytes / read.seconds()? })
    }

    /// The seconds that the job's arithmetic takes at the matrix-product rate, plus its bytes at reading speed.
    pub fn floor(&self, job: &Job) -> f64 {
        job.flops / self.flops_per_second + job.bytes / self.bytes_per_second
    }

    /// The seconds that a workload takes, and its floor.
    pub(super) fn time(&self, workload: &Workload) -> Result<(f64, f64)> {
        let timed = self.pool.install(|| {
            let mut job = (workload.prepare)()?;
            anyhow::Ok((job.seconds()?, self.floor(&job)))
        });
        timed.map_err(|error| error.context(workload.name.clone()))
    }

    pub(super) fn table(machines: &[Self]) -> Table {
        let mut table = Table::new("threads | matrix product, GFLOP/s | reading a file, GB/s");
        for Self { pool, flops_per_second, bytes_per_second } in machines {
            let [flops, bytes] = [flops_per_second, bytes_per_second].map(|rate| short(rate / 1e9));
            table.push(format!("{} | {flops} | {bytes}", pool.current_num_threads()));
        }
        table
    }
}
