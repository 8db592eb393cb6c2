//! Where the work runs: without the GIL, on a pool that belongs to this process, and within reach of Ctrl-C.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{env, panic, process, thread};

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::extract;
use crate::error::{Error, Result};

const MAX_THREADS: isize = 1024;
/// Work on fewer rows is over before a second thread could start to watch for Ctrl-C.
const BRIEF_ROWS: usize = 4096;
const POLL: Duration = Duration::from_millis(50);

/// The process that started rayon's global pool. A forked child inherits that pool but none of its threads.
static OWNER: AtomicU32 = AtomicU32::new(0);
/// Further pools by process and size. It is locked only under the GIL, which a thread that forks holds too.
static POOLS: Mutex<BTreeMap<(u32, usize), &'static ThreadPool>> = Mutex::new(BTreeMap::new());

/// A pool, made from `n_jobs`. `None` is the global one, with which a small job never leaves the calling thread.
#[derive(Clone, Copy)]
pub struct Threads(Option<&'static ThreadPool>);

impl FromPyObject<'_, '_> for Threads {
    type Error = Error;

    fn extract(n_jobs: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        const EXPECTED: &str = "None, a number of threads up to 1024, or -1 for all, -2 for all but one, and so on";
        let size = match extract::<Option<isize>>("n_jobs", &n_jobs, EXPECTED)? {
            // joblib and Dask set this in their workers, to share the cores out.
            None => env::var("OMP_NUM_THREADS")
                .ok()
                .and_then(|count| count.parse().ok())
                .map_or(0, |count: usize| count.min(MAX_THREADS.unsigned_abs())),
            Some(-1) => 0,
            Some(count @ 1..=MAX_THREADS) => count.unsigned_abs(),
            Some(count @ ..=-2) => {
                thread::available_parallelism().map_or(1, usize::from).saturating_add_signed(count + 1).max(1)
            }
            Some(count) => return Err(Error::value(format!("n_jobs is {count}; it must be {EXPECTED}"))),
        };
        Self::new(n_jobs.py(), size)
    }
}

impl Threads {
    /// One thread per core.
    pub fn all(py: Python<'_>) -> Result<Self> {
        Self::new(py, 0)
    }

    fn new(_: Python<'_>, size: usize) -> Result<Self> {
        let process = process::id();
        let owner = || OWNER.compare_exchange(0, process, Ordering::Relaxed, Ordering::Relaxed).err();
        if size == 0 && owner().is_none_or(|owner| owner == process) {
            return Ok(Self(None));
        }
        let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&pool) = pools.get(&(process, size)) {
            return Ok(Self(Some(pool)));
        }
        let pool = ThreadPoolBuilder::new().num_threads(size).build();
        let pool = pool.map_err(|error| Error::value(format!("cannot start the threads: {error}; lower n_jobs")))?;
        Ok(Self(Some(*pools.entry((process, size)).or_insert(Box::leak(Box::new(pool))))))
    }

    fn install<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        match self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Runs `work` without the GIL.
    pub fn run<T: Send, E: Send + Into<Error>>(
        self,
        py: Python<'_>,
        work: impl FnOnce() -> std::result::Result<T, E> + Send,
    ) -> Result<T> {
        py.detach(|| self.install(work)).map_err(Into::into)
    }

    /// Runs `work` on so many `rows`, and lets Ctrl-C stop it through its observer.
    pub fn interruptible<T: Send>(
        self,
        py: Python<'_>,
        rows: usize,
        work: impl FnOnce(&dyn Fn(f64) -> ControlFlow<()>) -> voltrain::Result<T> + Send,
    ) -> Result<T> {
        if rows < BRIEF_ROWS {
            return self.run(py, || work(&|_| ControlFlow::Continue(())));
        }
        self.watch(py, None, |watcher| work(&|_| watcher.verdict()))
    }

    /// Runs `work` on another thread, while this one handles signals and passes the latest progress to `show`.
    /// An exception from either stops the work through its watcher, and is raised once the work has ended.
    pub fn watch<T: Send>(
        self,
        py: Python<'_>,
        show: Option<Py<PyAny>>,
        work: impl FnOnce(&Watcher) -> voltrain::Result<T> + Send,
    ) -> Result<T> {
        let watcher = Watcher::default();
        let poll = |py: Python<'_>| {
            py.check_signals()?;
            let progress = watcher.latest().take();
            if let Some((show, (stage, fraction))) = show.as_ref().zip(progress) {
                show.call1(py, (stage, fraction))?;
            }
            PyResult::Ok(())
        };
        py.detach(|| {
            thread::scope(|scope| {
                let (running, ended) = channel::<()>();
                let worker = scope.spawn(|| {
                    let _running = running;
                    self.install(|| work(&watcher))
                });
                let mut polled = Ok(());
                while polled.is_ok() && ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    // A daemon thread cannot attach while the interpreter shuts down.
                    polled = Python::try_attach(poll).unwrap_or(Ok(()));
                }
                watcher.stop.store(true, Ordering::Relaxed);
                let result = worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
                polled?;
                Ok(result?)
            })
        })
    }
}

/// Where work leaves its progress, and learns whether to go on.
#[derive(Default)]
pub struct Watcher {
    stop: AtomicBool,
    latest: Mutex<Option<(&'static str, f64)>>,
}

impl Watcher {
    pub fn report(&self, stage: &'static str, fraction: f64) -> ControlFlow<()> {
        *self.latest() = Some((stage, fraction));
        self.verdict()
    }

    fn verdict(&self) -> ControlFlow<()> {
        if self.stop.load(Ordering::Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn latest(&self) -> MutexGuard<'_, Option<(&'static str, f64)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
