//! Sums over blocks on many threads, in an order that does not depend on how many.

use std::ops::Range;

/// Work below this many flops is not worth handing to another thread.
const TASK_FLOPS: f64 = 4e6;
/// More tasks than this only add partial sums to allocate and merge.
const MOST_TASKS: usize = 64;

/// Splits `0..blocks` into runs, calls `run` on each in parallel and merges the results pairwise.
///
/// The split depends only on `blocks` and `flops`, the cost of one block, so the result is the same bit for bit on
/// any number of threads.
pub fn fold_blocks<T: Send>(
    blocks: usize,
    flops: f64,
    run: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    let grain = ((TASK_FLOPS / flops.max(1.0)) as usize).max(blocks.div_ceil(MOST_TASKS)).max(3);
    split(0..blocks, grain, run, merge)
}

fn split<T: Send>(
    blocks: Range<usize>,
    grain: usize,
    run: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if blocks.len() <= grain {
        return run(blocks);
    }
    let middle = blocks.start + blocks.len() / 2;
    let half = |blocks| move || split(blocks, grain, run, merge);
    let (first, second) = rayon::join(half(blocks.start..middle), half(middle..blocks.end));
    merge(first, second)
}
