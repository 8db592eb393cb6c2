//! Criterion benchmarks of every layer, on the workloads of the harness. Each also prints its share of the speed that
//! its floor allows, from rates measured in this run.

use std::time::Instant;

use criterion::{Criterion, SamplingMode};
use voltrain_bench::speed::{Machine, feature_workloads, scaling_workloads, train_workloads};

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for (name, threads, workloads) in [
        ("trains", 0, train_workloads()),
        ("scaling, 1 thread", 1, scaling_workloads()),
        ("scaling, 2 threads", 2, scaling_workloads()),
        ("features", 0, feature_workloads()),
    ] {
        let machine = Machine::measure(threads)?;
        let mut group = criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        for workload in workloads {
            let mut prepared = None;
            let mut best = f64::INFINITY;
            group.bench_function(&workload.name, |bencher| {
                let job = prepared.get_or_insert_with(|| machine.pool.install(&workload.prepare).unwrap());
                bencher.iter_custom(|runs| {
                    let start = Instant::now();
                    machine.pool.install(|| (0..runs).for_each(|_| job.run().unwrap()));
                    let elapsed = start.elapsed();
                    best = best.min(elapsed.as_secs_f64() / runs as f64);
                    elapsed
                });
            });
            if let Some(job) = prepared {
                println!("{:24}share:  {:.1}% of the speed of its floor", "", 100.0 * machine.floor(&job) / best);
            }
        }
    }
    criterion.final_summary();
    Ok(())
}
