//! Counting work.

use std::sync::atomic::{AtomicU64, Ordering};

use voltrain_statespace::Model;

/// Counted flops. Whole numbers add up to the same in any order.
#[derive(Debug, Default)]
pub struct Work(AtomicU64);

impl Work {
    pub fn add(&self, flops: f64) {
        self.0.fetch_add(flops as u64, Ordering::Relaxed);
    }

    pub fn add_simulation(&self, model: &Model, rows: usize) {
        self.add(rows as f64 * model.flops());
    }

    pub fn total(&self) -> f64 {
        self.0.load(Ordering::Relaxed) as f64
    }
}
